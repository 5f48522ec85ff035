//go:build lab

package lab_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/door/servercli"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// TestManualNamesWhatExists holds each command, in a block or in a sentence, against the programs' own help,
// the Makefile and the source.
func TestManualNamesWhatExists(t *testing.T) {
	t.Parallel()
	for _, p := range readManual(t) {
		for _, line := range slices.Concat(p.commands, p.spans) {
			if err := checkWords(t.Context(), line); err != nil {
				t.Errorf("%s: %s: %v", p.name, line, err)
			}
		}
	}
	for _, wrong := range []string{
		"auscult diagnoze", "auscult diagnose --hots web1", "auscult hosts ad web1", "true | sudo -u auscult auscult-server token create --nmae x",
		"go run ./cmd/auscult demo --quick", "make tset", "go run ./bench -flet 3", "go test ./internal/none", "X=1 go test -run TestNone ./test/lab",
	} {
		if checkWords(t.Context(), wrong) == nil {
			t.Errorf("%s passes", wrong)
		}
	}
}

func checkWords(ctx context.Context, line string) error {
	line = regexp.MustCompile(`'[^']*'|"[^"]*"`).ReplaceAllString(line, "QUOTED")
	line, _, _ = strings.Cut(asInstalled(line), " # ")
	prefix := regexp.MustCompile(`^\s*(\w+=\S* |sudo (-u \S+ )?)*`)
	for _, part := range regexp.MustCompile(`[|;&>]`).Split(line, -1) {
		words := strings.Fields(prefix.ReplaceAllString(part, ""))
		if len(words) < 2 {
			continue
		}
		var err error
		switch words[0] {
		case "auscult", "auscult-server":
			err = checkOwnCommand(ctx, words)
		case "make":
			err = sourceHolds(`(?m)^([\w-]+ )*`+regexp.QuoteMeta(words[1])+`( [\w-]+)*:`, "Makefile", "release/*.mk")
		case "go":
			err = checkGoCommand(words)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func asInstalled(line string) string { return strings.ReplaceAll(line, "go run ./cmd/", "") }

func checkOwnCommand(ctx context.Context, words []string) error {
	helpOf := func(path []string) string {
		var out strings.Builder
		program, args := cli.Program{Version: "1", Tools: tools.All(), Stdout: &out, Stderr: &out}, append(slices.Clone(path[1:]), "--help")
		if path[0] == "auscult" {
			program.Run(ctx, args)
		} else {
			servercli.Run(ctx, program, args)
		}
		_, usage, _ := strings.Cut(out.String(), "Usage:")
		return usage
	}
	help := helpOf(words[:1])
	for i := 1; i < len(words) && strings.Contains(help, "[command]") && regexp.MustCompile(`^[a-z]`).MatchString(words[i]); i++ {
		path := strings.Join(words[:i+1], " ")
		if help = helpOf(words[:i+1]); !strings.HasPrefix(help, "\n  "+path+" ") {
			return fmt.Errorf("no command %s", path)
		}
	}
	for _, word := range words {
		flag, _, _ := strings.Cut(word, "=")
		if strings.HasPrefix(flag, "--") && !regexp.MustCompile(`(?m)^ +(-\w, )?`+regexp.QuoteMeta(flag)+` `).MatchString(help) {
			return fmt.Errorf("no flag %s", flag)
		}
	}
	return nil
}

func checkGoCommand(words []string) error {
	i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "./") })
	if i < 0 {
		return nil
	}
	dir := strings.TrimSuffix(words[i], "/...")
	_, err := os.Stat(filepath.Join(lab.ModuleDir(), dir))
	for j := 2; j < len(words) && err == nil; j++ {
		switch flag, isFlag := strings.CutPrefix(words[j], "-"); {
		case words[1] == "run" && isFlag && j > i:
			err = sourceHolds(`flag\.\w+\(.*"`+regexp.QuoteMeta(flag)+`"`, dir+"/*.go")
		case words[1] == "test" && words[j-1] == "-run" && words[j] != "QUOTED":
			err = sourceHolds(`func \w*`+words[j], dir+"/*_test.go")
		}
	}
	return err
}

func sourceHolds(pattern string, globs ...string) error {
	wanted := regexp.MustCompile(pattern)
	for _, glob := range globs {
		files, _ := filepath.Glob(filepath.Join(lab.ModuleDir(), glob))
		for _, file := range files {
			if source, _ := os.ReadFile(file); wanted.Match(source) {
				return nil
			}
		}
	}
	return fmt.Errorf("nothing in %s matches %s", globs, pattern)
}
