package chat

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/llm"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/storetest"
)

func want(t *testing.T, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || !strings.Contains(fmt.Sprint(err), words) {
		t.Fatalf("want %q, got %v", words, err)
	}
}

// TestBook runs two servers on one database.
func TestBook(t *testing.T) {
	storetest.EachShared(t, func(t *testing.T, open func() *store.DB) {
		ctx, now, days := t.Context(), time.Now(), func() int { return 7 }
		here, there := Open(open(), days), Open(open(), days)
		here.now = func() time.Time { return now }
		there.now = here.now
		begin := func(b *Book, id string, fresh bool) (hold, error) {
			return b.begin(ctx, Turn{Conversation: id, New: fresh, Caller: engine.Caller{User: "alice"}}, Entry{Kind: Question, Text: "Why\x00\xff\nnow?"})
		}
		want(t, here.Expire(ctx), "")
		h, err := begin(here, "a", true)
		want(t, err, "")
		now = now.Add(lease * 2 / 3)
		want(t, h.keep(ctx), "")
		now = now.Add(lease * 2 / 3)
		_, err = begin(there, "a", false)
		want(t, err, "still answering")
		want(t, there.Stop(ctx, "bob", "a"), "no such conversation")
		want(t, there.Stop(ctx, "alice", "a"), "")
		want(t, h.keep(ctx), "you stopped")

		// A server that was gone for its whole lease has lost the conversation.
		now = now.Add(lease)
		next, err := begin(there, "a", false)
		want(t, err, "")
		want(t, next.keep(ctx), "")
		want(t, h.add(ctx, Entry{Kind: Words, Text: "late"}), "no such conversation")
		want(t, next.add(ctx, Entry{Kind: Words, Text: strings.Repeat("a", largestInMiB<<20)}), "")
		want(t, next.add(ctx, Entry{Kind: Words}), "start a new one")
		want(t, next.add(ctx, Entry{Kind: End}), "")
		if c, entries, err := here.Read(ctx, "alice", "a", 1); err != nil || c.Busy || c.Title != `Why\x00\xff now?` || len(entries) != 3 {
			t.Errorf("%+v, %d entries, %v", c, len(entries), err)
		}

		now = now.AddDate(0, 0, 4)
		for i := range mostTurnsAtOnce {
			_, err := begin(here, fmt.Sprint("b", i), true)
			want(t, err, "")
		}
		_, err = begin(there, "c", true)
		want(t, err, "turns running")
		now = now.AddDate(0, 0, 4)
		if _, _, err := here.Read(ctx, "alice", "a", 0); status.Of(err) != status.NotFound {
			t.Error("it has expired:", err)
		}
		want(t, here.Expire(ctx), "")
		want(t, there.Delete(ctx, "alice", "b0"), "")
		var stored int
		want(t, here.topic.Row(ctx, "SELECT count(*) FROM conversation_entries").Scan(&stored), "")
		if all, err := there.List(ctx, "alice"); err != nil || len(all) != mostTurnsAtOnce-1 || stored != len(all) {
			t.Errorf("%v with %d entries, %v", all, stored, err)
		}
	})
}

func TestHistoryTakesTurnsAndFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		question := Entry{Kind: Question, Text: "the last"}
		entries, room := []Entry{{Kind: Question, Text: "the first"}}, random.IntN(3000)
		for range random.IntN(20) {
			e := Entry{Kind: []Kind{Question, Words, Result, Result, End}[random.IntN(5)], Text: strings.Repeat("a", 1+random.IntN(900))}
			if before := entries[len(entries)-1].Kind; e.Kind == Question || before != End && (before != Words || e.Kind != Words) {
				entries = append(entries, e)
			}
		}
		messages, whole := history(append(entries, question), room)
		size := 0
		for i, m := range messages {
			if m.Text != noReply {
				size += m.Tokens()
			}
			// The person speaks first, and then only after a reply without calls.
			if personsTurn := i == 0 || messages[i-1].FromModel && messages[i-1].Calls == nil; m.FromModel == personsTurn {
				t.Fatalf("message %d is out of turn in %v", i, entries)
			}
		}
		if messages[len(messages)-1].Text != question.Text || size > max(room, llm.Estimate(question.Text)) || whole && messages[0].Text != "the first" {
			t.Fatalf("%d tokens in room for %d: %v", size, room, messages)
		}
	}
}
