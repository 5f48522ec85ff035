package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"
)

// What a provider may send for one reply. Each token comes in an event of its own, so a stream is far larger than its text.
const (
	largestEvent  = 4 << 20
	largestStream = 64 << 20
	mostParts     = 256
)

var (
	errBroken  = errors.New("the provider's reply broke off before its end; try again")
	errTooMuch = errors.New("the provider's reply has too many parts")
)

// draft is a reply while it arrives.
type draft struct {
	Reply
	// ended is set by the event with which the format ends a reply, and closed by one after which nothing matters.
	ended, closed bool

	text strings.Builder
	say  func(string)
	// room is the bytes of text that are left, for a server that ignores the limit of tokens.
	room int
}

func (d *draft) write(piece string) {
	if d.room -= len(piece); d.room < 0 {
		d.Cut, d.ended, d.closed = true, true, true
	} else if piece != "" {
		d.text.WriteString(piece)
		d.say(piece)
	}
}

func (m *Model) stream(ctx context.Context, r Request, d *draft) error {
	f, header := m.format(), http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "User-Agent": {"auscult"}}
	path, value := f.request(m, r, header)
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	resp, err := post(ctx, m.settings.Base()+path, header, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); resp.StatusCode != http.StatusOK || kind != "text/event-stream" {
		return refusal(resp)
	}
	for event, err := range sse.Read(io.LimitReader(resp.Body, largestStream), &sse.ReadConfig{MaxEventSize: largestEvent}) {
		if err != nil || event.Data == "[DONE]" {
			break
		}
		if event.Data == "" {
			continue
		}
		if why := complaint([]byte(event.Data)); why != "" {
			return failed(why)
		}
		switch err := f.take([]byte(event.Data), d); {
		case errors.As(err, new(*json.SyntaxError)), errors.As(err, new(*json.UnmarshalTypeError)):
			return fmt.Errorf("the provider's reply is not in the %s format; check the model's provider and url", m.settings.Provider)
		case err != nil || d.closed:
			return err
		case len(d.Calls) > mostParts || len(d.native) > mostParts:
			return errTooMuch
		}
	}
	if !d.ended {
		return errBroken
	}
	return nil
}

func failed(why string) error { return fmt.Errorf("the provider failed during its reply: %s", why) }

func declined(why string) error {
	return fmt.Errorf("the provider withheld its reply (%s); reword the question, or choose another model", why)
}

// post tries once more if the provider is busy for just a moment.
func post(ctx context.Context, address string, header http.Header, body []byte) (*http.Response, error) {
	const moment = 5 * time.Second
	// A redirect would take the key elsewhere.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for again := true; ; again = false {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header = header
		resp, err := client.Do(req)
		if cause, ok := errors.AsType[*url.Error](err); ok {
			err = cause.Err
		}
		if err != nil {
			return nil, fmt.Errorf("the provider cannot be reached (%w); check the model's url and the server's network", err)
		}
		wait, told := retryAfter(resp)
		if !told {
			wait = time.Second
		}
		if busy := resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError; !busy || !again || wait > moment {
			return resp, nil
		}
		resp.Body.Close()
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func retryAfter(resp *http.Response) (wait time.Duration, told bool) {
	seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 24)
	return time.Duration(seconds) * time.Second, err == nil
}

// refusal words an answer that is no stream.
func refusal(resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status says enough without it
	code, later := resp.StatusCode, "try again later"
	if wait, _ := retryAfter(resp); wait > 0 {
		later = "try again in " + wait.String()
	}
	said := "HTTP " + strconv.Itoa(code)
	// Google puts its error in a list of one.
	if why := complaint(bytes.Trim(body, "[] \r\n")); why != "" {
		said += ": " + why
	}
	switch {
	case code == http.StatusUnauthorized: // its words would quote part of the key
		return errors.New("the provider refused the key (HTTP 401); the operator must replace it")
	case code == http.StatusTooManyRequests:
		return fmt.Errorf("the provider's rate limit or quota is used up; %s (%s)", later, said)
	case code >= http.StatusInternalServerError:
		return fmt.Errorf("the provider is failing or overloaded; %s (%s)", later, said)
	case code == http.StatusNotFound:
		return fmt.Errorf("the provider has no such model or address; check model and url in the configuration (%s)", said)
	case code >= http.StatusBadRequest:
		return fmt.Errorf("the provider refused the request (%s)", said)
	}
	return fmt.Errorf("the provider's answer is not a stream; check the model's url (%s)", said)
}

// complaint is the message of an error, in any of the shapes that the formats and their imitators use.
func complaint(data []byte) string {
	var outer struct {
		Type, Object   string
		Message, Error json.RawMessage
	}
	var inner struct{ Message string }
	var text string
	// Whatever has another shape stays empty.
	_ = json.Unmarshal(data, &outer)
	if outer.Type == "error" || outer.Object == "error" {
		_ = json.Unmarshal(outer.Message, &text)
	} else if len(outer.Error) == 0 || string(outer.Error) == "null" {
		return ""
	}
	_, _ = json.Unmarshal(outer.Error, &text), json.Unmarshal(outer.Error, &inner)
	return cmp.Or(inner.Message, text, "it gave no reason")
}
