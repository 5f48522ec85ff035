package tools

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/render"
)

var writeReference = flag.Bool("write-reference", false, "rewrite docs/tools.md")

const referenceIntro = `# Tools

<!-- Generated from the declarations in internal/tools by "make docs". -->

Each tool is an MCP tool and a subcommand: ` + "`log_search`" + ` is ` + "`auscult log-search`" + `, and its arguments are flags.
Tools that look at a host also take ` + "`host`" + `: a name, an ` + "`@group`" + `, or several joined by commas.
[Results](results.md) describes the answers.
`

// TestReference is also the snapshot of every schema: a change to one shows in the page's diff.
func TestReference(t *testing.T) {
	var b strings.Builder
	b.WriteString(referenceIntro)
	rows := config.Limits{}.WithDefaults(config.Standard).Rows
	for _, tool := range All() {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n", tool.Name, strings.TrimSpace(tool.Summary+" "+tool.Details))
		if tool.Toolset != "" {
			fmt.Fprintf(&b, "\nIn the `%s` toolset, which is off by default.\n", tool.Toolset)
		}
		if len(tool.Args) > 0 {
			b.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n")
		}
		for _, a := range tool.Args {
			kind := string(a.Type)
			if a.Enum != nil {
				kind = "`" + strings.Join(a.Enum, "`, `") + "`"
			}
			if a.Required {
				kind += ", required"
			}
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", a.Name, kind, strings.ReplaceAll(a.Within(rows).Description(), "|", `\|`))
		}
		if len(tool.Examples) > 0 {
			b.WriteString("\n```sh\n")
			for _, example := range tool.Examples {
				fmt.Fprintln(&b, strings.TrimSpace("auscult "+render.Dashed(tool.Name)+" "+strings.TrimSpace(example)))
			}
			b.WriteString("```\n")
		}
	}
	const page = "../../docs/tools.md"
	if *writeReference {
		if err := os.WriteFile(page, []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(page); string(got) != b.String() {
		t.Errorf("docs/tools.md is out of date; run make docs:\n%s", cmp.Diff(string(got), b.String()))
	}
}
