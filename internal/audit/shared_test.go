package audit

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/store/storetest"
)

func TestServersAppendToOneChain(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		place := newPlace(t)
		var wg sync.WaitGroup
		var calls []string
		for server := range 3 {
			l := openLog(t, place)
			for i := range 40 {
				call := fmt.Sprint(server, "-", i)
				calls = append(calls, call)
				wg.Go(func() {
					if _, err := l.Append(t.Context(), Record{Call: call}); err != nil {
						t.Error(err)
					}
				})
			}
		}
		wg.Wait()
		wantEachOnce(t, verified(t, place), calls)
	})
}

func TestReadingStartsNoLog(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		place := newPlace(t)
		for range 2 {
			if _, err := read(t, place); !errors.Is(err, ErrNoLog) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestAbsentDatabaseRefusesRecords(t *testing.T) {
	dir := t.TempDir()
	db := storetest.Open(t, "postgres://nobody@/db?host="+dir)
	_, err := OpenIn(db, dir).Append(t.Context(), typicalAttempt())
	wantError(t, err, "audit log postgres://")
	if _, err := ReadIn(t.Context(), db, dir); err == nil || errors.Is(err, ErrNoLog) {
		t.Errorf("got %v", err)
	}
}
