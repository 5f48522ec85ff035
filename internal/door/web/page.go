package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/measure"
)

//go:embed templates static
var files embed.FS

// assets maps each static file to a version that changes with its content.
type assets map[string]string

func (a assets) url(name string) string { return "/static/" + name + "?" + a[name] }

func (a assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if version, known := a[name]; known && r.URL.RawQuery == version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	// The system's own table of types may be wrong about these, and browsers are told not to guess.
	if kind := map[string]string{"js": "text/javascript", "css": "text/css"}[name[strings.LastIndexByte(name, '.')+1:]]; kind != "" {
		w.Header().Set("Content-Type", kind+"; charset=utf-8")
	}
	http.ServeFileFS(w, r, files, "static/"+name)
}

func (c *Console) load() error {
	static, err := fs.ReadDir(files, "static")
	if err != nil {
		return err
	}
	c.assets = assets{}
	for _, entry := range static {
		data, _ := files.ReadFile("static/" + entry.Name()) // it was just listed
		c.assets[entry.Name()] = derive("asset", string(data))[:10]
	}
	c.templates, err = template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"asset": c.assets.url, "link": link, "join": strings.Join, "lower": strings.ToLower, "has": slices.Contains[[]string], "count": measure.Count,
		"segment": url.PathEscape, "ago": ago, "clock": func(t time.Time) string { return measure.Clock(t.Local()) },
		"stamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"list":  func(items ...string) []string { return items }, "diffClass": diffClass,
	}).ParseFS(files, "templates/*.html")
	return err
}

// link adds names and values in turn to a path, leaving out those that are empty.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// ago is an age as app.js words it, which keeps it current.
func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return fmt.Sprintf("%d s ago", max(age/time.Second, 0))
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
}

func diffClass(line string) string {
	return map[string]string{"+": "added", "-": "removed", "@": "hunk"}[line[:min(len(line), 1)]]
}

// frame is what the layout needs.
type frame struct {
	Title, User, CSRF string
	Menu              []menuItem
	Now               time.Time
	Body              template.HTML
}

type menuItem struct {
	Name, Path string
	Current    bool
}

func (v *visit) menu() (items []menuItem) {
	_, section, _ := strings.Cut(v.r.URL.Path, "/")
	section, _, _ = strings.Cut(section, "/")
	add := func(shown bool, name, path string, also ...string) {
		if shown {
			items = append(items, menuItem{name, path, slices.Contains(append(also, path[1:]), section)})
		}
	}
	isMember := v.caller.User != "" && v.roles.Admit() == nil
	add(isMember, "Fleet", "/", "hosts")
	add(isMember, "Console", "/console", "chat")
	add(isMember, "Approvals", "/approvals")
	add(v.roles.May(config.ReadHistory), "History", "/history")
	add(v.roles.May(config.Administer), "Settings", "/settings")
	return items
}

// markup runs one template.
func (c *Console) markup(name string, data any) (template.HTML, error) {
	var b bytes.Buffer
	err := c.templates.ExecuteTemplate(&b, name, data)
	return template.HTML(b.String()), err
}

// page answers with a template inside the layout.
func (v *visit) page(name, title string, data any) error {
	return v.pageWith(http.StatusOK, name, title, data)
}

func (v *visit) pageWith(code int, name, title string, data any) (err error) {
	f := frame{Title: title, User: v.caller.User, Menu: v.menu(), Now: time.Now()}
	if f.User != "" {
		f.CSRF = v.csrf()
	}
	if f.Body, err = v.console.markup(name, data); err != nil {
		return err
	}
	return v.send(code, "layout", f)
}

// fragment answers with a template alone, which the script puts into the page.
func (v *visit) fragment(name string, data any) error { return v.send(http.StatusOK, name, data) }

func (v *visit) send(code int, name string, data any) error {
	var b bytes.Buffer
	if err := v.console.templates.ExecuteTemplate(&b, name, data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(code)
	_, _ = b.WriteTo(v.w) // a browser that has left needs no answer
	return nil
}
