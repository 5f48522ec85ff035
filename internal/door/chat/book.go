package chat

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
)

// Kind is what an entry holds.
type Kind string

// A turn is a question, any words and results, and an end.
const (
	Question Kind = "question"
	Words    Kind = "words"
	Result   Kind = "result"
	End      Kind = "end"
)

// Entry is one part of a conversation. Its format has the version of the book's tables.
type Entry struct {
	Kind Kind `json:"kind"`
	// Text is, for a Result, what the model was told; and for an End, why it came early.
	Text   string `json:"text,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Model wrote the Words.
	Model string `json:"model,omitempty"`
	// Tool and Args are a Result's call as the model wrote it, and Shown is the answer as the person sees it.
	Tool  string          `json:"tool,omitempty"`
	Args  string          `json:"args,omitempty"`
	Shown json.RawMessage `json:"shown,omitempty"`
	// Usage is an End's.
	Usage string `json:"usage,omitempty"`
}

// Conversation is what a list shows of one.
type Conversation struct {
	ID, Title, Model string
	Updated          time.Time
	// Busy is set while a turn runs.
	Busy bool
}

// Book is everyone's conversations. Each method takes the owner, and to anyone else a conversation does not exist.
type Book struct {
	topic *store.Topic
	days  func() int
	now   func() time.Time
}

// Open does no I/O. Days is how long a conversation outlives its last entry.
func Open(db *store.DB, days func() int) *Book {
	return &Book{days: days, now: time.Now, topic: db.Topic(store.Schema{Topic: "chat", Migrations: []string{`
		CREATE TABLE conversations (
			id TEXT PRIMARY KEY, owner TEXT NOT NULL, title TEXT NOT NULL, model TEXT NOT NULL, updated BIGINT NOT NULL,
			entries BIGINT NOT NULL, bytes BIGINT NOT NULL, turn TEXT NOT NULL, busy_until BIGINT NOT NULL, stop BOOLEAN NOT NULL);
		CREATE INDEX conversations_by_owner ON conversations (owner);
		CREATE TABLE conversation_entries (conversation TEXT NOT NULL, seq BIGINT NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (conversation, seq))`,
	}})}
}

// NewID names a conversation that is about to begin.
func NewID() string { return strings.ToLower(rand.Text()) }

func notFound() error {
	return status.Errorf(status.NotFound, "there is no such conversation; it may have expired or been deleted")
}

// oldest is the time of the oldest conversation that has not expired.
func (b *Book) oldest() int64 { return b.now().AddDate(0, 0, -b.days()).UnixMilli() }

const selectOwn = "SELECT id, title, model, updated, busy_until FROM conversations WHERE owner = $1 AND updated >= $2"

func (b *Book) scan(row store.Row) (c Conversation, err error) {
	var updated, busyUntil int64
	err = row.Scan(&c.ID, &c.Title, &c.Model, &updated, &busyUntil)
	c.Updated, c.Busy = time.UnixMilli(updated), busyUntil > b.now().UnixMilli()
	return c, err
}

// List gives the latest first.
func (b *Book) List(ctx context.Context, owner string) ([]Conversation, error) {
	return store.All(ctx, b.topic, b.scan, selectOwn+" ORDER BY updated DESC", owner, b.oldest())
}

func (b *Book) find(ctx context.Context, q store.Querier, owner, id string) (Conversation, error) {
	c, err := b.scan(q.Row(ctx, selectOwn+" AND id = $3", owner, b.oldest(), id))
	if errors.Is(err, store.ErrNoRows) || errors.Is(err, store.ErrNotText) {
		err = notFound()
	}
	return c, err
}

// Read gives a conversation, and its entries after skipping some. If it is not Busy, they are complete.
func (b *Book) Read(ctx context.Context, owner, id string, skip int) (Conversation, []Entry, error) {
	c, err := b.find(ctx, b.topic, owner, id)
	if err != nil {
		return c, nil, err
	}
	entries, err := store.All(ctx, b.topic, func(row store.Row) (e Entry, err error) {
		var text []byte
		if err = row.Scan(&text); err == nil {
			err = json.Unmarshal(text, &e)
		}
		return e, err
	}, "SELECT entry FROM conversation_entries WHERE conversation = $1 AND seq > $2 ORDER BY seq", id, skip)
	return c, entries, err
}

// Stop asks the turn that is running, on any server, to end.
func (b *Book) Stop(ctx context.Context, owner, id string) error {
	if _, err := b.find(ctx, b.topic, owner, id); err != nil {
		return err
	}
	_, err := b.topic.Exec(ctx, "UPDATE conversations SET stop = $1 WHERE id = $2", true, id)
	return err
}

// Delete also ends a turn that is running.
func (b *Book) Delete(ctx context.Context, owner, id string) error {
	if _, err := b.find(ctx, b.topic, owner, id); err != nil {
		return err
	}
	return b.remove(ctx, "id = $1", id)
}

// Forget deletes all of a person's conversations.
func (b *Book) Forget(ctx context.Context, owner string) error {
	return b.remove(ctx, "owner = $1", owner)
}

// Expire deletes those that have expired, which no other method shows even before.
func (b *Book) Expire(ctx context.Context) error { return b.remove(ctx, "updated < $1", b.oldest()) }

func (b *Book) remove(ctx context.Context, where string, value any) error {
	if exists, err := b.topic.Exists(ctx); err != nil || !exists {
		return err
	}
	return b.topic.Write(ctx, func(tx store.Querier) error {
		_, err := tx.Exec(ctx, fmt.Sprintf("DELETE FROM conversation_entries WHERE conversation IN (SELECT id FROM conversations WHERE %s)", where), value)
		if err == nil {
			_, err = tx.Exec(ctx, "DELETE FROM conversations WHERE "+where, value)
		}
		return err
	})
}
