//go:build linux

package audit

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

func typicalAttempt() Record {
	return Record{
		Kind: Attempt, Call: "5f0c1d2e3a4b6978", User: "ops", Client: "editor 1.2", Door: "mcp", Tool: "file_read", Host: "web1",
		Args: []Arg{{"path", "/etc/os-release"}}, Decision: "allow", Rule: "profile standard",
	}
}

func typicalOutcome() Record {
	r := typicalAttempt()
	r.Kind, r.Args, r.Paths, r.Status, r.Duration = Outcome, nil, []string{"/usr/lib/os-release"}, "ok", 300*time.Microsecond
	r.Excerpt, r.OutputHash = `PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"\nNAME="Debian GNU/Linux"\nVERSION_ID="12"`, genesis
	return r
}

func mustAppend(tb testing.TB, l *Log, records ...Record) Receipt {
	tb.Helper()
	receipt, err := l.Append(tb.Context(), records...)
	if err != nil {
		tb.Fatal(err)
	}
	return receipt
}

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
