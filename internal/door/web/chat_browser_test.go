package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/web/webtest/browser"
	"github.com/auscult/auscult/internal/llm/llmtest"
)

const forgedInChat = `<img id=forged src=http://127.0.0.1:1/x onerror="document.title='forged'"><script>document.title='forged'</script>`

const explanation = "## What I found\nThe **shop** cannot write its orders, and `/var/log/shop.log` says why. A visitor put markup into it: " + forgedInChat + `

1. Free some space in /var/*/cache*.
2. Check it with:
   ` + "```sh\n   df -h /var\n   ```" + `

| Unit | State |
|---|---|
| shop.service | failed |

See [the manual](http://127.0.0.1:1/manual) ![chart](http://127.0.0.1:1/chart.png)`

// $SCREENSHOTS names a folder for pictures of the page.
func TestChatInABrowser(t *testing.T) {
	t.Parallel()
	hosted, local := llmtest.Start(t, config.Anthropic), llmtest.Start(t, config.Compatible)
	r := start(t, "[hosts.web1]", "-- /var/log/shop.log --\nwrite failed: No space left on device\nbad order from "+forgedInChat+"\n")
	b := browser.As(t, r.Person("alice", "viewer"))
	look := func(name string) {
		t.Helper()
		if b.Eval(`document.querySelector("#forged, main img, .words a") || document.title == "forged"`) != "false" {
			t.Errorf("%s took text for HTML", name)
		}
		b.Look("chat-" + name)
	}
	ask := func(question string) {
		t.Helper()
		b.See("#send", "")
		b.Fill("#ask", "question", question+"\r")
	}
	b.Go("/chat")
	b.See("h2", "Chat is off")
	look("off")
	if err := r.Configure("chat.steps = 3\n[hosts.web1]" + hosted.Config("hosted") + local.Config("local")); err != nil {
		t.Fatal(err)
	}
	b.Go("/console")
	b.Click(".tabs a", "Chat")
	b.See("#welcome", "Ask about your hosts")
	look("new")

	// The words show while the provider still holds its stream open.
	final := held(explanation)
	hosted.Then(llmtest.Use("process_list", "limit", "4"), llmtest.Use("log_search", "path", "/var/log/shop.log"), final)
	ask("Why does the shop fail? <b>Now</b>")
	b.See("#entries .answer", forgedInChat)
	b.See("#draft", "chart.png")
	b.Until(`document.querySelector("[name=question]").value == ""`)
	look("streaming")
	close(final.Wait)
	b.See("#entries .words", forgedInChat)
	b.See("#entries .words li", "/var/*/cache*.")
	b.See("#entries .words p", "[the manual](http://127.0.0.1:1/manual)")
	b.See("#conversations [aria-current]", "<b>Now</b>")
	first := b.Eval("location.pathname")
	look("answered")

	// Stop works on a turn that this page streams, and Escape on one that it has come back to.
	b.Click("a", "New conversation")
	b.See("#welcome", "")
	b.Eval(`document.querySelector("[name=model]").value = "local"`)
	local.Then(held("Let me think about"), held("Still thinking"))
	ask("Is anything else wrong?")
	b.See("#draft", "think about")
	b.Click("#stop", "")
	b.See("#entries .end", "stopped this turn")
	b.See("#entries .words", "Let me think about")
	b.See("#send", "")
	b.Click("#entries button", "Go on")
	b.See("#draft", "Still thinking")
	b.Go(b.Eval("location.pathname"))
	b.See("#stop", "")
	b.Keys("\x1b")
	b.See("#entries .words", "Still thinking")

	use := llmtest.Use("host_list")
	local.Then(use, use, use, llmtest.Step{Status: http.StatusTooManyRequests, Text: "Slow <i>down</i>", Header: http.Header{"Retry-After": {"20"}}})
	ask("Look at every host")
	b.See("#entries .end", "limit of 3 steps")
	b.See("#send", "")
	b.Click("#entries button", "Go on")
	b.See("#entries .alert", "Slow <i>down</i>")
	b.See("#send", "")
	look("faults")
	kinds := `[...document.querySelector("#entries").children].map(e => e.className).join(" ")`
	if got, want := b.Eval(kinds), strings.Repeat("question words end ", 2)+"question answer answer answer end question end"; got != want {
		t.Errorf("the page has %q, not %q", got, want)
	}

	b.Click("#conversations a", "Why does the shop")
	b.See("#entries .answer", forgedInChat)
	b.See("#entries .words td", "shop.service")
	look("reopened")
	b.Eval("window.confirm = () => true")
	b.Click("#subject button", "Delete")
	b.See("#notice", "deleted")
	if list := b.See("#conversations", "anything else"); strings.Contains(list, "shop") {
		t.Errorf("still listed: %s", list)
	}
	b.Go(first)
	b.See(".alert", "no such conversation")
}
