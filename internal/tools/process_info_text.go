package tools

import (
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// Lay implements tool.Layout.
func (v *processView) Lay(p tool.Printer) {
	p.Headline(phrase(" in ", fmt.Sprintf("%s (pid %d) is %s", v.Name, v.PID, v.State), v.WaitChannel))
	p.Line("command", v.Command)
	lineIf(p, "program", phrase(", ", v.Program, labelled("from the package", v.Package), labelled("working in", v.Directory)))
	p.Line("user", v.User)
	p.Line("started", phrase(" ", clockOf(v.Started), "by "+v.Origin, labelled("as pid", nonZero(v.InnerPID))))
	var ancestors []string
	for _, a := range v.Ancestors {
		ancestors = append(ancestors, fmt.Sprintf("%s (%s)", a.Name, phrase(", ", nonZero(a.PID), a.User)))
	}
	lineIf(p, "parents", strings.Join(ancestors, " < "))
	if len(v.Children) > 0 {
		p.Line("children", wordStates(v.Children, "process", "processes"))
	}
	lineIf(p, "traced by", nonZero(v.Tracer))
	p.Line("cpu", phrase(", ", v.CPUTime.String()+" used so far", wordStates(v.Threads, "thread", "threads"), labelled("nice", nonZero(v.Nice))))
	m := v.Memory
	p.Line("memory", fmt.Sprintf("%s resident (%s anonymous, peak %s), %s swapped; virtual %s",
		m.Resident, m.Anonymous, m.Peak, m.Swap, against(&m.Virtual, m.VirtualLimit)))
	if v.Read != nil && v.Written != nil {
		p.Line("disk", fmt.Sprintf("%s read, %s written so far", *v.Read, *v.Written))
	}
	if v.UserTasks != nil {
		p.Line("user tasks", against(nil, v.UserTasks))
	}
	group := v.Usage
	usageView{Files: group.Files}.lay(p)
	if len(v.Descriptors) > 0 {
		p.Line("holds", wordStates(v.Descriptors, "descriptor", "descriptors"))
	}
	lineIf(p, "deleted", labelled("but still mapped:", few(v.DeletedMaps)))
	if group.Files = nil; group.Memory != nil || group.CPU != nil || group.Tasks != nil || len(group.Above) > 0 {
		p.Section(tool.Plain, "cgroup", v.Cgroup+", all its processes together", "")
		group.lay(p)
	}
	layTable(p, "locks", shownOf(len(v.Locks), v.LockCount, "lock", "locks"), v.Locks)
	layTable(p, "sockets", cutTo(len(v.Sockets))+wordStates(v.SocketStates, "network or listening socket", "network or listening sockets"), v.Sockets)
	layTable(p, "files", cutTo(len(v.Files))+"those open: deleted first, then by count", v.Files)
}

func cutTo(shown int) string {
	if shown < heldShown {
		return ""
	}
	return "at most " + measure.Count(shown, "row", "rows") + " of "
}
