package tools

import (
	"context"

	"github.com/auscult/auscult/internal/tool"
)

var hostList = tool.DefineService(tool.Spec{
	Name:    "host_list",
	Summary: "List the hosts that may be named, with their groups, profile and granted paths.",
	Risk:    tool.State,
	Rows:    100,
}, listHosts)

func listHosts(_ context.Context, s tool.Service, page tool.Page) (tool.Table[tool.HostEntry], error) {
	return tool.Paginate(s.Hosts(), page)
}
