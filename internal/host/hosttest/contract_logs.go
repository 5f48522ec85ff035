//go:build linux

package hosttest

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
	"github.com/auscult/auscult/internal/logs/match"
)

func (c contract) openLog(ctx context.Context, path string) (*logs.File, error) {
	file, err := c.Resolve(ctx, path)
	if err != nil {
		return nil, err
	}
	raw, err := c.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	return logs.NewFile(logs.Meta{Path: path, Size: file.Size, Modified: file.Modified, Zone: time.UTC}, raw), nil
}

// search checks that searching and reading agree with a naive scan.
func (c contract) search() {
	logstest.Check(c.T, 1, 1200<<10, func(name string, content []byte) string { return c.write(name, string(content)) }, c.openLog)
}

// scan checks what a remote host does itself. A search would hide its failure, by fetching the file instead.
func (c contract) scan() {
	filler := strings.Repeat("nothing to see here\n", 150_000)
	const wanted = "it's a -Needle $(id) \x81\n"
	text := filler + wanted + filler
	path := c.write("two words\n.log", text)
	file, err := c.Resolve(c.Context(), path)
	c.must(err)
	raw, err := c.Open(c.Context(), file)
	c.must(err)
	defer raw.Close()
	remote, ok := raw.(logs.Remote)
	if !ok {
		return
	}
	// In spans this long, grep reads the file itself. The search of the contract covers short ones.
	at, whole := int64(len(filler)), logs.Span{From: 8192, To: 3 * int64(len(filler))}
	filter := match.Filter{Sets: [][]string{{"absent", "-needle $(id) \x81"}, {"it's"}}, Fold: true}
	var found []logs.Span
	c.must(remote.Find(c.Context(), logs.Plain, whole, filter, func(s logs.Span) { found = append(found, s) }))
	if len(found) != 1 || found[0].From > at || found[0].To <= at || found[0].Len() > 2<<20 {
		c.Errorf("the line at %d was found at %v", at, found)
	}

	// A colour code inside a word, in a part that ends long before the file does.
	coloured, err := c.Resolve(c.Context(), c.write("coloured", strings.Repeat(filler, 3)+"it's a -nee\x1b[31mdle $(id) \x81\n"+filler))
	c.must(err)
	colours, err := c.Open(c.Context(), coloured)
	c.must(err)
	defer colours.Close()
	found = nil
	c.must(colours.(logs.Remote).Find(c.Context(), logs.Plain, logs.Span{From: 8192, To: whole.To + 50}, filter, func(s logs.Span) { found = append(found, s) }))
	if len(found) != 1 || found[0].From > whole.To || found[0].To <= whole.To {
		c.Errorf("the coloured line at %d was found at %v", whole.To, found)
	}

	spans := []logs.Span{{From: 3, To: 7}, {From: at, To: at + int64(len(wanted))}}
	extracted := func(remote logs.Remote, codec logs.Codec) {
		stream, err := remote.Extract(c.Context(), codec, spans)
		c.must(err)
		defer stream.Close()
		got, err := io.ReadAll(stream)
		if c.must(err); string(got) != "hing"+wanted {
			c.Errorf("codec %q: extracted %q", codec, got)
		}
	}
	extracted(remote, logs.Plain)
	archive, err := c.Resolve(c.Context(), c.write("old.gz", string(logstest.Gzip([]byte(text)))))
	c.must(err)
	packed, err := c.Open(c.Context(), archive)
	c.must(err)
	defer packed.Close()
	extracted(packed.(logs.Remote), logs.Gzip)

	for span, want := range map[logs.Span]int{{From: 20, To: at}: 149_999, {From: at, To: at + 5}: 0} {
		got, err := remote.CountLines(c.Context(), span)
		if c.must(err); got != want {
			c.Errorf("counted %d lines in %v, want %d", got, span, want)
		}
	}

	c.must(os.Rename(archive.Path, path))
	_, extractErr := remote.Extract(c.Context(), logs.Plain, spans)
	_, countErr := remote.CountLines(c.Context(), whole)
	for _, err := range []error{extractErr, countErr, remote.Find(c.Context(), logs.Plain, whole, filter, func(logs.Span) {})} {
		c.fails("scanning a file that was swapped", err, host.ErrReplaced)
	}
}
