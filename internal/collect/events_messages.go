package collect

import (
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// isOwnSudo knows the command that starts Auscult's shell. Anyone can type it, so it marks an event and never hides one.
func isOwnSudo(text string) bool {
	_, command, _ := strings.Cut(text, ": ")
	rest, ours := strings.CutPrefix(strings.TrimPrefix(command, "/usr"), "/bin/env -i AUSCULT=1 /bin/sh")
	return ours && (rest == "" || strings.ReplaceAll(rest, "'", "") == " -c echo auscult sudo; exec /bin/sh")
}

// interpret turns messages, oldest first, into events.
func (s standing) interpret(messages []message) (events []linux.Event) {
	clean := true // whether the boot before logged its shutdown
	boots := runs(messages, func(a, b message) bool {
		return a.Boot == b.Boot && (b.Program != "kernel" || !strings.HasPrefix(b.Message, "Linux version "))
	})
	for i, boot := range boots {
		// The step from syslog's files to the journal is no boot.
		rebooted := i > 0 && (boot[0].Boot == "" || boots[i-1][0].Boot != "")
		found, shutDown := s.interpretBoot(boot, rebooted, !clean)
		events, clean = append(events, found...), shutDown
	}
	logged := slices.ContainsFunc(events, func(e linux.Event) bool {
		return e.Kind == linux.BootEvent && strings.HasPrefix(e.Text, "boot") && e.Time.After(s.boot.Add(-2*time.Second))
	})
	if !logged && !s.boot.IsZero() {
		events = append(events, linux.Event{Time: s.boot, Kind: linux.BootEvent, Text: "boot", Source: "/proc/1/stat"})
	}
	return events
}

// interpretBoot reads the messages of one boot. The units that start with it and stop at its end are counted, not listed.
func (s standing) interpretBoot(messages []message, rebooted, abrupt bool) (events []linux.Event, clean bool) {
	up := slices.IndexFunc(messages, func(m message) bool { return m.PID == 1 && strings.HasPrefix(m.Message, "Startup finished") })
	down := slices.IndexFunc(messages, func(m message) bool {
		return m.PID == 1 && (m.Program == "systemd-shutdown" || strings.HasPrefix(m.Message, "Stopped target") && strings.Contains(m.Message, "Basic System"))
	})
	// A shutdown begins by stopping the target that the boot reached.
	for i := down - 1; i > up; i-- {
		if m := messages[i]; m.PID == 1 && strings.HasPrefix(m.Message, "Stopped target") && messages[down].Time.Sub(m.Time) < 10*time.Minute {
			down = i
		}
	}
	boot := linux.Event{Time: messages[0].Time, Kind: linux.BootEvent, Text: "boot", Source: messages[0].source}
	started, exits := 0, map[string]string{}
	for i, m := range messages {
		if i == down {
			events = append(events, linux.Event{Time: m.Time, Kind: linux.BootEvent, Text: "shutdown began", Source: m.source})
		}
		if exit, ok := m.ExitOf(); ok {
			unit, _, _ := strings.Cut(m.Message, ": ")
			exits[unit] = " (" + exit + ")"
		}
		e, ok := m.Event()
		switch e.Source = m.source; {
		case !ok || e.Kind == linux.UnitEvent && down >= 0 && i >= down:
			continue
		case e.Kind == linux.BootEvent:
			boot.Text, rebooted = e.Text, true
			continue
		case e.Kind == linux.UnitEvent && i < up:
			started++
			continue
		case e.Kind == linux.FailureEvent:
			e.Text += exits[e.Unit]
			delete(exits, e.Unit)
		case e.Kind == linux.SudoEvent:
			e.Own = isOwnSudo(e.Text)
		case e.Kind == linux.LoginEvent:
			start, above := s.ancestors[m.PID]
			e.Own = above && e.Text != linux.FailedLogin && !e.Time.Before(start.Add(-2*time.Second))
		}
		events = append(events, e)
	}
	if up >= 0 {
		boot.Text += "; " + measure.Count(started, "service", "services") + " started in " + measure.Span(messages[up].Time.Sub(boot.Time)).String()
	}
	if rebooted && abrupt && messages[0].Boot != "" {
		boot.Text += "; the boot before logged no shutdown"
	}
	if rebooted || up >= 0 {
		events = slices.Insert(events, 0, boot)
	}
	return events, down >= 0
}
