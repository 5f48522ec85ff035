//go:build linux

package audit

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

func BenchmarkAppend(b *testing.B) {
	l := Open(b.TempDir())
	defer l.Close()
	l.Warm()
	b.ReportAllocs()
	for b.Loop() {
		mustAppend(b, l, typicalOutcome())
	}
}

// BenchmarkBareSync is the floor under BenchmarkAppend: overwrite one block, and sync it.
func BenchmarkBareSync(b *testing.B) {
	f, err := os.OpenFile(filepath.Join(b.TempDir(), "block"), os.O_CREATE|os.O_WRONLY|syscall.O_DSYNC, 0o600)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	block := make([]byte, 4096)
	for b.Loop() {
		if _, err := f.WriteAt(block, 0); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAppendBy64(b *testing.B) {
	l := Open(b.TempDir())
	defer l.Close()
	l.Warm()
	b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if _, err := l.Append(b.Context(), typicalOutcome()); err != nil {
				b.Error(err)
			}
		}
	})
}

// BenchmarkCommand is what one run of the CLI does.
func BenchmarkCommand(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		l := Open(dir)
		if err := l.NoteConfig(b.Context(), "config.toml", genesis, Record{}); err != nil {
			b.Fatal(err)
		}
		mustAppend(b, l, typicalAttempt())
		mustAppend(b, l, typicalOutcome())
		if err := l.Close(); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkMillion reads a log of a million records. The filters that select nothing read all of it.
func BenchmarkMillion(b *testing.B) {
	dir := b.TempDir()
	l := Open(dir)
	batch := slices.Repeat([]Record{typicalAttempt(), typicalOutcome()}, 500)
	for range 1000 {
		mustAppend(b, l, batch...)
	}
	must(b, l.Close())
	r := mustRead(b, dir)
	for _, c := range []struct {
		name   string
		filter Filter
	}{
		{"newest", Filter{}}, {"no-such-host", Filter{Hosts: []string{"db9"}}}, {"no-such-text", Filter{Text: "Needle"}},
		{"no-such-time", Filter{Since: time.Now().Add(time.Hour)}},
	} {
		b.Run("list/"+c.name, func(b *testing.B) {
			for b.Loop() {
				_, _, err := r.List(b.Context(), c.filter, 50)
				must(b, err)
			}
		})
	}
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			_, err := r.Verify(b.Context(), "")
			must(b, err)
		}
	})
	b.Run("export", func(b *testing.B) {
		for b.Loop() {
			must(b, r.Export(b.Context(), io.Discard))
		}
	})
}
