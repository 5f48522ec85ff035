package account_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

const password = "correct horse battery"

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func want(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Fatalf("want the error %q, got %v", text, err)
	}
}

// stopped is a book whose clock moves only by the function.
func stopped(db *store.DB) (*account.Book, func(time.Duration)) {
	b, now := account.In(db), time.Now()
	b.Now = func() time.Time { return now }
	return b, func(d time.Duration) { now = now.Add(d) }
}

func TestSetUpHappensOnceAmongServers(t *testing.T) {
	t.Parallel()
	storetest.EachShared(t, func(t *testing.T, open func() *store.DB) {
		ctx, books := t.Context(), []*account.Book{account.In(open()), account.In(open())}
		tokens := []string{must(books[0].SetupToken(ctx))(t), must(books[1].SetupToken(ctx))(t)}
		want(t, books[0].Redeem(ctx, "", "eve", password), "this link")
		want(t, books[0].Redeem(ctx, tokens[0], "ada", "elevenchars"), "12 to 256")
		var wg sync.WaitGroup
		for i, b := range books {
			wg.Go(func() { _ = b.Redeem(ctx, tokens[1-i], fmt.Sprint("admin", i), password) }) // one must lose
		}
		wg.Wait()
		users := must(books[0].Users(ctx))(t)
		if len(users) != 1 || users[0].Roles[0] != "admin" || must(books[1].SetupToken(ctx))(t) != "" {
			t.Fatalf("users: %v", users)
		}

		token := must(books[0].SignIn(ctx, account.Guess{Name: users[0].Name, Secret: password}))(t)
		if s := must(books[1].Session(ctx, token, true))(t); !s.Local || s.Identity.Roles[0] != "admin" {
			t.Errorf("the other server sees %+v", s)
		}
		var hash, session string
		want(t, must(open().Pool(ctx))(t).QueryRowContext(ctx, "SELECT password, hash FROM users, sessions").Scan(&hash, &session), "")
		if !strings.HasPrefix(hash, "$argon2id$v=19$m=65536,t=3,p=4$") || strings.Contains(session, token) {
			t.Errorf("stored: %s, %s", hash, session)
		}
		want(t, books[1].Remove(ctx, users[0].Name), "")
		_, err := books[0].Session(ctx, token, true)
		want(t, err, "not signed in")
	})
}

func TestSessionsEnd(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		b, pass := stopped(db)
		lasts := func(active bool) (d time.Duration) {
			token := must(b.Vouch(t.Context(), policy.Identity{User: "ada"}, b.Now()))(t)
			for ; d < 24*time.Hour; d += 10 * time.Minute {
				if _, err := b.Session(t.Context(), token, active); err != nil {
					want(t, err, "session has ended")
					break
				}
				pass(10 * time.Minute)
			}
			return d
		}
		if idle, used := lasts(false), lasts(true); idle != 30*time.Minute || used != 8*time.Hour {
			t.Errorf("a session lasts %s if only polled, and %s if used", idle, used)
		}
	})
}

func TestResetAndLinks(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	b, pass := stopped(store.SQLite(t.TempDir()))
	late := must(b.Add(ctx, "ada", []string{"viewer"}))(t)
	_, err := b.Add(ctx, "Ada", nil)
	want(t, err, "already")
	want(t, b.Check(ctx, account.Guess{Name: "ada"}), "wrong") // she has no password yet, which an empty one must not match
	pass(account.LinkLife)
	want(t, b.Redeem(ctx, late, "", password), "expired")

	link := must(b.Reset(ctx, "ada"))(t)
	want(t, b.Redeem(ctx, link, "eve", "caf\u00e9 au lait noir"), "")
	want(t, b.Redeem(ctx, link, "", password), "was used")
	guess := account.Guess{Name: "ada", Secret: "cafe\u0301 au lait noir"}
	session := must(b.SignIn(ctx, guess))(t)
	must(b.Reset(ctx, "ada"))(t)
	_, err = b.Session(ctx, session, true)
	want(t, err, "ended")
	want(t, b.Check(ctx, guess), "wrong")
}

func TestGuessesAreThrottled(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		b, pass := stopped(db)
		want(t, b.Redeem(ctx, must(b.SetupToken(ctx))(t), "ada", password), "")
		var tried atomic.Int64
		var wg sync.WaitGroup
		for i := range 12 {
			wg.Go(func() {
				if errors.Is(b.Check(ctx, account.Guess{Name: "ada", Secret: "wrong", From: fmt.Sprint("2001:db8::", i)}), account.ErrWrong) {
					tried.Add(1)
				}
			})
		}
		if wg.Wait(); tried.Load() != 5 {
			t.Errorf("%d guesses from one network were looked at", tried.Load())
		}
		right := account.Guess{Name: "ada", Secret: password, From: "2001:db8::99"}
		want(t, b.Check(ctx, right), "try again in 15 minutes")
		want(t, b.Check(ctx, account.Guess{Name: "ada", Secret: password, From: "192.0.2.1"}), "")
		pass(15 * time.Minute)
		want(t, b.Check(ctx, right), "")
	})
}
