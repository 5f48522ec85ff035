package web_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/door/web/webtest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
)

// FuzzForms leaves out the routes that reach other machines, or change who may do what.
func FuzzForms(f *testing.F) {
	const markup = `"><x-planted>`
	routes := [][3]string{
		{"GET", "/", "q=w*&state=all&sort=name"}, {"GET", "/console", "tool=log_search&host=web1&arg.match=" + markup}, {"GET", "/console/hosts", "host=@w"},
		{"GET", "/history", "since=2h&until=2027-01-02&user=ada&tool=file_read&outcome=denied&before=9&limit=5&text=" + markup},
		{"GET", "/history/rows", "after=1&q=a"}, {"GET", "/approvals", "state=pending&before=1"}, {"GET", "/signin", "next=/history?a"},
		{"GET", "/hosts/web1", "since=7d"}, {"POST", "/hosts/web1/patterns", "since=1h"}, {"POST", "/history/export", "since=1s&kind=csv"},
		{"POST", "/call", "tool=file_read&host=web1&arg.path=/var/log/a.log&arg.limit=5"}, {"POST", "/call", "tool=log_summary&host=web1&arg.path=/var/log/a.log"},
		{"POST", "/welcome/form", "token=" + markup},
	}
	for i, route := range routes {
		f.Add(uint8(i), route[2])
	}
	machine := hosttest.New("-- /var/log/a.log --\n" + markup)
	r := webtest.Start(f, "limits.calls_per_minute = 60000\n[hosts.web1]", server.Options{Connect: func(*policy.Target) (host.System, error) { return machine, nil }})
	ada := r.Person("ada", "admin")
	f.Fuzz(func(t *testing.T, n uint8, form string) {
		route := routes[int(n)%len(routes)]
		fields, _ := url.ParseQuery(form) // what can be read of it
		req, err := http.NewRequestWithContext(t.Context(), route[0], ada.URL+route[1]+"?"+fields.Encode(), nil)
		if route[0] == http.MethodPost {
			req, err = http.NewRequestWithContext(t.Context(), route[0], ada.URL+route[1], strings.NewReader("csrf="+ada.CSRF+"&"+form))
		}
		if err != nil {
			t.Fatal(err)
		}
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		resp, err := ada.Client.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		injected := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") && strings.Contains(string(body), "<x-planted")
		to := strings.ReplaceAll(resp.Header.Get("Location"), `\`, "/")
		if err != nil || resp.StatusCode >= 500 || injected || to != "" && (to[0] != '/' || strings.HasPrefix(to, "//")) {
			t.Errorf("%s: %v, status %d, to %q:\n%s", route[1], err, resp.StatusCode, to, body)
		}
	})
}
