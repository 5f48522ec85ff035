package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
	"github.com/auscult/auscult/internal/logs/match"
)

// tallied counts what a search fetches.
type tallied struct {
	logs.Remote
	trips, bytes int64
}

func (f *tallied) Extract(ctx context.Context, codec logs.Codec, spans []logs.Span) (io.ReadCloser, error) {
	f.trips++
	for _, s := range spans {
		f.bytes += s.Len()
	}
	return f.Remote.Extract(ctx, codec, spans)
}

func TestWindowIsFetchedAtOnce(t *testing.T) {
	// 100 lines a second, of 100 bytes: the two minutes past the window take 1.2 MB, and 20 rare lines 1 MB.
	at := func(n int) time.Time { return logstest.Start().Add(time.Duration(n) * 10 * time.Millisecond) }
	var text []byte
	for n := range 120_000 {
		text = at(n).AppendFormat(text, "2006-01-02T15:04:05.00Z")
		text = fmt.Appendf(text, " INFO #%06d %-62s\n", n, map[bool]string{true: "rare"}[n%500 == 0])
	}
	path := filepath.Join(t.TempDir(), "app.log")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	h := here(t)
	file, err := h.Resolve(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	for word, most := range map[string]int64{"rare": 3 << 20, "": 2 << 20} {
		raw, err := h.Open(t.Context(), file)
		m, invalid := match.New(match.Query{Text: word})
		if err != nil || invalid != nil {
			t.Fatal(err, invalid)
		}
		remote := &tallied{Remote: raw.(logs.Remote)}
		files := logs.Files{Logs: [][]string{{path}}, Open: func(context.Context, string) (*logs.File, error) {
			return logs.NewFile(logs.Meta{Path: path, Size: file.Size, Modified: file.Modified, Zone: time.UTC}, remote), nil
		}}
		found, err := files.Search(t.Context(), logs.Query{Match: m, Limit: 20, Window: logs.Window{Since: at(30_000), Until: at(90_000)}})
		if err != nil || len(found.Hits) != 20 || !strings.Contains(found.Hits[0].Text, "#090000") {
			t.Fatalf("%q: got %+v, %v", word, found.Hits, err)
		}
		if remote.trips > 1 || remote.bytes > most {
			t.Errorf("%q: fetched %d bytes in %d round trips", word, remote.bytes, remote.trips)
		}
	}
}
