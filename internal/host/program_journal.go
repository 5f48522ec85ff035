package host

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// JournalQuery selects journal entries. The zero value is the whole journal.
type JournalQuery struct {
	// Units keeps what these units wrote and what systemd wrote about them.
	Units []string
	// Matches are FIELD=value terms: alternatives for one field, all required across fields.
	// They must be on fields that journald sets, since matching on text would bypass redaction.
	Matches []string
	// Priority keeps this syslog level ("err", "warning") and worse.
	Priority     string
	Since, Until time.Time
	Boot         Boot
	// Words keeps entries whose raw message holds one of them, or a colour code; in any case with FoldWords.
	// That only preselects: nothing in an answer may depend on which entries it kept.
	Words     []string
	FoldWords bool
	// Fields are wanted beyond those that linux.JournalEntry always has.
	Fields []string
	// Limit bounds the entries read. Set it where you can: stopping early costs an SSH stream.
	Limit int
}

// Command is the journalctl call that answers the query.
func (q JournalQuery) Command() Command {
	fields := append([]string{
		"MESSAGE", "MESSAGE_ID", "PRIORITY", "SYSLOG_IDENTIFIER", "_COMM", "_PID", "_SYSTEMD_UNIT", "UNIT",
		"_SYSTEMD_INVOCATION_ID", "INVOCATION_ID",
	}, q.Fields...)
	args := []string{"--no-pager", "--quiet", "--reverse", "--output=export", "--output-fields=" + strings.Join(fields, ",")}
	for _, unit := range q.Units {
		args = append(args, "--unit="+unit)
	}
	if q.Priority != "" {
		args = append(args, "--priority="+q.Priority)
	}
	if q.Boot != "" {
		args = append(args, "--boot="+string(q.Boot))
	}
	if len(q.Words) > 0 {
		args = append(args, "--grep="+anyOf(q.Words), "--case-sensitive="+strconv.FormatBool(!q.FoldWords))
	}
	if !q.Since.IsZero() {
		args = append(args, "--since="+epoch(q.Since))
	}
	if !q.Until.IsZero() {
		args = append(args, "--until="+epoch(q.Until))
	} else if q.Limit > 0 {
		// Before systemd 245, --reverse with --lines passes over the newest entries, unless --until says where to start.
		args = append(args, "--until="+epoch(time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)))
	}
	if q.Limit > 0 {
		args = append(args, "--lines="+strconv.Itoa(q.Limit))
	}
	return command(Text, "journalctl", append(append(args, "--"), q.Matches...)...)
}

func epoch(t time.Time) string { return fmt.Sprintf("@%d.%06d", max(t.Unix(), 0), t.Nanosecond()/1000) }

// anyOf is a PCRE pattern in which no byte of a word is special.
func anyOf(words []string) string {
	var pattern strings.Builder
	for _, word := range words {
		for _, c := range []byte(word) {
			if letter := c | 0x20; 'a' <= letter && letter <= 'z' || '0' <= c && c <= '9' {
				pattern.WriteByte(c)
			} else {
				fmt.Fprintf(&pattern, `\x%02x`, c)
			}
		}
		pattern.WriteByte('|')
	}
	return pattern.String() + `\x1b`
}

// Boot is one run of the machine: 0 for this one, -1 for the one before, or a boot's id.
type Boot string

// UnmarshalText implements the grammar.
func (b *Boot) UnmarshalText(text []byte) error {
	s := string(text)
	if id := strings.ReplaceAll(s, "-", ""); len(id) == 32 && strings.Trim(id, "0123456789abcdef") == "" {
		*b = Boot(id)
		return nil
	}
	n, err := strconv.ParseInt(s, 10, 16)
	if err != nil || n > 0 {
		return errors.New("must be 0 for this boot, -1 for the one before and so on, or a boot's id")
	}
	*b = Boot(strconv.FormatInt(n, 10))
	return nil
}
