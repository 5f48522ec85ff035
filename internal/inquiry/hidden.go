package inquiry

import (
	"regexp"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/tool"
)

// hideMounts takes the mount points that the operator denies out of the findings. The rules need the real
// names, and a denied disk that is full must still be reported.
func (q *inquiry) hideMounts(findings []diagnose.Finding) {
	mounts, _ := q.facts.Mounts()
	var denied []string
	for _, m := range mounts {
		if q.host.UnlessDenied(m.Path) != m.Path {
			denied = append(denied, regexp.QuoteMeta(m.Path))
		}
	}
	if denied == nil {
		return
	}
	named := regexp.MustCompile(`(?:` + strings.Join(denied, "|") + `)(?:/[^\s"',;:)]*)?([\s"',;:)]|$)`)
	hide := func(text string) string { return named.ReplaceAllString(text, host.Hidden+"$1") }
	for i := range findings {
		n := &findings[i]
		n.Title, n.Culprit, n.Remedy = hide(n.Title), hide(n.Culprit), hide(n.Remedy)
		for j, e := range n.Evidence {
			n.Evidence[j].Text, n.Evidence[j].Source = hide(e.Text), hide(e.Source)
		}
		for j, effect := range n.Effects {
			n.Effects[j] = hide(effect)
		}
		n.Next = slices.DeleteFunc(n.Next, func(next tool.Next) bool { return named.MatchString(next.Args["path"]) })
	}
}
