package document

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	mostColumns = 16384
	widestGap   = 8 // empty cells, beyond which a value is given with its address
)

type workbook struct {
	*office
	shared   []string
	formats  []format // by a cell's style
	from1904 bool
}

// readWorkbook begins a page with each sheet. A row leads with its number, so that a cell can be named.
func (o *office) readWorkbook(main string, b *book) error {
	found, err := o.links(main)
	if err != nil {
		return err
	}
	w := &workbook{office: o}
	var sheets []link
	err = o.walk(main, visitor{start: func(e element) bool {
		switch e.name {
		case "workbookPr":
			w.from1904 = w.from1904 || e.attr("date1904") == "1" || e.attr("date1904") == "true"
		case "sheet":
			title := e.attr("name")
			if strings.HasSuffix(strings.ToLower(e.attr("state")), "hidden") {
				title += " (hidden)"
			}
			sheets = append(sheets, link{id: title, target: found.byID[e.link()].target})
		}
		return true
	}})
	if err := errors.Join(err, o.walk(found.first("sharedStrings"), w.readStrings()), o.walk(found.first("styles"), w.readFormats())); err != nil {
		return err
	}
	for _, sheet := range sheets {
		b.turn()
		b.contents = append(b.contents, fmt.Sprintf("Sheet %s: page %d", sheet.id, len(b.pages)+1))
		b.running = "## " + sheet.id + " (continued)\n"
		b.line("## " + sheet.id)
		if err := o.walk(sheet.target, w.readSheet(b)); err != nil {
			return err
		}
		b.line("")
	}
	return nil
}

func (w *workbook) readStrings() visitor {
	var text []byte
	return visitor{
		start: func(e element) bool { return e.name != "rPh" }, // a reading aid, not part of the text
		text: func(within string, more []byte) {
			if within == "t" {
				text = append(text, more...)
			}
		},
		end: func(name string) error {
			if name == "si" {
				w.shared, text = append(w.shared, unescape(string(text))), text[:0]
			}
			return nil
		},
	}
}

func (w *workbook) readFormats() visitor {
	codes := map[int]string{}
	return visitor{start: func(e element) bool {
		switch id := e.number("numFmtId"); e.name {
		case "numFmt":
			codes[id] = fmt.Sprintf("%.255s", e.attr("formatCode"))
		case "xf":
			w.formats = append(w.formats, parseFormat(cmp.Or(codes[id], builtInFormat(id))))
		}
		return e.name != "cellStyleXfs" && e.name != "dxfs"
	}}
}

func (w *workbook) readSheet(b *book) visitor {
	var (
		cells          []string
		value, formula []byte
		kind           string
		line, column   int
		styled         int
		headed         bool
	)
	start := func(e element) bool {
		switch e.name {
		case "row":
			line, column = cmp.Or(e.number("r"), line+1), 0
			cells = append(cells[:0], strconv.Itoa(line))
		case "c":
			column, kind, styled = cmp.Or(columnOf(e.attr("r")), column+1), e.attr("t"), e.number("s")
			value, formula = value[:0], formula[:0]
		}
		return e.name != "rPh" && e.name != "extLst"
	}
	text := func(within string, more []byte) {
		switch within {
		case "v", "t":
			value = append(value, more...)
		case "f":
			formula = append(formula, more...)
		}
	}
	width := 0 // of the row so far, in bytes
	return visitor{start, text, func(name string) error {
		switch {
		case name == "c":
			shown, err := w.show(string(value), kind, styled)
			if len(value) == 0 && len(formula) > 0 && kind != "str" { // it was never calculated
				shown = "=" + string(formula)
			}
			if width += len(shown); err != nil || shown == "" {
				return err
			} else if gap := column - len(cells); gap > widestGap || gap < 0 || width > largestText {
				cells = append(cells, columnName(column)+strconv.Itoa(line)+": "+shown)
			} else {
				cells = append(append(cells, make([]string, gap)...), shown)
			}
		case name == "row" && len(cells) > 1:
			text := row(cells)
			if b.line(text); !headed { // the first row usually names the columns
				headed, b.running = true, b.running+text+"\n"
			}
			width = 0
		}
		if b.size+width > largestText {
			return errTooMuchText
		}
		return nil
	}}
}

func (w *workbook) show(value, kind string, styled int) (string, error) {
	switch {
	case value == "":
	case kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || i < 0 || i >= len(w.shared) {
			return "", fmt.Errorf("a cell holds text number %s, of %d", value, len(w.shared))
		}
		return w.shared[i], nil
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(value == "1")), nil
	case kind == "" || kind == "n":
		var f format
		if styled >= 0 && styled < len(w.formats) {
			f = w.formats[styled]
		}
		return f.show(value, w.from1904), nil
	}
	return unescape(value), nil
}

func columnOf(address string) (n int) {
	for _, letter := range strings.TrimRight(address, "0123456789") {
		n = min(n*26+int(letter|0x20-'a')+1, mostColumns)
	}
	return max(n, 0)
}

func columnName(n int) (name string) {
	for ; n > 0; n = (n - 1) / 26 {
		name = string(rune('A'+(n-1)%26)) + name
	}
	return name
}

// unescape reads the characters that Excel writes as _xHHHH_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if rest := text[i:]; len(rest) >= 7 && rest[:2] == "_x" && rest[6] == '_' {
			if r, err := strconv.ParseUint(rest[2:6], 16, 16); err == nil {
				b.WriteRune(rune(r))
				i += 6
				continue
			}
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
