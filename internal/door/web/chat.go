package web

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/door/chat"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/llm"
	"github.com/auscult/auscult/internal/tool"
)

func (c *Console) chatRoutes() []route {
	return []route{
		{"GET /chat", member, c.chatPage},
		{"GET /chat/{id}", member, c.chatPage},
		{"GET /chat/{id}/news", member, c.chatNews},
		{"POST /chat/turn", member, c.takeTurn},
		{"POST /chat/{id}/stop", member, c.stopTurn},
		{"POST /chat/{id}/delete", member, c.deleteConversation},
	}
}

// chatView is a person's conversations, one of which may be open.
type chatView struct {
	chat.Conversation
	All     []chat.Conversation
	Entries []entryView
	// Models can be used, and Faults says why the others cannot.
	Models, Faults []string
	Days           int
}

func (c *Console) chatView(v *visit, skip int) (view chatView, err error) {
	book := c.server.Conversations()
	if id := v.r.PathValue("id"); id != "" {
		var entries []chat.Entry
		if view.Conversation, entries, err = book.Read(v.ctx, v.caller.User, id, skip); err != nil {
			return view, err
		}
		for _, e := range entries {
			view.Entries = append(view.Entries, entryView{e})
		}
	}
	view.All, err = book.List(v.ctx, v.caller.User)
	view.Days = c.server.Config().Chat.WithDefaults().MaxDays
	return view, err
}

func (c *Console) chatPage(v *visit) error {
	view, err := c.chatView(v, 0)
	if err != nil {
		return err
	}
	settings := c.server.Config()
	for _, name := range settings.ModelNames() {
		if _, err := llm.Open(settings.Models[name]); err != nil {
			view.Faults = append(view.Faults, fmt.Sprintf("%s cannot be used: %v", name, err))
		} else {
			view.Models = append(view.Models, name)
		}
	}
	if view.Model == "" && len(view.All) > 0 {
		view.Model = view.All[0].Model
	}
	// A conversation must not go to another provider unnoticed.
	if view.ID != "" && !slices.Contains(view.Models, view.Model) {
		view.Model = ""
	}
	return v.page("chat", "Chat", view)
}

// chatNews gives the entries after those that the page has, for a turn that it is not streaming.
func (c *Console) chatNews(v *visit) error {
	skip, _ := strconv.Atoi(v.field("after")) // none is 0
	view, err := c.chatView(v, skip)
	if err != nil {
		return err
	}
	return v.fragment("chat-news", view)
}

// takeTurn goes on if the browser leaves, so that the answer is there when the person comes back.
func (c *Console) takeTurn(v *visit) error {
	settings, name := c.server.Config(), v.field("model")
	chosen, known := settings.Models[name]
	if !known {
		return errors.New("no such model is configured; reload the page and choose another")
	}
	model, err := llm.Open(chosen)
	if err != nil {
		return fmt.Errorf("%s cannot be used: %w", name, err)
	}
	turn := chat.Turn{
		Conversation: v.field("conversation"), Question: v.field("question"),
		Model: model, ModelName: name, Limits: settings.Chat, Engine: v.engine, Caller: v.caller, Allowed: v.unchanged,
	}
	if turn.New = turn.Conversation == ""; turn.New {
		turn.Conversation = chat.NewID()
	}
	stream := &turnStream{visit: v, conversation: turn.Conversation}
	turn.Viewer = stream
	v.ctx = context.WithoutCancel(v.ctx)
	ctx, cancel := context.WithCancelCause(v.ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(errors.New("the server shut down during this turn")) })()

	args := []tool.Field{{Name: "conversation", Value: turn.Conversation}, {Name: "model", Value: name}}
	_, err = v.record(engine.Action{Name: "chat turn", Args: args}, func() (string, error) { return c.server.Conversations().Run(ctx, turn) })
	if stream.began {
		return nil
	}
	return err
}

// unchanged fails once the session has ended, or is no longer that of the visit's engine.
func (v *visit) unchanged(ctx context.Context) error {
	now, err := v.console.session(ctx, v.token, false)
	if errors.Is(err, account.ErrNoSession) || err == nil && !reflect.DeepEqual(now.Identity, v.session.Identity) {
		return errors.New("your session ended, or your roles changed, during this turn")
	}
	if err != nil {
		return err
	}
	return v.console.server.Roles(now.Identity).Admit()
}

func (c *Console) stopTurn(v *visit) error {
	return c.server.Conversations().Stop(v.ctx, v.caller.User, v.r.PathValue("id"))
}

func (c *Console) deleteConversation(v *visit) error {
	id := v.r.PathValue("id")
	return v.act(engine.Action{Name: "chat delete", Args: []tool.Field{{Name: "conversation", Value: id}}}, "/chat", func() (string, error) {
		return "The conversation was deleted.", c.server.Conversations().Delete(v.ctx, v.caller.User, id)
	})
}
