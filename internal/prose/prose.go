// Package prose reads the layout of a model's Markdown: paragraphs, lists, tables, bold and code. It knows no links,
// images, entities or HTML, so those stay the text that they are, and a node has no attribute that a model chooses.
package prose

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/auscult/auscult/internal/render"
)

// Kind is what a node is.
type Kind string

// The kinds. Text and Block hold text, and the others hold nodes.
const (
	Text      Kind = "text"
	Block     Kind = "block"
	Code      Kind = "code"
	Paragraph Kind = "paragraph"
	Heading   Kind = "heading"
	Bold      Kind = "bold"
	Bullets   Kind = "bullets"
	Numbers   Kind = "numbers"
	Item      Kind = "item"
	Table     Kind = "table"
	Row       Kind = "row"
	Title     Kind = "title"
	Cell      Kind = "cell"
)

// Node is one piece of the layout.
type Node struct {
	Kind     Kind
	Text     string
	Children []Node
	// Start is the first of Numbers.
	Start int
}

// Visible keeps a text's lines, and shows the controls and the invisible and bidi characters in them.
func Visible(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = render.Escape(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}

// Parse gives the blocks of a text.
func Parse(s string) []Node {
	s = Visible(s)
	if tooBusy(s) {
		return []Node{{Kind: Paragraph, Children: []Node{{Kind: Text, Text: s}}}}
	}
	p := parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewListParser(), 1), util.Prioritized(parser.NewListItemParser(), 2),
			util.Prioritized(parser.NewCodeBlockParser(), 3), util.Prioritized(parser.NewATXHeadingParser(), 4),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 5), util.Prioritized(parser.NewParagraphParser(), 6)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(stars{parser.NewEmphasisParser()}, 2)),
		parser.WithParagraphTransformers(util.Prioritized(evenTables{extension.NewTableParagraphTransformer()}, 1)),
	)
	source := []byte(s)
	return children(p.Parse(text.NewReader(source)), source)
}

// tooBusy spares the parser the texts on which its time grows faster than their size.
func tooBusy(s string) bool {
	const largest, mostStars, mostColumns, deepest = 32 << 10, 2000, 40, 100
	for line := range strings.Lines(s) {
		if nesting := len(line) - len(strings.TrimLeft(line, " \t-+*0123456789.)")); nesting > deepest || strings.Count(line, "|") > mostColumns {
			return true
		}
	}
	return len(s) > largest || strings.Count(s, "*") > mostStars
}

// stars leaves underscores alone, since names such as __init__.py have them.
type stars struct{ parser.InlineParser }

func (stars) Trigger() []byte { return []byte{'*'} }

// Parse leaves the stars that follow a slash, as in a/**/b.
func (s stars) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if _, at := block.Position(); bytes.HasSuffix(bytes.TrimRight(block.Source()[:at.Start], "*"), []byte("/")) {
		return nil
	}
	return s.InlineParser.Parse(parent, block, pc)
}

// evenTables leaves a table whose rows differ in length as text, since the parser would drop the extra cells.
type evenTables struct{ parser.ParagraphTransformer }

func (t evenTables) Transform(p *ast.Paragraph, reader text.Reader, pc parser.Context) {
	widths := map[int]bool{}
	source := string(p.Lines().Value(reader.Source()))
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(strings.ReplaceAll(line, `\|`, "x"))
		if len(widths) > 0 || strings.Contains(line, "|") || strings.Trim(line, "-: \t") == "" { // dashes alone start a table of one column
			widths[strings.Count(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")] = true
		}
	}
	if len(widths) == 1 && strings.Contains(source, "|") {
		t.ParagraphTransformer.Transform(p, reader, pc)
	}
}

func children(parent ast.Node, source []byte) (nodes []Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(nodes, convert(child, source)...)
	}
	return nodes
}

func convert(n ast.Node, source []byte) []Node {
	node := Node{Children: children(n, source)}
	switch n := n.(type) {
	case *ast.Text:
		node.Kind, node.Text = Text, string(n.Value(source))
		if n.HardLineBreak() && bytes.HasPrefix(source[n.Segment.Stop:], []byte(`\`)) {
			node.Text += `\` // a command's continuation
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			node.Text += "\n"
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		node.Kind, node.Text = Block, strings.TrimSuffix(string(n.Lines().Value(source)), "\n")
	case *ast.CodeSpan:
		node.Kind = Code
	case *ast.Emphasis:
		if node.Kind = Bold; n.Level == 1 { // more often a pattern, as in /var/*/log*, which must keep its stars
			star := Node{Kind: Text, Text: "*"}
			return append(append([]Node{star}, node.Children...), star)
		}
	case *ast.Paragraph:
		node.Kind = Paragraph
	case *ast.Heading:
		node.Kind = Heading
	case *ast.List:
		if node.Kind = Bullets; n.IsOrdered() {
			node.Kind, node.Start = Numbers, n.Start
		}
	case *ast.ListItem:
		node.Kind = Item
	case *table.Table:
		node.Kind = Table
	case *table.TableHeader, *table.TableRow:
		node.Kind = Row
	case *table.TableCell:
		if node.Kind = Cell; n.Parent().Kind() == table.KindTableHeader {
			node.Kind = Title
		}
		unescapeBars(node.Children)
	default:
		return node.Children
	}
	return []Node{node}
}

// unescapeBars undoes the one escape that a cell needs, or a pipeline in it would be copied with a backslash.
func unescapeBars(nodes []Node) {
	for i := range nodes {
		nodes[i].Text = strings.ReplaceAll(nodes[i].Text, `\|`, "|")
		unescapeBars(nodes[i].Children)
	}
}
