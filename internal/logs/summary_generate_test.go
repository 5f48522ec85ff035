package logs

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// generated is a log whose true groups are known.
type generated struct {
	text  []byte
	truth []trueGroup // one for each template
}

type trueGroup struct {
	template    string
	count       int
	first, last int64
}

// lineStyle writes one record in some format.
type lineStyle func(at time.Time, random *rand.Rand, level, source, message string) string

func lineStyles() map[string]lineStyle {
	const millis = "2006-01-02T15:04:05.000Z07:00"
	return map[string]lineStyle{
		"syslog": func(at time.Time, r *rand.Rand, _, source, message string) string {
			return fmt.Sprintf("%s web1 %s[%d]: %s", at.Format(millis), source, 100+r.IntN(30000), message)
		},
		"java": func(at time.Time, r *rand.Rand, level, source, message string) string {
			thread := []string{"main", "scheduler", fmt.Sprint("http-nio-8080-exec-", r.IntN(20))}[r.IntN(3)]
			return fmt.Sprintf("%s %-5s [%s] com.shop.%s - %s", at.Format("2006-01-02 15:04:05,000"), level, thread, source, message)
		},
		"plain": func(at time.Time, _ *rand.Rand, level, _, message string) string {
			return fmt.Sprintf("%s %s %s", at.Format(millis), level, message)
		},
		"json": func(at time.Time, r *rand.Rand, level, source, message string) string {
			return fmt.Sprintf(`{"time":%q,"level":%q,"logger":%q,"msg":%q,"trace":"%x"}`, at.Format(millis), level, source, message, r.Uint64())
		},
	}
}

func logStart() time.Time { return time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC) }

// generate draws lines, a millisecond apart, from templates of the form "LEVEL source message".
// The nth template is n times rarer than the first, after a shuffle.
func generate(seed uint64, templates []string, style lineStyle, lines int) generated {
	random := rand.New(rand.NewPCG(seed, 7))
	g := generated{truth: make([]trueGroup, len(templates))}
	var draw []int
	for rank, i := range random.Perm(len(templates)) {
		g.truth[i].template = templates[i]
		for range 1 + 400/(rank+1) {
			draw = append(draw, i)
		}
	}
	var text bytes.Buffer
	for n := range lines {
		at := logStart().Add(time.Duration(n) * time.Millisecond)
		truth := &g.truth[draw[random.IntN(len(draw))]]
		if truth.count++; truth.count == 1 {
			truth.first = at.UnixNano()
		}
		truth.last = at.UnixNano()
		words := strings.SplitN(truth.template, " ", 3)
		text.WriteString(style(at, random, words[0], words[1], fill(words[2], random)))
		text.WriteByte('\n')
	}
	g.text = text.Bytes()
	return g
}

// accuracy is the share of lines whose pattern has exactly the count, first and last line of their
// template, and the templates that have no such pattern.
func (g generated) accuracy(s Summary) (share float64, wrong []string) {
	found := map[trueGroup]bool{}
	for _, p := range s.Patterns {
		found[trueGroup{"", p.Count, p.First, p.Last}] = true
	}
	var right, all int
	for _, t := range g.truth {
		if all += t.count; found[trueGroup{"", t.count, t.first, t.last}] {
			right += t.count
		} else if t.count > 0 {
			wrong = append(wrong, t.template)
		}
	}
	return float64(right) / float64(all), wrong
}

// fill replaces each {kind} with a value, and each {a|b} with one of its choices.
func fill(template string, r *rand.Rand) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		if out.WriteString(before); !found {
			return out.String()
		}
		var kind string
		kind, template, _ = strings.Cut(rest, "}")
		out.WriteString(value(kind, r))
	}
}

func value(kind string, r *rand.Rand) string {
	pick := func(choices string) string {
		all := strings.Split(choices, "|")
		return all[r.IntN(len(all))]
	}
	switch kind {
	case "n":
		return fmt.Sprint(r.IntN(100000))
	case "f":
		return fmt.Sprintf("%.2f", r.Float64()*100)
	case "ip":
		return fmt.Sprintf("10.%d.%d.%d", r.IntN(4), r.IntN(256), r.IntN(256))
	case "hex":
		return fmt.Sprintf("%06x", r.IntN(1<<24))
	case "uuid":
		return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<16), r.IntN(1<<16), r.Uint64()>>16)
	case "dur":
		return time.Duration(r.Int64N(5e9)).Round(time.Millisecond).String()
	case "size":
		return fmt.Sprintf("%d %s", r.IntN(1000), pick("B|KB|MB|GB"))
	case "word":
		word := make([]byte, 5+r.IntN(6))
		for i := range word {
			word[i] = byte('a' + r.IntN(26))
		}
		return string(word)
	case "user":
		return pick("alice|bob|carol|dave|erin|frank|grace|heidi|ivan|judy|root|admin|deploy|www-data|git|test1|oracle|ubuntu|pi|guest")
	case "noun":
		return pick("orders|users|invoices|sessions|products|carts|payments|reviews|coupons|shipments|audit_log|emails")
	case "host":
		return pick("db|cache|queue|search|mail|auth|files") + pick(".internal|.example.net|-1.internal|-2")
	case "path":
		return fill("/{var/lib|srv|tmp|home}/{noun}/{word}.{log|tmp|json}", r)
	case "list":
		return strings.TrimSpace(fill(strings.Repeat("{n} ", 1+r.IntN(5)), r))
	}
	return pick(kind)
}
