//go:build linux

package audit

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

func BenchmarkAppend(b *testing.B) {
	benchBoth(b, func(b *testing.B, l *Log, _ string) {
		b.ReportAllocs()
		for b.Loop() {
			mustAppend(b, l, typicalOutcome())
		}
	})
}

func benchBoth(b *testing.B, bench func(b *testing.B, l *Log, place string)) {
	for _, name := range []string{"sqlite", "postgres"} {
		b.Run(name, func(b *testing.B) {
			place := newPlace(b)
			l := openLog(b, place)
			l.Warm()
			b.ResetTimer()
			bench(b, l, place)
		})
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
	benchBoth(b, func(b *testing.B, l *Log, _ string) {
		b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if _, err := l.Append(b.Context(), typicalOutcome()); err != nil {
					b.Error(err)
				}
			}
		})
	})
}

// BenchmarkSearch times one page of results, with the opening of the log, at 100,000 records and at a million.
func BenchmarkSearch(b *testing.B) {
	benchBoth(b, func(b *testing.B, l *Log, place string) {
		db := store.SQLite(place)
		if shared(place) {
			db = storetest.Open(b, place)
		}
		random, calls := rand.New(rand.NewPCG(1, 2)), 0
		var index Index
		search := func(b *testing.B, f Filter) {
			r, err := ReadIn(b.Context(), db, place)
			must(b, err)
			_, _, err = index.Search(b.Context(), r, f, 50)
			must(b, errors.Join(err, r.Close()))
		}
		for _, size := range []int{100_000, 1_000_000} {
			for ; 2*calls < size; calls += 500 {
				mustAppend(b, l, busyCalls(random, calls, calls+500)...)
			}
			start := time.Now()
			search(b, Filter{})
			b.Logf("indexed up to %d records in %v", size, time.Since(start))
			for _, c := range []struct {
				name   string
				filter Filter
			}{
				{"newest", Filter{}}, {"person", Filter{User: "user3"}}, {"host", Filter{Hosts: []string{"web7"}}},
				{"tool-and-outcome", Filter{Tools: []string{"diagnose"}, Outcome: "timeout"}}, {"no-such-outcome", Filter{Outcome: "denied"}},
				{"no-such-pair", Filter{User: "user3", Hosts: []string{"web8"}}}, {"first-hour", Filter{Until: busyEpoch.Add(time.Hour)}},
				{"text", Filter{Text: "no space left"}}, {"no-such-text", Filter{Text: "needle"}}, {"no-such-word", Filter{Text: "oops"}},
				{"no-such-call", Filter{Text: "0123456789ABCDEF"}},
			} {
				b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
					for b.Loop() {
						search(b, c.filter)
					}
				})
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
