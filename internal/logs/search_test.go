package logs_test

import (
	"bytes"
	"context"
	"io/fs"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/logs/logstest"
)

// disk is files in memory.
type disk map[string][]byte

type memory struct{ *bytes.Reader }

func (m memory) ReadAt(_ context.Context, p []byte, off int64) (int, error) {
	return m.Reader.ReadAt(p, off)
}
func (memory) Close() error { return nil }

func (d disk) put(name string, content []byte) string {
	d["/log/"+name] = content
	return "/log/" + name
}

func (d disk) open(_ context.Context, path string) (*logs.File, error) {
	content, ok := d[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	meta := logs.Meta{Path: path, Size: int64(len(content)), Modified: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC), Zone: time.UTC}
	return logs.NewFile(meta, memory{bytes.NewReader(content)}), nil
}

func TestSearchAgreesWithNaiveScan(t *testing.T) {
	for seed, size := range []int{2000, 40 << 10, 300 << 10} {
		d := disk{}
		logstest.Check(t, uint64(seed), size, d.put, d.open)
	}
}

func FuzzSearchAgreesWithNaiveScan(f *testing.F) {
	f.Fuzz(func(t *testing.T, seed uint64) {
		d := disk{}
		logstest.Check(t, seed, 1000<<(seed%13), d.put, d.open)
	})
}
