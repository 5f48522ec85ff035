package host

import (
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
	if !q.Since.IsZero() {
		args = append(args, "--since="+epoch(q.Since))
	}
	if !q.Until.IsZero() {
		args = append(args, "--until="+epoch(q.Until))
	}
	if q.Limit > 0 {
		args = append(args, "--lines="+strconv.Itoa(q.Limit))
	}
	return command(Text, "journalctl", append(append(args, "--"), q.Matches...)...)
}

func epoch(t time.Time) string { return fmt.Sprintf("@%d.%06d", max(t.Unix(), 0), t.Nanosecond()/1000) }
