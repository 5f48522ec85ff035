package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/report"
	"github.com/auscult/auscult/internal/tool"
)

func (a *app) reportCommand() *cobra.Command {
	var output, format string
	var focus []tool.Field
	cmd := &cobra.Command{
		Use: "report", GroupID: otherGroup, Short: "Write one redacted HTML or Markdown file about a host, for a ticket.",
		Long: "Write one redacted HTML or Markdown file about a host, for a ticket: findings, key figures, charts and the timeline.",
		Example: examples("report", []string{
			"--host web1 --output web1.html", "--host web1 --since 02:30 --until 03:30 --output incident.md", "--format markdown # to standard output",
		}),
		Args: noOperand,
		RunE: a.administer(func(ctx context.Context, s *desk, hosts []string) error {
			write, known := map[string]func(report.Report) string{
				"html": report.Report.HTML, "htm": report.Report.HTML, "markdown": report.Report.Markdown, "md": report.Report.Markdown,
			}[strings.ToLower(cmp.Or(format, strings.TrimPrefix(filepath.Ext(output), "."), "html"))]
			if !known {
				return exit{exitUsage, errors.New("give --format html or --format markdown")}
			}
			r, err := s.gather(ctx, hosts, focus)
			if err != nil {
				return err
			}
			if output == "" || output == "-" {
				_, err = io.WriteString(s.Stdout, write(r))
				return err
			}
			return os.WriteFile(output, []byte(write(r)), 0o600)
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "Write to `FILE`, not standard output.")
	cmd.Flags().StringVar(&format, "format", "", "`FORMAT`: html or markdown. Default: by the file's ending, else html.")
	for _, t := range a.Tools {
		if t.Name == "diagnose" {
			for _, arg := range t.Args {
				cmd.Flags().Var(argFlag{arg, &focus}, render.Dashed(arg.Name), arg.Help)
			}
		}
	}
	return cmd
}

// gather asks the tools. The diagnosis goes first and alone, so that it does not find the others' work.
func (s *desk) gather(ctx context.Context, hosts []string, focus []tool.Field) (report.Report, error) {
	name := strings.Join(hosts, ",")
	if len(hosts) > 0 {
		name = cmp.Or(name, ",")
	}
	targets, err := s.engine.Policy().Hosts(name)
	if err != nil || len(targets) != 1 {
		return report.Report{}, exit{exitUsage, cmp.Or(err, errors.New("a report is about one host"))}
	}
	ask := func(toolName string, args ...tool.Field) engine.Reply {
		return s.engine.Call(ctx, engine.Request{
			Caller: engine.Caller{Door: "cli"}, Tool: toolName, Style: render.Style{Person: true},
			Args: append(slices.Clip(args), tool.Field{Name: tool.HostArg, Value: targets[0].Name}),
		})
	}
	diagnosis := ask("diagnose", focus...)
	if !diagnosis.Answered() {
		_, _ = io.WriteString(s.Stderr, diagnosis.Text())
		return report.Report{}, verdict(diagnosis, "")
	}
	r := report.Report{Host: targets[0].Name, Version: s.Version, Made: time.Now(), Diagnosis: diagnosis.Results[0]}
	r.Processes = ask("process_list", tool.Field{Name: "limit", Value: "10"}).Results[0]
	window := slices.DeleteFunc(slices.Clone(focus), func(f tool.Field) bool { return f.Name != "since" && f.Name != "until" })
	var wg sync.WaitGroup
	wg.Go(func() { r.System = ask("system_info").Results[0] })
	wg.Go(func() { r.Disks = ask("disk_usage").Results[0] })
	wg.Go(func() { r.History = ask("metric_history", window...).Results[0] })
	r.Timeline = ask("timeline", append(slices.Clip(window), tool.Field{Name: "limit", Value: "100"})...).Results[0]
	wg.Wait()
	return r, ctx.Err()
}
