package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var writeNotices = flag.Bool("write-notices", false, "rewrite "+noticesFile)

const (
	noticesFile  = "../THIRD-PARTY-NOTICES.txt"
	noticesIntro = `Auscult's programs, auscult and auscult-server, contain the following work of others.
Each release's SBOM gives the versions. "make docs" generates this file.
`
)

var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|copyright|notice|patents)([-_][\w-]+)?(\.md|\.txt)?$`)

// TestNotices fails when a module is newly linked, or changes its terms.
func TestNotices(t *testing.T) {
	texts := linkedNotices(t)
	// Distributions move the toolchain's own copies of these files, and the Go project's modules have the same ones.
	for _, name := range []string{"LICENSE", "PATENTS"} {
		texts["The Go runtime and standard library: "+name] = texts["golang.org/x/sys: "+name]
	}
	texts["Shapes of vendors' tokens, from the rules of gitleaks (github.com/gitleaks/gitleaks): LICENSE"] = readText(t, "testdata/gitleaks.txt")

	works := map[string][]string{}
	var distinct []string
	for _, work := range slices.Sorted(maps.Keys(texts)) {
		text := texts[work]
		if text == "" {
			t.Fatalf("%s is empty", work)
		}
		if works[text] == nil {
			distinct = append(distinct, text)
		}
		works[text] = append(works[text], work)
	}
	var b strings.Builder
	b.WriteString(noticesIntro)
	for _, text := range distinct {
		fmt.Fprintf(&b, "\n%s\n%s\n%[1]s\n\n%[3]s\n", strings.Repeat("=", 80), strings.Join(works[text], "\n"), text)
	}
	if *writeNotices {
		if err := os.WriteFile(noticesFile, []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if readText(t, noticesFile)+"\n" != b.String() {
		t.Errorf("%s is out of date; run make docs, and read the terms that are new", noticesFile)
	}
}

// linkedNotices gives the legal files at and above each package that is linked on any system, as "DIRECTORY: FILE".
func linkedNotices(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			list := exec.CommandContext(t.Context(), "go", "list", "-buildvcs=false", "-deps",
				"-f", "{{if and .Module (not .Module.Main)}}{{.Module.Path}}\t{{.ImportPath}}\t{{.Dir}}{{end}}", "../cmd/...")
			list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"), t.Output()
			out, err := list.Output()
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(string(out)) {
				fields := strings.Split(strings.TrimSpace(line), "\t")
				module, pkg, dir := fields[0], fields[1], fields[2]
				for ; pkg != module; pkg, dir = path.Dir(pkg), filepath.Dir(dir) {
					addNotices(t, texts, pkg, dir)
				}
				if !addNotices(t, texts, module, dir) {
					t.Fatalf("%s has no licence", module)
				}
			}
		}
	}
	return texts
}

func addNotices(t *testing.T, texts map[string]string, pkg, dir string) (found bool) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		if !e.IsDir() && legalFile.MatchString(e.Name()) {
			texts[pkg+": "+e.Name()], found = readText(t, filepath.Join(dir, e.Name())), true
		}
	}
	return found
}

func readText(t *testing.T, file string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Trim(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
}
