//go:build lab

package lab_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// manualPage is what can be checked of one Markdown file.
type manualPage struct {
	// name is its path in the module.
	name                  string
	links, anchors, spans []string
	// commands are the lines of its sh blocks, and those that are typed in its console blocks.
	commands []string
	// blocks are by language.
	blocks map[string][]string
}

func readManual(t *testing.T) (pages []manualPage) {
	t.Helper()
	root := lab.ModuleDir()
	top, _ := filepath.Glob(root + "/*.md")
	below, _ := filepath.Glob(root + "/docs/*.md")
	for _, file := range append(top, below...) {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, parseManualPage(strings.TrimPrefix(file, root+"/"), source))
	}
	if len(top) == 0 || len(below) == 0 {
		t.Fatal("no pages in", root)
	}
	return pages
}

func parseManualPage(name string, source []byte) manualPage {
	p := manualPage{name: name, blocks: map[string][]string{}}
	notInAnchor := regexp.MustCompile(`[^\pL\pN _-]`) // as GitHub makes them
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			title := strings.ToLower(string(n.Lines().Value(source)))
			p.anchors = append(p.anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-"))
		case *ast.CodeSpan:
			var span []byte
			for part := n.FirstChild(); part != nil; part = part.NextSibling() {
				if part, ok := part.(*ast.Text); ok {
					span = append(span, part.Value(source)...)
				}
			}
			p.spans = append(p.spans, strings.ReplaceAll(string(span), "\n", " "))
		case *ast.FencedCodeBlock:
			language, block := string(n.Language(source)), string(n.Lines().Value(source))
			p.blocks[language] = append(p.blocks[language], block)
			prompt, hasCommands := map[string]string{"sh": "", "console": "$ "}[language]
			for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", " ")) {
				if line, typed := strings.CutPrefix(strings.TrimSpace(line), prompt); hasCommands && typed && line != "" && line[0] != '#' {
					p.commands = append(p.commands, line)
				}
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestManualLinks(t *testing.T) {
	t.Parallel()
	pages, linked := readManual(t), map[string]bool{}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
			}
			linked[target] = linked[target] || p.name == "README.md"
			if _, err := os.Stat(filepath.Join(lab.ModuleDir(), target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, link)
			} else if anchor != "" && !slices.ContainsFunc(pages, func(p manualPage) bool { return p.name == target && slices.Contains(p.anchors, anchor) }) {
				t.Errorf("%s links to %s, which has no such heading", p.name, link)
			}
		}
	}
	for _, p := range pages {
		if path.Dir(p.name) == "docs" && !linked[p.name] {
			t.Errorf("the README does not link to %s", p.name)
		}
	}
}

func TestManualExamplesLoad(t *testing.T) {
	t.Parallel()
	// What an example may take for granted, if it names it.
	given := map[string]string{
		`"@web"`:     "[hosts.web9]\ngroups = ['web']",
		"[reviewer]": "[models.local]\nprovider = 'openai-compatible'\nmodel = 'm'\nurl = 'http://127.0.0.1:1'",
	}
	for _, p := range readManual(t) {
		for language, blocks := range p.blocks {
			for _, block := range blocks {
				switch language {
				case "toml":
					for sign, more := range given {
						if strings.Contains(block, sign) {
							block += more + "\n"
						}
					}
					c, err := config.Parse("/etc/auscult/config.toml", []byte(block))
					if err == nil {
						_, err = policy.New(c, policy.Flags{}, tools.All(), nil)
					}
					if err != nil {
						t.Errorf("%s: %v, in:\n%s", p.name, err, block)
					}
				case "json":
					if !json.Valid([]byte(block)) {
						t.Errorf("%s: not JSON:\n%s", p.name, block)
					}
				case "sh", "console", "go", "python", "yaml", "nginx":
				case "":
					if regexp.MustCompile(`(?m)^(\$|auscult(-server)?|sudo|make|go) `).MatchString(block) {
						t.Errorf("%s: mark this block as sh or console, so that it is run:\n%s", p.name, block)
					}
				default:
					t.Errorf("%s: nothing checks a block of %s; commands go in sh or console", p.name, language)
				}
			}
		}
	}
}

// TestManualAddsATool builds the example of CONTRIBUTING.md into the tools, and runs the unit tests that loop over them.
func TestManualAddsATool(t *testing.T) {
	lab.Full(t)
	pages := readManual(t)
	code := pages[slices.IndexFunc(pages, func(p manualPage) bool { return p.name == "CONTRIBUTING.md" })].blocks["go"]
	dir, scratch := lab.ModuleDir()+"/internal/tools/", t.TempDir()+"/"
	list, err := os.ReadFile(dir + "list.go")
	if err != nil || len(code) != 2 {
		t.Fatal("want a file and a line:", code, err)
	}
	const opening = "[]*tool.Tool{\n"
	files := map[string]string{"example.go": code[0], "list.go": strings.Replace(string(list), opening, opening+code[1], 1)}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": {dir + "example.go": scratch + "example.go", dir + "list.go": scratch + "list.go"}})
	files["overlay.json"] = string(overlay)
	for name, content := range files {
		if err := os.WriteFile(scratch+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("go", "test", "-overlay", scratch+"overlay.json", "-vet", "off", "-v", "-run", "Every", dir, dir+"../door/mcp")
	if out := lab.Finish(t, cmd); out.Exit != 0 || !strings.Contains(out.Stdout, "group_members") {
		t.Error(out)
	}
}
