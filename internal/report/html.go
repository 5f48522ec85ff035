package report

import (
	_ "embed"
	"fmt"
	"html"
	"strings"

	"github.com/auscult/auscult/internal/chart"
	"github.com/auscult/auscult/internal/diagnose"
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

func (p *htmlPage) meters(gauges []chart.Gauge) {
	p.put(`<div class="meters">`)
	for _, g := range gauges {
		p.put(`<code>%s</code><meter max="100" low="80" high="90" optimum="0" value="%s"></meter><span>%s of %s</span>`+"\n",
			g.Name, fmt.Sprint(float64(g.Full)), g.Full.String(), g.Of)
	}
	p.put("</div>\n")
}

func (p *htmlPage) charts(series []chart.Series, asText string) {
	if len(series) == 0 {
		p.block(asText)
		return
	}
	p.put(`<div class="charts">`)
	for _, s := range series {
		p.put(`<figure><figcaption><b>%s</b> usually %s; peak %s at %s</figcaption>
<svg viewBox="0 0 %s 100" preserveAspectRatio="none" role="img" aria-label="%s"><path d="%s"/></svg>
<small><span>%s</span><span>%s</span></small></figure>
`, s.Name, s.Usual, s.Peak, s.PeakAt, fmt.Sprint(s.Steps), s.Name, s.Path, s.From, s.To)
	}
	p.put("</div>\n<details><summary>Peaks, and the figures as text</summary>")
	p.block(asText)
	p.put("</details>\n")
}
