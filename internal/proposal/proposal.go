// Package proposal keeps proposals between their making and a person's decision, for every process on one store.
// Nothing in it is trusted: the host checks a request against its own record, and the approver is shown a fresh preview.
package proposal

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/tool"
)

// Proposal is one request on one host, and what is known of its fate.
type Proposal struct {
	ID      change.ID `json:"id"`
	Owner   string    `json:"owner"`
	Client  string    `json:"client,omitempty"`
	Host    string    `json:"host"`
	Created time.Time `json:"created"`
	Title   string    `json:"title"`
	// Tool and Args are the call as it was made. They are not redacted.
	Tool string       `json:"tool"`
	Args []tool.Field `json:"args,omitempty"`
	// Preview is the first one, kept for history. It is never what an approver decides on.
	Preview change.Preview  `json:"preview"`
	Verdict *change.Verdict `json:"verdict,omitempty"`

	change.Outcome
	Recheck *change.Recheck `json:"recheck,omitempty"`
	// Sent is an approval whose end the host has not told yet, and Before a diagnosis that awaits its recheck.
	Sent   *Sent           `json:"sent,omitempty"`
	Before *change.Checkup `json:"before,omitempty"`
}

// Sent is an approval on its way.
type Sent struct {
	Nonce string    `json:"nonce"`
	At    time.Time `json:"at"`
	Undo  bool      `json:"undo,omitempty"`
}

// Unsettled reports whether the host has more to tell.
func (p Proposal) Unsettled() bool { return p.Sent != nil || p.Before != nil }

// Store is the proposals of one database.
type Store struct{ topic *store.Topic }

// In does no I/O.
func In(db *store.DB) Store {
	return Store{db.Topic(store.Schema{Topic: "proposals", Migrations: []string{`
		CREATE TABLE proposals (id TEXT PRIMARY KEY, owner TEXT NOT NULL, state TEXT NOT NULL, created BIGINT NOT NULL, body BYTEA NOT NULL);
		CREATE INDEX proposals_by_time ON proposals (created);
		CREATE INDEX proposals_by_owner ON proposals (owner, created)`,
	}})}
}

// Room refuses an owner who has made their number of proposals in the last hour.
func (s Store) Room(ctx context.Context, owner string, perHour int) error {
	return room(ctx, s.topic, owner, perHour)
}

func room(ctx context.Context, q store.Querier, owner string, perHour int) error {
	var recent int
	err := q.Row(ctx, `SELECT COUNT(*) FROM proposals WHERE owner = $1 AND created > $2`, owner, time.Now().Add(-time.Hour).UnixNano()).Scan(&recent)
	if err == nil && recent >= perHour {
		return policy.TooManyProposals(perHour)
	}
	return err
}

// Add keeps a new proposal if there is Room, and forgets old ones.
func (s Store) Add(ctx context.Context, p Proposal, perHour int) error {
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return s.topic.Write(ctx, func(tx store.Querier) error {
		err := room(ctx, tx, p.Owner, perHour)
		if err == nil {
			_, err = tx.Exec(ctx, `DELETE FROM proposals WHERE created < $1`, time.Now().Add(-change.Memory).UnixNano())
		}
		if err == nil {
			_, err = tx.Exec(ctx, `INSERT INTO proposals VALUES ($1, $2, $3, $4, $5)`, string(p.ID), p.Owner, string(p.State), p.Created.UnixNano(), body)
		}
		return err
	})
}

// NotFound is also the answer about a proposal that is somebody else's.
func NotFound(id change.ID) error {
	return status.Errorf(status.NotFound, "no proposal %.16q", string(id))
}

// Get reads one proposal.
func (s Store) Get(ctx context.Context, id change.ID) (Proposal, error) { return get(ctx, s.topic, id) }

func get(ctx context.Context, q store.Querier, id change.ID) (Proposal, error) {
	p, err := scan(q.Row(ctx, `SELECT body FROM proposals WHERE id = $1`, string(id)))
	if errors.Is(err, store.ErrNoRows) || errors.Is(err, store.ErrNotText) {
		return p, NotFound(id)
	}
	return p, err
}

func scan(row store.Row) (p Proposal, err error) {
	var body []byte
	if err = row.Scan(&body); err == nil {
		err = json.Unmarshal(body, &p)
	}
	if p.State == change.Pending && time.Since(p.Created) > change.Lifetime {
		p.State = change.Expired
	}
	return p, err
}

// Update alters a proposal with no other writer in between. An error from alter leaves it as it was.
func (s Store) Update(ctx context.Context, id change.ID, alter func(*Proposal) error) (p Proposal, err error) {
	err = s.topic.Write(ctx, func(tx store.Querier) error {
		if p, err = get(ctx, tx, id); err != nil {
			return err
		}
		if err := alter(&p); err != nil {
			return err
		}
		body, err := json.Marshal(p)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE proposals SET state = $1, body = $2 WHERE id = $3`, string(p.State), body, string(id))
		}
		return err
	})
	return p, err
}

// Filter chooses proposals. Its zero value takes all.
type Filter struct {
	Owner string
	State change.State
	// Keep, if set, has the last word. It must not use the database.
	Keep  func(Proposal) bool
	Limit int
}

// List gives proposals without their Args, newest first.
func (s Store) List(ctx context.Context, f Filter) (found []Proposal, err error) {
	stored, enough := f.State, errors.New("enough")
	if stored == change.Expired {
		stored = change.Pending
	}
	err = s.topic.Each(ctx, func(row store.Row) error {
		p, err := scan(row)
		if err == nil && (f.State == "" || f.State == p.State) && (f.Keep == nil || f.Keep(p)) {
			p.Args = nil
			if found = append(found, p); len(found) == f.Limit {
				return enough
			}
		}
		return err
	}, `SELECT body FROM proposals WHERE ($1 = '' OR owner = $1) AND ($2 = '' OR state = $2) ORDER BY created DESC`, f.Owner, string(stored))
	if errors.Is(err, enough) {
		err = nil
	}
	return found, err
}
