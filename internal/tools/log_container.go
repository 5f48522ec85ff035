package tools

import (
	"context"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/measure"
)

func searchContainer(ctx context.Context, h host.Host, self host.Self, name host.ContainerName, q logs.Query) (found logs.Found, searched string, err error) {
	c, err := collect.FindContainer(ctx, h, name)
	if err != nil {
		return found, "", err
	}
	found, err = collect.ContainerEntries(h, c, q.Window, self.Now()).Search(ctx, q)
	return found, containerLogName(c), err
}

func summariseContainer(ctx context.Context, h host.Host, name host.ContainerName, q logs.SummaryQuery) (summary logs.Summary, searched string, err error) {
	c, err := collect.FindContainer(ctx, h, name)
	if err != nil {
		return summary, "", err
	}
	summary, read, err := collect.SummariseContainer(ctx, h, c, q)
	return summary, containerLogName(c) + " (" + measure.Count(read.Entries, "line", "lines") + ")", err
}

func containerLogName(c collect.Container) string {
	return "the log of " + c.Name + " in " + c.Runtime.Name()
}
