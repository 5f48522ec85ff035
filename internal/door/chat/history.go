package chat

import (
	"slices"

	"github.com/auscult/auscult/internal/llm"
)

const (
	leftOut = "(this earlier result is left out to save room; the call can be made again)"
	noReply = "(this turn ended before a reply)"
)

// history words a conversation, whose last entry is the new question, for any provider. To fit in a number of tokens
// it leaves out the oldest results, and then the oldest turns.
func history(entries []Entry, room int) (messages []llm.Message, whole bool) {
	entries, whole = slices.Clone(entries), true
	size := func(e Entry) int { return llm.Estimate(e.Text) + llm.Estimate(e.Args) }
	for _, e := range entries {
		room -= size(e)
	}
	for i, e := range entries {
		if room < 0 && e.Kind == Result && len(e.Text) > len(leftOut) {
			entries[i].Text, whole = leftOut, false
			room += size(e) - size(entries[i])
		}
	}
	for len(entries) > 1 && (room < 0 || entries[0].Kind != Question) {
		room, entries, whole = room+size(entries[0]), entries[1:], false
	}
	for _, e := range entries {
		last := len(messages) - 1
		switch e.Kind {
		case Question:
			if last >= 0 && (!messages[last].FromModel || messages[last].Calls != nil) {
				messages = append(messages, llm.Message{FromModel: true, Text: noReply})
			}
			messages = append(messages, llm.Message{Text: e.Text})
		case Words:
			messages = append(messages, llm.Message{FromModel: true, Text: e.Text})
		case Result:
			if !messages[last].FromModel {
				messages, last = append(messages, llm.Message{FromModel: true}), last+1
			}
			messages[last].Calls = append(messages[last].Calls, llm.Call{Name: e.Tool, Args: e.Args, Result: e.Text, Failed: e.Failed})
		case End:
		}
	}
	return messages, whole
}
