package report

import (
	_ "embed"
	"fmt"
	"html"
	"math"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/measure"
)

//go:embed report.css
var style string

// HTML is one page that has no script and loads nothing.
func (r Report) HTML() string {
	var p htmlPage
	p.put(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Report on %s</title>
`, r.Host)
	p.WriteString("<style>\n" + style + "</style>\n")
	p.put("<main>\n<h1>Report on %s</h1>\n", r.Host)
	r.write(&p)
	p.put("<footer>%s</footer>\n</main>\n", r.credit())
	return p.String()
}

type htmlPage struct{ strings.Builder }

// put is the one way in for text, all of which it escapes.
func (p *htmlPage) put(markup string, texts ...string) {
	for _, text := range texts {
		before, after, _ := strings.Cut(markup, "%s")
		p.WriteString(before + html.EscapeString(text))
		markup = after
	}
	p.WriteString(markup)
}

func (p *htmlPage) heading(text string)   { p.put("<h2>%s</h2>\n", text) }
func (p *htmlPage) paragraph(text string) { p.put("<p>%s</p>\n", text) }
func (p *htmlPage) block(text string)     { p.put("<pre>%s</pre>\n", text) }

func (p *htmlPage) finding(f diagnose.Finding, lines [][2]string) {
	p.put(`<section class="%s"><h3><b>%s</b> %s <small>%s</small></h3><dl>`, string(f.Severity), string(f.Severity), f.Title, f.ID)
	for _, line := range lines {
		if line[0] == "next" {
			p.put("<dt>%s<dd><code>%s</code>\n", line[:]...)
		} else {
			p.put("<dt>%s<dd>%s\n", line[:]...)
		}
	}
	p.put("</dl></section>\n")
}

func (p *htmlPage) table(header []string, rows [][]string) {
	p.put("<table><tr>"+strings.Repeat("<th>%s", len(header))+"\n", header...)
	for _, row := range rows {
		p.put("<tr>"+strings.Repeat("<td>%s", len(row))+"\n", row...)
	}
	p.put("</table>\n")
}

func (p *htmlPage) meters(disks []disk) {
	const shown = 8
	p.put(`<div class="meters">`)
	for _, d := range disks[:min(len(disks), shown)] {
		if d.Full != nil && d.Size != nil {
			p.put(`<code>%s</code><meter max="100" low="80" high="90" optimum="0" value="%s"></meter><span>%s of %s</span>`+"\n",
				d.Mount, fmt.Sprint(float64(*d.Full)), d.Full.String(), d.Size.String())
		}
	}
	p.put("</div>\n")
}

func (p *htmlPage) charts(h history, asText string) {
	if len(h.Series) == 0 {
		p.block(asText)
		return
	}
	const layout = "Jan 2 15:04"
	p.put(`<div class="charts">`)
	for _, s := range h.Series {
		end := h.Start.Add(time.Duration(float64(h.Step) * float64(len(s.Values)) * float64(time.Second)))
		p.put(`<figure><figcaption><b>%s</b> usually %s; peak %s at %s</figcaption>
<svg viewBox="0 0 %s 100" preserveAspectRatio="none" role="img" aria-label="%s"><path d="%s"/></svg>
<small><span>%s</span><span>%s</span></small></figure>
`, s.Name, measure.Quantity(s.Usual, s.Unit), measure.Quantity(s.Peak, s.Unit), s.PeakAt.Format(layout),
			fmt.Sprint(max(len(s.Values), 1)), s.Name, bars(s), h.Start.Format(layout), end.Format(layout))
	}
	p.put("</div>\n<details><summary>Peaks, and the figures as text</summary>")
	p.block(asText)
	p.put("</details>\n")
}

// bars draws each step up to its highest sample. A step with no sample stays empty, unlike one at zero.
func bars(s series) string {
	top := math.Max(s.Peak, math.SmallestNonzeroFloat64)
	if s.Unit == measure.PercentUnit {
		top = math.Max(top, 100)
	}
	var path strings.Builder
	for i, value := range s.Values {
		if value != nil {
			fmt.Fprintf(&path, "M%d.05 100h.9v-%.1fh-.9z", i, math.Max(*value/top*100, 1.5))
		}
	}
	return path.String()
}
