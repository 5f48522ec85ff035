package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/store"
)

// What one person may have.
const (
	mostConversations = 200
	mostTurnsAtOnce   = 4
	largestInMiB      = 8
)

// lease is how long a conversation stays busy after its server has died.
const lease = 30 * time.Second

// hold is one turn's sole right to add to a conversation.
type hold struct {
	book     *Book
	id, turn string
}

// begin stores the question, so that it outlasts whatever follows.
func (b *Book) begin(ctx context.Context, t Turn, question Entry) (hold, error) {
	h, owner, now := hold{b, t.Conversation, NewID()}, t.Caller.User, b.now()
	return h, b.topic.Write(ctx, func(tx store.Querier) error {
		var all, busy int
		err := tx.Row(ctx, "SELECT count(*), count(CASE WHEN busy_until > $1 THEN 1 END) FROM conversations WHERE owner = $2 AND updated >= $3",
			now.UnixMilli(), owner, b.oldest()).Scan(&all, &busy)
		switch {
		case err != nil:
			return err
		case busy >= mostTurnsAtOnce:
			return fmt.Errorf("you have %d turns running; wait for one, or stop it", busy)
		case t.New && all >= mostConversations:
			return fmt.Errorf("you have %d conversations; delete one, or continue one", all)
		case t.New:
			if _, err := tx.Exec(ctx, "INSERT INTO conversations VALUES ($1, $2, $3, '', $4, 0, 0, '', 0, $5)", h.id, owner, titleOf(question.Text), now.UnixMilli(), false); err != nil {
				return err
			}
		}
		if c, err := b.find(ctx, tx, owner, h.id); err != nil {
			return err
		} else if c.Busy {
			return errors.New("the model is still answering in this conversation; wait, or stop it")
		}
		if _, err := tx.Exec(ctx, "UPDATE conversations SET model = $1, turn = $2, stop = $3 WHERE id = $4", t.ModelName, h.turn, false, h.id); err != nil {
			return err
		}
		return h.insert(ctx, tx, question)
	})
}

func titleOf(question string) string {
	const longest = 80
	title := []rune(render.Escape(strings.Join(strings.Fields(question), " ")))
	if len(title) > longest {
		title = append(title[:longest-1], '…')
	}
	return string(title)
}

// add stores an entry even if the turn has been cancelled. An End frees the conversation.
func (h hold) add(ctx context.Context, e Entry) error {
	ctx = context.WithoutCancel(ctx)
	return h.book.topic.Write(ctx, func(tx store.Querier) error { return h.insert(ctx, tx, e) })
}

func (h hold) insert(ctx context.Context, tx store.Querier, e Entry) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	now, busyUntil := h.book.now().UnixMilli(), h.book.now().Add(lease).UnixMilli()
	if e.Kind == End {
		busyUntil = 0
	}
	var seq, size int
	err = tx.Row(ctx, "UPDATE conversations SET entries = entries + 1, bytes = bytes + $1, updated = $2, busy_until = $3 WHERE id = $4 AND turn = $5 RETURNING entries, bytes",
		len(text), now, busyUntil, h.id, h.turn).Scan(&seq, &size)
	switch {
	case errors.Is(err, store.ErrNoRows):
		return notFound()
	case err != nil:
		return err
	case size-len(text) > largestInMiB<<20 && e.Kind != End:
		return fmt.Errorf("this conversation has reached %d MiB; start a new one", largestInMiB)
	}
	_, err = tx.Exec(ctx, "INSERT INTO conversation_entries VALUES ($1, $2, $3)", h.id, seq, string(text))
	return err
}

// keep renews the lease, and fails once the turn should end.
func (h hold) keep(ctx context.Context) error {
	var stop bool
	var busyUntil int64
	now := h.book.now()
	switch err := h.book.topic.Row(ctx, "SELECT stop, busy_until FROM conversations WHERE id = $1 AND turn = $2", h.id, h.turn).Scan(&stop, &busyUntil); {
	case stop || errors.Is(err, store.ErrNoRows):
		return pause("you stopped this turn")
	case err != nil || time.UnixMilli(busyUntil).Sub(now) > lease*2/3:
		return err
	}
	_, err := h.book.topic.Exec(ctx, "UPDATE conversations SET busy_until = $1 WHERE id = $2 AND turn = $3", now.Add(lease).UnixMilli(), h.id, h.turn)
	return err
}
