package document

import (
	"cmp"
	"strings"
)

const widestSpan = 64

// A flow turns the paragraphs and tables of Word and PowerPoint, which mark them up alike, into Markdown.
type flow struct {
	*office
	links  links
	styles *styles // nil in slides
	out    func(line string)

	frames []*frame // the open paragraphs, tables and cells; a text box puts a paragraph within another
	lead   string   // goes before the next paragraph
	role   string   // of the open shape on a slide
	struck bool     // the open run is crossed out
	size   int
	err    error
}

type frame struct {
	kind  string // p, tbl or tc
	text  strings.Builder
	style style
	url   string
	cells []string
	rows  int
	span  int
}

func (o *office) flow(part string, s *styles, out func(string)) error {
	found, err := o.links(part)
	if err != nil || part == "" {
		return err
	}
	f := &flow{office: o, links: found, styles: s, out: out}
	return o.walk(part, visitor{f.start, f.text, f.end})
}

// top returns the innermost frame of a kind. Markup that is out of place gets one that goes nowhere.
func (f *flow) top(kind string) *frame {
	for i := len(f.frames) - 1; i >= 0; i-- {
		if f.frames[i].kind == kind {
			return f.frames[i]
		}
	}
	return new(frame)
}

func (f *flow) write(text string) {
	f.size += len(text)
	f.top("p").text.WriteString(text)
}

func (f *flow) emit(line string) {
	if cell := f.top("tc"); cell.kind != "" {
		f.size += len(line)
		cell.text.WriteString(line + "\n")
	} else {
		f.out(line)
	}
}

func (f *flow) start(e element) bool {
	switch name := e.name; name {
	case "del", "moveFrom", "Fallback", "pPrChange", "tcPrChange", "tabs", "tabLst", "rt", "lstStyle":
		return false // struck out, said twice, or not text
	case "p", "tbl", "tc":
		f.frames = append(f.frames, &frame{kind: name})
	case "r":
		f.struck = false
	case "strike", "dstrike":
		f.struck = f.struck || e.attr("val") != "false" && e.attr("val") != "0"
	case "rPr":
		f.struck = strings.HasSuffix(e.attr("strike"), "lStrike")
	case "tab":
		f.write("\t")
	case "br", "cr":
		f.write("\n")
	case "noBreakHyphen":
		f.write("-")
	case "den":
		f.write("/(")
	case "num":
		f.write("(")
	case "sup":
		f.write("^(")
	case "sub":
		f.write("_(")
	case "gridSpan":
		f.top("tc").span = min(e.number("val"), widestSpan)
	case "gridBefore":
		f.top("tbl").cells = make([]string, max(0, min(e.number("val"), widestSpan)))
	case "hyperlink", "hlinkClick":
		if l := f.links.byID[e.link()]; l.kind == "hyperlink" {
			f.top("p").url = l.target
		}
	case "footnoteReference", "endnoteReference", "commentReference":
		f.write("[^" + name[:1] + e.attr("id") + "]")
	case "footnote", "endnote", "comment":
		f.lead = "[^" + name[:1] + e.attr("id") + "]: " + strings.TrimPrefix(e.attr("author")+": ", ": ")
	case "pic":
		f.note("[picture]")
	case "docPr", "cNvPr":
		if about := e.attr("descr"); about != "" && (name == "docPr" || f.styles == nil) {
			f.note("[" + about + "]")
		}
	case "chart":
		f.note("[chart]")
	case "relIds": // a diagram, whose words are in a part of their own
		if l := f.links.byID[e.attr("dm")]; l.kind == "diagramData" && f.err == nil {
			words := &flow{office: f.office, out: func(line string) { f.note(line + "\n") }}
			f.err = f.walk(l.target, visitor{words.start, words.text, words.end})
		}
	case "ph":
		f.role = e.attr("type")
	case "pPr":
		if level := e.number("lvl"); level > 0 {
			f.write(strings.Repeat("  ", min(level, levels)) + "- ")
		}
	default:
		f.top("p").style.set(e)
	}
	return true
}

// note puts a word where something that is not text stands.
func (f *flow) note(text string) {
	if f.top("p").kind != "" {
		f.write(text)
	} else {
		f.emit(strings.TrimSpace(text))
	}
}

func (f *flow) text(within string, text []byte) {
	if within == "t" && f.struck {
		f.write("~~" + string(text) + "~~")
	} else if within == "t" {
		f.write(string(text))
	}
}

func (f *flow) end(name string) error {
	switch name {
	case "num", "den", "sup", "sub":
		f.write(")")
	case "hyperlink", "r":
		if p := f.top("p"); p.url != "" && (name == "hyperlink" || f.styles == nil) {
			if !strings.HasSuffix(p.text.String(), p.url) {
				f.write(" (" + p.url + ")")
			}
			p.url = ""
		}
	case "sp", "pic", "graphicFrame":
		f.role = ""
	case "tr":
		if table := f.top("tbl"); len(table.cells) > 0 {
			if f.emit(row(table.cells)); table.rows == 0 {
				f.emit(strings.Repeat("|---", len(table.cells)) + "|")
			}
			table.cells, table.rows = nil, table.rows+1
		}
	case "p", "tbl", "tc":
		closed := f.frames[len(f.frames)-1]
		f.frames = f.frames[:len(f.frames)-1]
		f.close(closed)
	}
	if f.size > 2*largestText {
		return errTooMuchText
	}
	return f.err
}

func (f *flow) close(closed *frame) {
	switch text := strings.TrimRight(closed.text.String(), " \t\n"); {
	case closed.kind == "tc":
		table := f.top("tbl")
		table.cells = append(append(table.cells, text), make([]string, max(0, closed.span-1))...)
	case closed.kind == "tbl":
		f.emit("")
	case f.role == "sldNum" || f.role == "dt" || f.role == "ftr" || f.role == "hdr":
	case text == "":
		f.styles.prefix(closed.style) // an empty item still takes a number
	case f.role == "title" || f.role == "ctrTitle":
		f.emit("# " + text)
	default:
		if f.lead != "" {
			text = strings.TrimSpace(text)
		}
		f.emit(cmp.Or(f.lead, f.styles.prefix(closed.style)) + text)
		f.lead = ""
	}
}
