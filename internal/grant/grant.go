// Package grant keeps what a person decides for every Auscult process on one state: a toolset that is on
// for a while, and a stop. A grant counts only for its signature, so writing a row grants nothing.
package grant

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/store"
)

// maxLife is the longest grant. For longer, the operator enables the toolset.
const maxLife = 24 * time.Hour

// An era lasts from one stop to the next. Grants are signed for one, so a row that is put back after a stop is dead.
const tables = `
CREATE TABLE grant_era (one BIGINT PRIMARY KEY, era TEXT NOT NULL, stopped_by TEXT NOT NULL, stopped_at BIGINT NOT NULL);
CREATE TABLE grants (toolset TEXT NOT NULL, hosts TEXT NOT NULL, expires BIGINT NOT NULL, statement TEXT NOT NULL, signature TEXT NOT NULL,
	PRIMARY KEY (toolset, hosts))`

// Book is the grants of one state. Any number of engines may share one.
type Book struct {
	db        *store.DB
	topic     *store.Topic
	approvers func() (approval.List, error)

	mu     sync.Mutex
	latest reading
	// past holds the eras that this process saw end, so that winding the state back revives none.
	past map[string]bool
}

// Open does no I/O.
func Open(db *store.DB, approvers func() (approval.List, error)) *Book {
	return &Book{db: db, topic: db.Topic(store.Schema{Topic: "grants", Migrations: []string{tables}}), approvers: approvers, past: map[string]bool{}}
}

func subject(toolset, hosts, era string) approval.Subject {
	return approval.Subject{Purpose: approval.Grant, Host: hosts, Request: approval.Digest(fmt.Appendf(nil, "toolset %q\nera %q\n", toolset, era))}
}

// Add turns a toolset on for some hosts. It replaces an earlier grant of the same.
func (b *Book) Add(ctx context.Context, toolset string, hosts []string, life time.Duration, key approval.Signer) (policy.Grant, error) {
	if err := CheckLife(life); err != nil {
		return policy.Grant{}, err
	}
	r := row{toolset: toolset, hosts: strings.Join(slices.Sorted(slices.Values(hosts)), ",")}
	err := b.topic.Write(ctx, func(tx store.Querier) error {
		if _, err := tx.Exec(ctx, "INSERT INTO grant_era VALUES (1, $1, '', 0) ON CONFLICT DO NOTHING", rand.Text()); err != nil {
			return err
		}
		return tx.Row(ctx, "SELECT era FROM grant_era").Scan(&r.era)
	})
	if err != nil {
		return policy.Grant{}, err
	}
	if r.Signed, err = key.Sign(ctx, subject(r.toolset, r.hosts, r.era).Until(time.Now().Add(life))); err != nil {
		return policy.Grant{}, err
	}
	list, err := b.approvers()
	if err != nil {
		return policy.Grant{}, err
	}
	g, err := r.verify(list)
	if err != nil {
		return g, err
	}
	return g, b.topic.Write(ctx, func(tx store.Querier) error {
		if err := tx.Row(ctx, "SELECT era FROM grant_era WHERE era = $1", r.era).Scan(&r.era); err != nil {
			if errors.Is(err, store.ErrNoRows) {
				return errors.New("a stop came while the key was signing, so nothing was granted")
			}
			return err
		}
		if _, err := tx.Exec(ctx, "DELETE FROM grants WHERE expires <= $1 OR toolset = $2 AND hosts = $3", time.Now().Unix(), r.toolset, r.hosts); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "INSERT INTO grants VALUES ($1, $2, $3, $4, $5)", r.toolset, r.hosts, g.Expires.Unix(), r.Statement, r.Signature)
		return err
	})
}

// CheckLife accepts the lengths that a grant can have.
func CheckLife(life time.Duration) error {
	if life < 2*time.Second || life > maxLife {
		return errors.New("a grant lasts from 2s to 24h; for longer, enable the toolset with [tools] toolsets")
	}
	return nil
}

// Stop ends every grant, and tells every process to cancel its calls. It needs no key, since it only takes away.
func (b *Book) Stop(ctx context.Context, by string) (ended int64, err error) {
	err = b.topic.Write(ctx, func(tx store.Querier) error {
		now := time.Now()
		_, err := tx.Exec(ctx, `INSERT INTO grant_era VALUES (1, $1, $2, $3) ON CONFLICT (one) DO UPDATE SET era = $1, stopped_by = $2, stopped_at = $3`,
			rand.Text(), by, now.UnixNano())
		if err == nil {
			ended, err = tx.Exec(ctx, "DELETE FROM grants WHERE expires > $1", now.Unix())
		}
		return err
	})
	return ended, err
}

// Active gives the grants in force, from a reading no older than maxAge.
func (b *Book) Active(ctx context.Context, maxAge time.Duration) ([]policy.Grant, error) {
	r, now := b.read(ctx, maxAge), time.Now()
	return slices.DeleteFunc(slices.Clone(r.grants), func(g policy.Grant) bool { return !now.Before(g.Expires) }), r.err
}

// reading is the state at one moment.
type reading struct {
	at             time.Time
	era, stoppedBy string
	stoppedAt      int64
	grants         []policy.Grant
	err            error
}

func (b *Book) read(ctx context.Context, maxAge time.Duration) reading {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.latest.at) < maxAge {
		return b.latest
	}
	r := reading{at: time.Now()}
	// Others share the reading, so one caller's leaving must not spoil it.
	if r.err = b.load(context.WithoutCancel(ctx), &r); r.err != nil {
		r.era, r.grants = b.latest.era, nil
	} else if was := b.latest.era; was != r.era && was != "" {
		b.past[was] = true
	}
	if b.past[r.era] {
		r.grants = nil
	}
	b.latest = r
	return r
}

// load makes neither a database nor a table, so that a state that has never had a grant costs one stat.
func (b *Book) load(ctx context.Context, r *reading) error {
	if !b.db.Shared() {
		if _, err := os.Stat(b.db.Name()); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if made, err := b.topic.Exists(ctx); !made {
		return err
	}
	if err := b.topic.Row(ctx, "SELECT era, stopped_by, stopped_at FROM grant_era").Scan(&r.era, &r.stoppedBy, &r.stoppedAt); err != nil {
		if errors.Is(err, store.ErrNoRows) {
			return nil
		}
		return err
	}
	rows, err := store.All(ctx, b.topic, func(from store.Row) (row, error) {
		each := row{era: r.era}
		err := from.Scan(&each.toolset, &each.hosts, &each.Statement, &each.Signature)
		return each, err
	}, "SELECT toolset, hosts, statement, signature FROM grants WHERE expires > $1", r.at.Unix())
	if len(rows) == 0 {
		return err
	}
	list, err := b.approvers()
	for _, each := range rows {
		if g, invalid := each.verify(list); invalid == nil {
			r.grants = append(r.grants, g)
		}
	}
	slices.SortFunc(r.grants, func(a, b policy.Grant) int {
		return cmp.Or(b.Expires.Compare(a.Expires), cmp.Compare(a.Toolset, b.Toolset), slices.Compare(a.Hosts, b.Hosts))
	})
	return err
}

type row struct {
	toolset, hosts, era string
	approval.Signed
}

func (r row) verify(list approval.List) (policy.Grant, error) {
	const skew = 5 * time.Minute // between servers
	a, err := list.Verify(r.Signed, subject(r.toolset, r.hosts, r.era), time.Now(), maxLife+skew)
	return policy.Grant{Toolset: r.toolset, Hosts: strings.Split(r.hosts, ","), Approver: a.Approver, Expires: a.Expires}, err
}
