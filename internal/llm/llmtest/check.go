package llmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// check reads one request, and holds it to the rules that the formats share.
type check struct {
	Request
	http     *http.Request
	reasoned map[string]bool
	faults   []string
	// open is the calls that await their results, and used every ID so far.
	open, used []string
}

func (c *check) that(ok bool, want string) {
	if !ok {
		c.faults = append(c.faults, want)
	}
}

// decode refuses unknown fields, as the providers do.
func (c *check) decode(into any, path, header, value string) {
	c.that(c.http.URL.RequestURI() == path, "the path "+path)
	c.that(c.http.Header.Get(header) == value, "the key in "+header)
	d := json.NewDecoder(strings.NewReader(c.Body))
	d.DisallowUnknownFields()
	err := d.Decode(into)
	c.that(err == nil, fmt.Sprint("its own fields: ", err))
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

const namePattern = `^[a-zA-Z0-9_-]{1,64}$`

func (c *check) tool(name string, schema json.RawMessage) {
	var s struct{ Type string }
	c.that(matches(namePattern, name) && json.Unmarshal(schema, &s) == nil && s.Type == "object", "tools with a name and an object's schema")
	c.Tools = append(c.Tools, name)
}

func (c *check) last() string {
	if len(c.Lines) == 0 {
		return ""
	}
	who, _, _ := strings.Cut(c.Lines[len(c.Lines)-1], ":")
	return who
}

// text takes turns strictly, as the chat templates of local models demand.
func (c *check) text(role, modelRole, text string) {
	who := map[string]string{"user": "user", modelRole: "model"}[role]
	c.that(who != "" && strings.TrimSpace(text) != "", "a known role, and text that is not blank")
	c.that(len(c.open) == 0, "a result right after each call")
	c.that(who != "user" || c.last() == "" || c.last() == "model", "the model's words before the user's next")
	c.that(who == "user" || c.last() != "", "the user first")
	c.Lines = append(c.Lines, who+": "+text)
}

// call may lack an ID only in Gemini's format, where the name stands in.
func (c *check) call(id, name, args string) {
	c.that(matches(namePattern, name) && matches(namePattern, id), "a call with a valid name and ID")
	c.that(id == name || !slices.Contains(c.used, id), "no ID twice")
	c.that(c.last() != "" && (len(c.open) == 0 || c.last() == "call"), "all results before the next call")
	c.open, c.used, c.Lines = append(c.open, id), append(c.used, id), append(c.Lines, "call: "+name+" "+args)
}

func (c *check) object(args string) string {
	var object map[string]json.RawMessage
	c.that(json.Unmarshal([]byte(args), &object) == nil && object != nil, "arguments that are an object")
	return args
}

func (c *check) result(id, text string) {
	c.that(len(c.open) > 0 && c.open[0] == id, "a call for each result, in order")
	c.open, c.Lines = c.open[min(1, len(c.open)):], append(c.Lines, "result: "+text)
}

func (c *check) end() {
	c.that(len(c.open) == 0, "a result for each call")
	c.that(c.last() == "user" || c.last() == "result", "the user's words or a result last")
	c.that(c.MaxTokens >= 16 && c.System != "", "a limit of 16 tokens or more, and instructions")
}

// stream writes one reply.
type stream struct {
	Step
	w      http.ResponseWriter
	r      *http.Request
	serial int
}

// seal stands for the reasoning that comes with a call.
const seal = "c2VhbGVkIHRob3VnaHQ="

func (s *stream) id(call int) string { return fmt.Sprintf("call_%d_%d", s.serial, call) }

// data sends an event without a name, and event one that is named by its type.
func (s *stream) data(format string, args ...any) {
	fmt.Fprintf(s.w, "data: "+format+"\r\n\r\n", args...)
	s.w.(http.Flusher).Flush()
}

func (s *stream) event(kind, format string, args ...any) {
	fmt.Fprintf(s.w, "event: %s\n", kind)
	s.data(`{"type":"`+kind+`"`+format+"}", args...)
}

// say sends the text word by word, and reports whether the reply goes on to an orderly end.
func (s *stream) say(piece func(quoted string), fail func()) bool {
	for word := range strings.SplitAfterSeq(s.Text, " ") {
		if word != "" {
			piece(encode(word))
		}
	}
	if s.Wait != nil {
		select {
		case <-s.Wait:
		case <-s.r.Context().Done():
		}
	}
	if s.End == Reset {
		panic(http.ErrAbortHandler)
	}
	if s.End == Failure {
		fail()
	}
	return s.End < Failure
}

// reason picks a format's word for why the reply ended.
func (s *stream) reason(words, calls, length, filtered string) string {
	if len(s.Calls) > 0 {
		words = calls
	}
	return []string{words, length, filtered}[s.End]
}

// halves splits arguments, which arrive in pieces.
func halves(args string) []string {
	runes := []rune(args)
	return []string{encode(string(runes[:len(runes)/2])), encode(string(runes[len(runes)/2:]))}
}
