package tools

import (
	"context"

	"github.com/auscult/auscult/internal/tool"
)

var serverStatus = tool.DefineService(tool.Spec{
	Name:    "server_status",
	Summary: "Show this server's version, profile and limits, and its call counts, outcomes and latency.",
	Risk:    tool.State,
}, func(_ context.Context, s tool.Service, _ struct{}) (tool.ServerStatus, error) { return s.Status(), nil })
