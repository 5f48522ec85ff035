package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportsRunOneWay keeps every way to a machine behind the engine.
func TestImportsRunOneWay(t *testing.T) {
	const internal = "github.com/auscult/auscult/internal/"
	system := []string{"os", "os/exec", "os/user", "net", "net/http", "syscall", "golang.org/x/sys/unix", "io/ioutil"}
	reach := []string{internal + "child", internal + "ssh", internal + "harden"}
	above := func(packages ...string) []string {
		for i := range packages {
			packages[i] = internal + packages[i]
		}
		return append(packages, internal+"engine", internal+"door/cli", internal+"door/mcp")
	}
	pure := slices.Concat(system, reach, above("policy", "config", "audit"))
	forbidden := map[string][]string{
		"tools": pure, "collect": pure, "diagnose": append(above("collect"), pure...), "linux": pure, "logs": pure,
		"command": pure, "netprobe": pure, "tool": pure, "render": pure, "redact": pure, "policy": slices.Concat(system, above("audit")),
		"host": above("policy", "tool"), "audit": above("policy", "tools"), "config": above("policy"),
		"docket": slices.Concat(system, reach, above("audit")),
		"engine": {internal + "tools", internal + "collect", internal + "door/cli", internal + "door/mcp"},
	}
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(out)) {
		imports := strings.Fields(line)
		name, ours := strings.CutPrefix(imports[0], internal)
		if !ours {
			continue
		}
		checked++
		top, _, _ := strings.Cut(name, "/")
		for _, imported := range imports[1:] {
			if slices.Contains(forbidden[top], imported) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	if checked < len(forbidden) {
		t.Errorf("only %d packages were checked", checked)
	}
}

// TestServerLibrariesStayOut keeps what only the server needs off production hosts.
func TestServerLibrariesStayOut(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, library := range []string{"github.com/jackc/", "github.com/coreos/go-oidc", "github.com/go-jose/", "internal/llm", "github.com/yuin/", "github.com/prometheus/"} {
		if strings.Contains(string(out), library) {
			t.Errorf("auscult links %s", library)
		}
	}
}
