package main

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func TestHelpStaysText(t *testing.T) {
	run := func(*cobra.Command, []string) {}
	root := &cobra.Command{Use: "auscult"}
	cmd := &cobra.Command{Use: "file-read", Short: "Read.", Long: ".env is denied.\n\n'*.sql' too.", Example: `  auscult file-read --regex '\d' ~/x`, Run: run}
	root.AddCommand(cmd, &cobra.Command{Use: "secret", Hidden: true, Run: run})
	root.PersistentFlags().String("config", "", "Configuration `FILE`.")
	cmd.Flags().Int("limit", 20, "At most `N` rows.")
	date := time.Date(2026, 1, 2, 23, 0, 0, 0, time.FixedZone("", -3*3600))
	page := manPage(cmd, date)
	for _, want := range []string{
		".TH AUSCULT-FILE-READ 1 2026-01-03 ",
		"\n\\&.env is denied.\n.sp\n\\(aq*.sql\\(aq too.\n",
		`\-\-regex \(aq\ed\(aq \(ti/x`,
		".SH OPTIONS\n.TP\n\\fB\\-\\-limit\\fR \\fIN\\fR\nAt most N rows. Default 20.\n",
		".SH INHERITED OPTIONS\n.TP\n\\fB\\-\\-config\\fR \\fIFILE\\fR\n",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("want %q in:\n%s", want, page)
		}
	}
	if page := manPage(root, date); !strings.Contains(page, `.BR auscult\-file\-read (1)`) || strings.Contains(page, "secret") {
		t.Errorf("want just the commands that help shows:\n%s", page)
	}
}
