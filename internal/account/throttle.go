package account

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"time"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/store"
)

// How many wrong guesses one window allows. The first limit is the lowest, so that one stranger cannot lock a user out.
const (
	guessWindow       = 15 * time.Minute
	guessesOfOneAtOne = 5
	guessesFromOne    = 50
	guessesAtOne      = 50
)

// Throttled says that a guess was not even looked at.
type Throttled struct{ Wait time.Duration }

func (t *Throttled) Error() string {
	return fmt.Sprintf("too many wrong attempts; try again in %s", measure.Count(int(math.Ceil(t.Wait.Minutes())), "minute", "minutes"))
}

// subjectOf hides the name, since people type their password there.
func subjectOf(secret, name string) string { return digest(secret + " " + name) }

// network is the part of an address that its owner cannot vary.
func network(address string) string {
	if addr, err := netip.ParseAddr(address); err == nil && addr.Unmap().Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return address
}

// throttled counts a guess before it is tried, so that many at once gain nothing, and takes back a right one.
func (b *Book) throttled(ctx context.Context, secret string, g Guess, try func() error) error {
	user, from := subjectOf(secret, g.Name), " from "+network(g.From)
	limits := map[string]int{user + from: guessesOfOneAtOne, from: guessesFromOne, user: guessesAtOne}
	if err := b.topic.Write(ctx, func(tx store.Querier) error { return b.count(ctx, tx, limits) }); err != nil {
		return err
	}
	if err := try(); err != nil {
		return err
	}
	return b.topic.Write(ctx, func(tx store.Querier) error {
		_, err := tx.Exec(ctx, "UPDATE guesses SET made = made - 1 WHERE subject = $1 OR subject = $2", user, from)
		if err == nil {
			_, err = tx.Exec(ctx, "DELETE FROM guesses WHERE subject = $1", user+from)
		}
		return err
	})
}

func (b *Book) count(ctx context.Context, tx store.Querier, limits map[string]int) error {
	now := b.Now()
	if _, err := tx.Exec(ctx, "DELETE FROM guesses WHERE ends <= $1", now.UnixMilli()); err != nil {
		return err
	}
	var wait time.Duration
	for subject, most := range limits {
		var ends int64
		switch err := tx.Row(ctx, "SELECT ends FROM guesses WHERE subject = $1 AND made >= $2", subject, most).Scan(&ends); {
		case err == nil:
			wait = max(wait, time.UnixMilli(ends).Sub(now))
		case !errors.Is(err, store.ErrNoRows):
			return err
		}
	}
	if wait > 0 {
		return &Throttled{wait}
	}
	for subject := range limits {
		_, err := tx.Exec(ctx, "INSERT INTO guesses VALUES ($1, 1, $2) ON CONFLICT (subject) DO UPDATE SET made = guesses.made + 1",
			subject, now.Add(guessWindow).UnixMilli())
		if err != nil {
			return err
		}
	}
	return nil
}
