package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/status"
)

// ParseLine implements host.Host.
func (h *Host) ParseLine(ctx context.Context, text, dir string) (command.Line, error) {
	line, err := h.target.CommandLine(text, dir)
	if err == nil {
		err = h.mayMatch(ctx, line)
	}
	return line, h.judged(err)
}

// RunLine implements host.Host.
func (h *Host) RunLine(ctx context.Context, q host.LineQuery) (host.Printed, error) {
	line, err := h.target.CommandLine(q.Text, q.Dir)
	if err != nil {
		return host.Printed{}, h.judged(err)
	}
	if line.Entry.Handler.Reader() {
		return host.Printed{}, fmt.Errorf("%s is served by a reader, and never run", line.Name())
	}
	at, err := h.locate(ctx, &line)
	if err != nil {
		return host.Printed{}, err
	}
	unswapped, err := h.watchPlaces(ctx, at.all)
	if err != nil {
		return host.Printed{}, err
	}
	env := slices.Clone(line.Entry.Env)
	for _, module := range slices.Sorted(maps.Keys(line.Entry.Modules)) {
		if !slices.Contains(q.Loaded, module) {
			env = append(env, line.Entry.Modules[module])
		}
	}
	early, cancel := logs.Early(ctx)
	defer cancel()
	h.use(line.Program)
	out, err := h.raw(early, host.Allowed(env, line.Program, line.Args(at.avoid)))
	if err := unswapped(); err != nil {
		return host.Printed{}, err
	}
	exit, failed := errors.AsType[*host.ExitError](err)
	const notFound = 127
	switch {
	case failed && exit.Status == notFound && len(env) > 0:
		return host.Printed{}, host.Allowed(nil, line.Program, nil).Missing()
	case err != nil && !failed && (len(out) == 0 || ctx.Err() != nil):
		return host.Printed{}, late(err, line.Program)
	}
	printed := h.screened(line, at.operands, out, err != nil && !failed, q)
	if h.Mask != nil && line.Has(line.Entry.Echoes) && slices.ContainsFunc(printed.Lines, h.Mask.ExceptHomes().Hides) {
		return host.Printed{}, h.judged(policy.Refuse("mask", "the format prints a value that [mask] hides, which would give away its stand-in; leave the format out"))
	}
	if failed {
		printed.Exit, err = exit.Status, h.complaint(line, exit.Stderr)
		if err != nil && len(out) == 0 {
			return host.Printed{}, err
		}
	} else if err != nil {
		printed.Total = -1
	}
	h.Missed("part of the output of "+line.Name(), err)
	return printed, nil
}

// raw gives what a program printed, even if it then failed or ran out of time or room.
func (h *Host) raw(ctx context.Context, cmd host.Command) ([]byte, error) {
	stream, err := h.start(ctx, cmd)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	out := bytes.NewBuffer(make([]byte, 0, 16<<10))
	if _, err = out.ReadFrom(io.LimitReader(stream, host.MaxOutput)); err == nil && out.Len() == host.MaxOutput {
		err = errors.New("it printed more than 64 MiB; ask for less")
	}
	return out.Bytes(), err
}

// complaint words a program's error output. It is nil if there is none, as when a status is the answer.
func (h *Host) complaint(line command.Line, stderr string) error {
	if len(stderr) == host.MaxStderr { // its last line was cut
		stderr = stderr[:strings.LastIndexByte(stderr, '\n')+1]
	}
	var said []string
	for text := range strings.Lines(redact.String(stderr)) {
		text = strings.TrimSpace(text)
		// Programs quote paths in too many ways for a denied one to be recognised.
		if len(h.target.Paths.Deny) > 0 && strings.Contains(text, "/") {
			reason := text[strings.LastIndexByte(text, ':')+1:]
			if strings.ContainsAny(reason, `/'"`) {
				reason = " a path could not be read"
			}
			text = line.Program + ":" + reason
		}
		if text != "" {
			said = added(said, text)
		}
	}
	const shown = 3
	text := strings.Join(said[:min(len(said), shown)], "; ")
	if len(said) > shown {
		text += "; and more"
	}
	switch {
	case text == "":
		return nil
	case strings.Contains(text, "Permission denied"), strings.Contains(text, "Operation not permitted"):
		return status.Errorf(status.Denied, "%s; %s", text, h.Trail().Privilege())
	}
	return errors.New(text)
}
