package account

import (
	"fmt"
	"testing"

	"github.com/auscult/auscult/internal/store"
)

func TestSpreadingGuessesGainsLittle(t *testing.T) {
	t.Parallel()
	for name, guess := range map[string]func(n int) Guess{
		"over addresses": func(n int) Guess { return Guess{Name: "ada", From: fmt.Sprint("192.0.2.", n)} },
		"over names":     func(n int) Guess { return Guess{Name: fmt.Sprint("user", n), From: "192.0.2.1"} },
	} {
		b, tried := In(store.SQLite(t.TempDir())), 0
		for n := range 55 {
			_ = b.throttled(t.Context(), "password", guess(n), func() error { tried++; return ErrWrong })
		}
		if tried != 50 {
			t.Errorf("%s: %d guesses were looked at", name, tried)
		}
	}
}
