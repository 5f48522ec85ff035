package shell

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/match"
)

var _ logs.Remote = raw{}

// These are written in scan.sh too.
const (
	// A line is reported by its first bytes, and one more if it has longLine.
	reportedBytes, longLine = 12, 4096
	// coarsePart is what one report covers where grep gives no offsets.
	coarsePart = 1114112
)

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// Find implements logs.Remote.
func (f raw) Find(ctx context.Context, codec logs.Codec, in logs.Span, filter match.Filter, visit func(logs.Span)) error {
	options, syntax := "-a", "F"
	if filter.Fold {
		options += "i"
	}
	var patterns []string
	if pattern := filter.Pattern(); pattern != "" {
		patterns, syntax = []string{pattern}, "E"
	}
	for _, set := range filter.Sets {
		patterns = append(patterns, strings.Join(set, "\n"))
	}
	if patterns == nil {
		visit(in)
		return nil
	}
	args := []string{f.path, f.id, string(codec), decimal(in.From), decimal(in.Len()), options, syntax}
	r, err := f.host.send(ctx, "find", append(append(args, append(patterns, "", "")[:3]...), "\x1b")...)
	if err != nil {
		return err
	}
	defer r.Close()
	// Where a long line ends is not reported, but it is before the next one starts.
	last, long := in.From, false
	reports := bufio.NewScanner(r)
	reports.Split(func(data []byte, _ bool) (int, []byte, error) { // unlike ScanLines, it keeps a carriage return
		n := bytes.IndexByte(data, '\n') + 1
		if n == 0 {
			return 0, nil, nil
		}
		return n, data[:n-1], nil
	})
	for reports.Scan() {
		report := reports.Bytes()
		digits := bytes.IndexAny(report, ":+")
		offset, err := strconv.ParseInt(string(report[:max(digits, 0)]), 10, 48)
		if offset += in.From; err != nil || offset < last {
			return errGarbled
		}
		if long {
			visit(logs.Span{From: last, To: offset})
		}
		size := int64(longLine)
		if report[digits] == '+' {
			size = coarsePart
		}
		visit(logs.Span{From: offset, To: offset + size})
		last, long = offset, len(report) > reportedBytes
	}
	if long {
		visit(logs.Span{From: last, To: in.To})
	}
	return f.outcome(ctx, r, reports.Err())
}

// outcome is the error, if any, of an operation whose reply has been read.
func (f raw) outcome(ctx context.Context, r *reply, err error) error {
	if r.ended && r.status != 0 {
		return f.failure(ctx, r)
	}
	return err
}

// Extract implements logs.Remote.
func (f raw) Extract(ctx context.Context, codec logs.Codec, spans []logs.Span) (io.ReadCloser, error) {
	args := []string{f.path, f.id, string(codec)}
	var at, size int64
	for _, s := range spans {
		args, at, size = append(args, decimal(s.From-at), decimal(s.Len())), s.To, size+s.Len()
	}
	r, err := f.host.send(ctx, "extract", args...)
	if err != nil {
		return nil, err
	}
	return unpack(ctx, r, size, func(err error) error { return f.outcome(ctx, r, err) })
}

// CountLines implements logs.Remote.
func (f raw) CountLines(ctx context.Context, in logs.Span) (int, error) {
	r, err := f.host.send(ctx, "count", f.path, f.id, decimal(in.From), decimal(in.Len()))
	if err != nil {
		return 0, err
	}
	defer r.Close()
	output, err := io.ReadAll(io.LimitReader(r, 32))
	if err = f.outcome(ctx, r, err); err != nil {
		return 0, err
	}
	n, err := strconv.ParseUint(strings.TrimSpace(string(output)), 10, 63)
	if err != nil || int64(n) > in.Len() {
		return 0, errGarbled
	}
	return int(n), nil
}
