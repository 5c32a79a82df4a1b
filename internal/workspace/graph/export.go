package graph

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Formats are those in which a view can be drawn.
const Formats = "mermaid, dot or canvas"

// Draw writes the view in one of the [Formats].
func (v View) Draw(format string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(format)) {
	case "mermaid":
		return v.mermaid(), nil
	case "dot":
		return v.dot(), nil
	case "canvas":
		return v.canvas()
	}
	return "", fmt.Errorf("there is no format %q: use %s", format, Formats)
}

// escaped writes every character that could be markup as a numeric entity, which all
// three formats show as text.
func escaped(text, entity string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ./-", r) || r == '_' && entity != markdownEntity {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, entity, r)
		}
	}
	return safe.String()
}

const mermaidEntity, dotEntity, markdownEntity = "#%d;", "&#%d;", "&#x%x;"

func (v View) mermaid() string {
	var w strings.Builder
	w.WriteString("flowchart LR\n")
	for i, n := range v.Nodes {
		fmt.Fprintf(&w, "  n%d[\"%s\"]\n", i, escaped(n.label(), mermaidEntity))
	}
	for _, a := range v.Arrows {
		line := "-->"
		if a.Guessed {
			line = "-.->"
		}
		fmt.Fprintf(&w, "  n%d %s|%s| n%d\n", a.From, line, a.Kind, a.To)
	}
	if v.Omitted > 0 {
		fmt.Fprintf(&w, "  %%%% %d more did not fit\n", v.Omitted)
	}
	return w.String()
}

func (v View) dot() string {
	var w strings.Builder
	w.WriteString("digraph code {\n  rankdir=LR;\n  node [shape=box];\n")
	for i, n := range v.Nodes {
		// Graphviz looks for its own escapes after it has read the entities.
		fmt.Fprintf(&w, "  n%d [label=\"%s\"];\n", i, escaped(strings.ReplaceAll(n.label(), `\`, `\\`), dotEntity))
	}
	for _, a := range v.Arrows {
		style := "solid"
		if a.Guessed {
			style = "dashed"
		}
		fmt.Fprintf(&w, "  n%d -> n%d [label=%s, style=%s];\n", a.From, a.To, a.Kind, style)
	}
	if v.Omitted > 0 {
		fmt.Fprintf(&w, "  // %d more did not fit\n", v.Omitted)
	}
	return w.String() + "}\n"
}

// canvas writes JSON Canvas 1.0.
func (v View) canvas() (string, error) {
	const width, height, gap = 360, 80, 40
	var nodes, edges []map[string]any
	rows := map[int]int{}
	for i, n := range v.Nodes {
		nodes = append(nodes, map[string]any{
			"id": "n" + strconv.Itoa(i), "type": "text", "width": width, "height": height,
			"text": "**" + escaped(n.label(), markdownEntity) + "**\n" + escaped(n.Ref(), markdownEntity),
			"x":    n.Column * (width + 4*gap), "y": rows[n.Column] * (height + gap),
		})
		rows[n.Column]++
	}
	for i, a := range v.Arrows {
		edges = append(edges, map[string]any{
			"id": "e" + strconv.Itoa(i), "label": a.Kind.String() + guess(a.Guessed),
			"fromNode": "n" + strconv.Itoa(a.From), "fromSide": "right", "toNode": "n" + strconv.Itoa(a.To), "toSide": "left",
		})
	}
	text, err := json.Marshal(map[string]any{"nodes": nodes, "edges": edges}, json.Deterministic(true), jsontext.WithIndent("  "))
	return string(text) + "\n", err
}
