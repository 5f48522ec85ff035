package logs_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
	"github.com/auscult/auscult/internal/logs/match"
)

// FuzzStoredLog pages through any bytes as a log, and must meet each line once, as a single page does.
func FuzzStoredLog(f *testing.F) {
	xz, _ := hex.DecodeString(xzSample)
	for _, seed := range [][]byte{
		numbered(1, 4), logstest.Gzip(numbered(1, 3)), xz, []byte("\xff\xfea\x00\r\x00\n\x00e\x00"),
		[]byte("\xef\xbb\xbfJan  2 10:00:00 h a[1]: \x1b[31mERROR\x1b[0m e\r\n\tat x\r\n\x00\x00{\"level\":\"warn\",\"time\":1798891200,\"msg\":\"e\"}"),
	} {
		f.Add(seed, "e")
	}
	f.Fuzz(func(t *testing.T, stored []byte, text string) {
		if _, err := match.New(match.Query{Text: text}); err != nil {
			return
		}
		d := disk{"/app.log": stored}
		count := func(limit int) (records int, ended bool) {
			q := logs.Query{Limit: limit}
			for range 20 {
				found, gaps, err := d.search(t.Context(), t, match.Query{Text: text}, q)
				if strings.Contains(fmt.Sprint(gaps, err), "internal") || err != nil && q.Cursor != "" {
					t.Fatal(gaps, err)
				} else if err != nil {
					break
				}
				for _, hit := range found.Hits {
					records += hit.Count
				}
				if q.Cursor = found.After(len(found.Hits)); q.Cursor == "" {
					return records, true
				}
			}
			return records, false
		}
		if paged, ended := count(2); ended {
			if whole, _ := count(50); paged != whole {
				t.Errorf("%d records in pages, %d at once", paged, whole)
			}
		}
	})
}
