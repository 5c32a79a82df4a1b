package console

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph"
	"outrigger/internal/workspace/graph/index"
)

// How much of a graph one answer shows.
const (
	symbolsShown = 50
	nodesDrawn   = 25
	leadersShown = 10
)

func (c *Console) graphPage() *page {
	return &page{
		path: "graph", en: "Code graph", zh: "代码图谱", icon: "M3 9.5h5v5H3zM16 3h5v5h-5zM16 16h5v5h-5zM8 12h4M16 5.5h-4v13h4",
		needs: []string{"graph"},
		view: func(r *http.Request) (templ.Component, error) {
			p, err := c.project(r)
			return graphView(p, r.URL.Query()), err
		},
		parts: map[string]view{"answer": c.graphAnswer},
		files: map[string]http.HandlerFunc{"export": c.exportGraph},
	}
}

func (c *Console) graphOf(r *http.Request) (*graph.Graph, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	return c.app.Local.Graph(r.Context(), folder, index.Options{})
}

// graphAnswer shows a search's matches, a symbol, a module, or else the overview.
func (c *Console) graphAnswer(r *http.Request) (templ.Component, error) {
	g, err := c.graphOf(r)
	if err != nil {
		return nil, err
	}
	ctx, folder := r.Context(), r.FormValue("folder")
	switch {
	case field(r, "q") != "":
		found, err := g.Search(ctx, field(r, "q"), symbolsShown)
		return symbolsView(folder, t(ctx, "Matches", "匹配结果"), found), err
	case field(r, "at") != "":
		s, err := symbolOf(r, g)
		if err != nil {
			return nil, err
		}
		x, err := g.Explain(ctx, s)
		return symbolView(folder, x, g.Neighbourhood(s, 1, nodesDrawn)), err
	case field(r, "module") != "":
		found, err := g.Leaders(ctx, field(r, "module"), symbolsShown)
		return symbolsView(folder, field(r, "module"), found), err
	}
	return overviewOfGraph(folder, g.Status(), g.Overview(leadersShown)), nil
}

// symbolOf reads what [symbolFields] wrote. A name outlasts an edit, and a line tells namesakes apart.
func symbolOf(r *http.Request, g *graph.Graph) (graph.Symbol, error) {
	at := r.FormValue("at")
	found, err := g.Find(at + ":" + r.FormValue("name"))
	if err != nil && r.FormValue("line") != "" {
		at += ":" + r.FormValue("line")
	}
	if err != nil {
		if found, err = g.Find(at); err != nil {
			return graph.Symbol{}, err
		}
	}
	return found[max(0, slices.IndexFunc(found, func(s graph.Symbol) bool { return strconv.Itoa(s.Line) == r.FormValue("line") }))], nil
}

func symbolFields(folder string, s graph.Symbol) []string {
	switch s.Kind {
	case syntax.Package:
		return []string{"folder", folder, "module", s.Path}
	case syntax.Source:
		return []string{"folder", folder, "at", s.Path}
	}
	return []string{"folder", folder, "at", s.Path, "name", s.Name, "line", strconv.Itoa(s.Line)}
}

func (c *Console) exportGraph(w http.ResponseWriter, r *http.Request) {
	format := field(r, "format")
	text, err := c.drawGraph(r, format)
	if err != nil {
		http.Error(w, c.redact(err.Error()), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="graph`+map[string]string{"mermaid": ".mmd", "dot": ".dot", "canvas": ".canvas"}[format]+`"`)
	_, _ = io.WriteString(w, text) // the browser has gone
}

func (c *Console) drawGraph(r *http.Request, format string) (string, error) {
	g, err := c.graphOf(r)
	if err != nil {
		return "", err
	}
	if field(r, "at") == "" {
		return g.Overview(0).View(nodesDrawn).Draw(format)
	}
	s, err := symbolOf(r, g)
	if err != nil {
		return "", err
	}
	return g.Neighbourhood(s, 1, nodesDrawn).Draw(format)
}

// The measures of a drawing, in pixels.
const boxWidth, boxHeight, columnGap, rowGap = 220, 42, 70, 8

// A drawing is a view laid out in columns, each centred on the tallest.
type drawing struct {
	width, height int
	boxes         []box
	curves        []curve
}

type box struct {
	graph.Symbol
	x, y int
}

type curve struct {
	graph.Arrow
	data string // of an SVG path
}

func layOut(v graph.View) (d drawing) {
	rows := map[int]int{}
	var columns []int
	for _, n := range v.Nodes {
		rows[n.Column]++
		columns, d.height = append(columns, n.Column), max(d.height, rows[n.Column]*(boxHeight+rowGap))
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	d.width = len(columns)*(boxWidth+columnGap) - columnGap + 2
	placed := map[int]int{}
	for _, n := range v.Nodes {
		top := (d.height - rows[n.Column]*(boxHeight+rowGap) + rowGap) / 2
		d.boxes = append(d.boxes, box{n.Symbol, 1 + slices.Index(columns, n.Column)*(boxWidth+columnGap), top + placed[n.Column]*(boxHeight+rowGap)})
		placed[n.Column]++
	}
	for _, a := range v.Arrows {
		// Edges within a column, or past the symbol in the middle, would only hide the rest.
		from, to := d.boxes[a.From], d.boxes[a.To]
		if from.x == to.x || v.Nodes[a.From].Column*v.Nodes[a.To].Column < 0 {
			continue
		}
		x1, x2, y1, y2 := from.x+boxWidth, to.x, from.y+boxHeight/2, to.y+boxHeight/2
		if from.x > to.x {
			x1, x2 = from.x, to.x+boxWidth
		}
		d.curves = append(d.curves, curve{a, fmt.Sprintf("M%d %dC%d %d %[3]d %[5]d %d %[5]d", x1, y1, (x1+x2)/2, y1, y2, x2)})
	}
	return d
}

func (b box) lines() (name, place string) {
	if b.Kind <= syntax.Package {
		return ending(b.Name, 26), ending(path.Dir(b.Path), 32)
	}
	return ending(b.Qualified(), 26), ending(b.Ref(), 32)
}

// ending keeps the end of a text, which is what tells names and paths apart.
func ending(text string, most int) string {
	if letters := []rune(text); len(letters) > most {
		return "…" + string(letters[len(letters)-most+1:])
	}
	return text
}
