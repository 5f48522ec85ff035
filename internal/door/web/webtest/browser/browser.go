// Package browser drives headless Chromium for the console's tests. It can reach only loopback, and a script's
// error or a breach of the content policy fails the test.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/auscult/auscult/internal/door/web/webtest"
)

const patience = time.Minute

// Browser is one window.
type Browser struct {
	// URL is the server's.
	URL string
	ctx context.Context
	t   testing.TB
}

// Open starts Chromium, until the test ends. Without one it skips the test, except in CI.
func Open(t testing.TB, serverURL string) *Browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs chromium on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.StartTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("lang", "en-GB"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for flag := range strings.FieldsSeq("disable-quic disable-background-networking disable-component-update disable-sync no-proxy-server hide-scrollbars") {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocated, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeWindow := chromedp.NewContext(allocated, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("a script failed: %v", &chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails})
		case *log.EventEntryAdded:
			if e.Entry.Source == log.EntrySourceSecurity {
				t.Errorf("the browser objects: %s", e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if u, err := url.Parse(e.Request.URL); err != nil || u.Hostname() != "127.0.0.1" && u.Scheme != "data" {
				t.Errorf("the page asked for %s", e.Request.URL)
			}
		}
	}))
	t.Cleanup(func() { closeWindow(); stop() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return &Browser{serverURL, ctx, t}
}

// As opens a browser with a visitor's session.
func As(t testing.TB, v *webtest.Visitor) *Browser {
	t.Helper()
	b := Open(t, v.URL)
	u, _ := url.Parse(v.URL) // the visitor has used it
	for _, c := range v.Client.Jar.Cookies(u) {
		if _, err := chromedp.Call(b.ctx, network.SetCookie, network.SetCookieParams{Name: c.Name, Value: c.Value, URL: v.URL}); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
	return value
}

// Go opens a path of the server.
func (b *Browser) Go(path string) {
	b.t.Helper()
	run(b, path, chromedp.Navigate(b.URL+path))
}

// Eval gives the value of a JavaScript expression, as a string.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	return run(b, expression, chromedp.Evaluate[string]("String("+expression+")"))
}

// Until waits for an expression to be true, across changes of page.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(40 * time.Millisecond) {
		if ok, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("document.readyState == 'complete' && Boolean("+expression+")")); ok {
			return
		}
	}
	b.t.Fatalf("never true: %s\nat %s:\n%s", expression, b.Eval("location"), b.Eval("document.body.innerText"))
}

func quote(s string) string {
	text, _ := json.Marshal(s) // a string always encodes
	return string(text)
}

// See waits for a visible element that has the text, which may be empty, and gives all of its text.
func (b *Browser) See(selector, text string) string {
	b.t.Helper()
	found := fmt.Sprintf("[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.innerText.includes(%s))", quote(selector), quote(text))
	b.Until("window.seen = " + found)
	return b.Eval("window.seen?.innerText")
}

// Click waits for such an element, and clicks it with the mouse. After a link, it waits for the next page.
func (b *Browser) Click(selector, text string) {
	b.t.Helper()
	b.See(selector, text)
	at := run(b, selector, chromedp.Evaluate[[2]float64](`seen.scrollIntoView({block: "center"}), (r => [r.x + r.width/2, r.y + r.height/2])(seen.getClientRects()[0])`))
	isLink := b.Eval(`window.leaving = seen.matches("a[href]")`) == "true"
	if run(b, selector, chromedp.MouseClickXY(at[0], at[1])); isLink {
		b.Until("!window.leaving")
	}
}

// Fill types into the fields of a form: names and values in turn. A value that ends in "\r" presses Enter.
func (b *Browser) Fill(form string, fields ...string) {
	b.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		b.See(fmt.Sprintf("%s [name=%q]", form, fields[i]), "")
		b.Eval(`seen.focus(), seen.value = ""`)
		b.Keys(fields[i+1])
	}
}

// Keys types wherever the focus is.
func (b *Browser) Keys(keys string) {
	b.t.Helper()
	run(b, "typing", chromedp.KeyEvent(keys))
}

// Settle waits until nothing on the page is loading.
func (b *Browser) Settle() {
	b.t.Helper()
	b.Until(`![...document.querySelectorAll("[aria-busy=true], .spinner")].some(e => e.checkVisibility())`)
}

// Look checks that the page fits a phone, a tablet and a desktop. If $SCREENSHOTS names a folder, it saves each there, light and dark.
func (b *Browser) Look(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name          string
		width, height int64
	}{{"phone", 390, 844}, {"tablet", 940, 800}, {"desktop", 1280, 800}} {
		run(b, name, chromedp.EmulateViewport(screen.width, screen.height))
		if b.Eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			b.t.Errorf("%s is wider than a %s", name, screen.name)
		}
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			b.save(filepath.Join(folder, name+"-"+screen.name))
		}
	}
}

func (b *Browser) save(stem string) {
	b.t.Helper()
	b.Eval("scrollTo(0, 0)")
	for _, theme := range []string{"dark", "light"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		if err == nil {
			err = os.WriteFile(stem+"-"+theme+".png", run(b, stem, chromedp.FullScreenshot(100)), 0o600)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
