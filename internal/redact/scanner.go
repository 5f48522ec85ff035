package redact

import (
	"cmp"
	"slices"
	"strings"
)

type span struct{ from, to int }

// A scanner collects the secret spans of one text. The gate finds keywords, and a rule reads around each.
type scanner struct {
	text  string
	paged bool // keyLine judges the lines of keys, each by itself
	spans []span

	line span   // the line of the current keyword, without its line break
	s    string // text up to the end of that line, so that no rule runs past it by accident

	// How far each rule has read. It ignores keywords before that point, which keeps the pass linear.
	done [ruleCount]int
}

func (sc *scanner) mask(from, to int) {
	if from < to && sc.text[from:to] != Mark {
		sc.spans = append(sc.spans, span{from, to})
	}
}

// scan runs the rules on the keywords in text[from:to], which starts at a line's start.
func (sc *scanner) scan(from, to int) {
	text, gate := sc.text[:to], theGate()
	sc.line = span{from, from}
	for at := from; ; at++ {
		var id uint8
		if at, id = gate.find(text, at); id == 0 {
			return
		}
		for ; id != 0; id = gate.next[id] {
			k := &gate.keywords[id-1]
			if !k.matches(text[at:]) || at < sc.done[k.rule] {
				continue
			}
			if at >= sc.line.to {
				sc.line = span{lineStart(text, at, sc.line.to), lineEnd(sc.text, at)}
				sc.s = sc.text[:sc.line.to]
			}
			sc.done[k.rule] = sc.run(k, at)
		}
	}
}

// run applies a keyword's rule and returns how far the rule read.
func (sc *scanner) run(k *keyword, at int) int {
	after := at + len(k.text)
	switch k.rule {
	case ruleName:
		return sc.setting(at)
	case ruleProgram:
		return sc.commandLine(at)
	case ruleEnvironment:
		return sc.environment(at, after)
	case ruleURL:
		return sc.userInfo(after)
	case ruleDSN:
		return sc.dsn(at)
	case ruleOracle:
		return sc.oracleLogin(after)
	case rulePgpass:
		return sc.pgpass()
	case ruleScheme:
		return sc.authScheme(at, after)
	case ruleSQL:
		return sc.identifiedBy(after)
	case ruleToken:
		return sc.token(at, after, int(k.least))
	case ruleJWT:
		return sc.jwt(at)
	case ruleTelegram:
		return sc.telegram(at)
	case ruleWebhook:
		return sc.webhook(after)
	case ruleHash:
		return sc.hash(at, after)
	case ruleArmour:
		return sc.privateKey(at)
	case rulePutty:
		return sc.puttyKey()
	case ruleHexCommand:
		return sc.hexCommand(after)
	case ruleExecve:
		return sc.execve(after)
	case rulePipedLogin:
		return sc.pipedLogin(at)
	case ruleMailLogin:
		return sc.mailLogin(after)
	case ruleOwnRecord:
		sc.mask(after, sc.line.to)
		return sc.line.to
	case ruleRedisUser:
		return sc.value(name{strength: password}, after)
	}
	return after
}

// apply returns text[from:to] with a Mark for each line of each span, or nil when that changes nothing.
func (sc *scanner) apply(from, to int) []byte {
	if len(sc.spans) == 0 {
		return nil
	}
	slices.SortFunc(sc.spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var out []byte
	copied := from
	for i := 0; i < len(sc.spans); {
		cur := sc.spans[i]
		for i++; i < len(sc.spans) && sc.spans[i].from <= cur.to; i++ {
			cur.to = max(cur.to, sc.spans[i].to)
		}
		text := sc.text[:min(sc.wholeMark(cur.to).to, to)]
		for at := max(sc.wholeMark(cur.from).from, copied); at < len(text); {
			end := lineEnd(text, at)
			if end > at && text[at:end] != Mark {
				if out == nil {
					out = make([]byte, 0, to-from+len(Mark))
				}
				out = append(append(out, text[copied:at]...), Mark...)
				copied = end
			}
			at = nextLine(text, end)
		}
	}
	if out == nil {
		return nil
	}
	return append(out, sc.text[copied:to]...)
}

// wholeMark returns the Mark that position at would cut in two, or else the empty span there.
func (sc *scanner) wholeMark(at int) span {
	from := max(0, at-len(Mark)+1)
	if i := strings.Index(sc.text[from:min(len(sc.text), at+len(Mark)-1)], Mark); i >= 0 {
		return span{from + i, from + i + len(Mark)}
	}
	return span{at, at}
}
