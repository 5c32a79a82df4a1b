// Package document reads PDF, Word, Excel, PowerPoint, notebook and HTML files as pages of text.
package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	largestFile     = 64 << 20
	largestUnpacked = 128 << 20 // of the parts of an office file that are read
	largestText     = 32 << 20
	longestRead     = time.Minute

	// An excerpt holds whole pages, and stays below what hosts cut from a tool's result.
	excerptBytes = 24 << 10
	pageBytes    = excerptBytes / 2
)

var errTooMuchText = refusef("it holds more than %d MiB of text: split it", largestText>>20)

// A refusal names its own cause. Any other failure of a parser means that the file is damaged.
type refusal struct{ error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// An Excerpt is some pages of a document. Those of a PDF and of slides are the document's own.
type Excerpt struct {
	Kind  string `json:"kind"`
	First int    `json:"first"`
	Last  int    `json:"last"`
	Pages int    `json:"pages"`
	Text  string `json:"text"`
}

// Footer says where the excerpt lies, and how to go on.
func (e Excerpt) Footer() string {
	if e.Last < e.Pages {
		return fmt.Sprintf("[Pages %d-%d of %d. Next: page %d.]", e.First, e.Last, e.Pages, e.Last+1)
	}
	return fmt.Sprintf("[Pages %d-%d of %d. End.]", e.First, e.Last, e.Pages)
}

// A Reader reads documents. Its zero value works.
type Reader struct {
	// Cache is a folder for the compiled PDF library, which otherwise takes seconds to load.
	// Nothing of a document is kept there.
	Cache string
	// Whole asks for every page from the first one on, however long that is.
	Whole bool
}

// Read returns as many pages of a file as fit, from page first.
func (r Reader) Read(ctx context.Context, path string, first int) (e Excerpt, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestRead)
	defer cancel()
	data, err := load(path)
	if err == nil {
		e, err = r.parse(ctx, data, strings.ToLower(filepath.Ext(path)), cmp.Or(first, 1))
	}
	if err != nil {
		return e, fmt.Errorf("cannot read %s: %w", filepath.Base(path), err)
	}
	return e, nil
}

func load(path string) ([]byte, error) {
	tooLarge := fmt.Errorf("it is larger than the limit of %d MiB: split it", largestFile>>20)
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not an ordinary file")
	case info.Size() == 0:
		return nil, errors.New("it is empty")
	case info.Size() > largestFile:
		return nil, tooLarge
	}
	return os.ReadFile(path)
}

// parse goes by a file's content where that tells, since names often lie.
func (r Reader) parse(ctx context.Context, data []byte, extension string, first int) (e Excerpt, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
		if _, named := errors.AsType[refusal](err); err != nil && ctx.Err() != nil {
			err = fmt.Errorf("it was not read in time, and the limit is %v: %w", longestRead, ctx.Err())
		} else if err != nil && !named {
			err = fmt.Errorf("it is damaged (%.300s): get or save it again", err.Error())
		}
	}()
	var b book
	switch compound := bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")); {
	case bytes.HasPrefix(data, []byte("PK")):
		e.Kind, err = readOffice(ctx, data, &b)
	case compound && bytes.Contains(data, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k")):
		err = errEncrypted
	case compound:
		err = refusef("it is in the format of Office before 2007: save it as docx, xlsx or pptx")
	case extension == ".ipynb":
		e.Kind, err = "notebook", readNotebook(data, &b)
	case extension == ".html" || extension == ".htm" || extension == ".xhtml":
		e.Kind, err = "html", readHTML(ctx, data, &b)
	case bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")):
		return r.askHelper(ctx, data, first)
	case extension == ".pdf" || extension == ".docx" || extension == ".xlsx" || extension == ".pptx":
		err = fmt.Errorf("it does not begin as a %s file does", extension[1:])
	default:
		err = errUnknown
	}
	if b.turn(); err != nil || b.size > largestText {
		return e, cmp.Or(err, errTooMuchText)
	} else if len(b.pages) == 0 {
		return e, refusef("it holds no text")
	}
	return r.excerpt(e.Kind, len(b.pages), first, func(n int) (string, error) { return b.page(n), nil })
}

var (
	errEncrypted = refusef("it is encrypted: save a copy without the password")
	errUnknown   = refusef("it is not a PDF, docx, xlsx, pptx, ipynb or HTML file")
)

func (r Reader) excerpt(kind string, pages, first int, page func(n int) (string, error)) (Excerpt, error) {
	e := Excerpt{Kind: kind, First: first, Pages: pages}
	if first < 1 || first > pages {
		return e, refusef("it has no page %d, only 1 to %d", first, pages)
	}
	var b strings.Builder
	for n := first; n <= pages; n++ {
		text, err := page(n)
		if err != nil {
			return e, err
		} else if !r.Whole && n > first && b.Len()+len(text) > excerptBytes {
			break
		} else if b.WriteString(text); b.Len() > 2*largestText {
			return e, errTooMuchText
		}
		e.Last = n
	}
	e.Text = strings.TrimSpace(strings.ToValidUTF8(b.String(), "\uFFFD"))
	return e, nil
}

// A book breaks text into pages at the ends of lines.
type book struct {
	pages    []string
	open     strings.Builder
	size     int
	running  string   // begins each page that continues a part, as a sheet's heading does
	contents []string // where the parts begin, for the first page
}

func (b *book) line(text string) {
	if b.size += len(text) + 1; b.size > largestText {
		return
	}
	for b.open.Len()+len(text) > pageBytes {
		if len(text) <= pageBytes/2 {
			b.overflow()
			break
		}
		cut := max(0, pageBytes-b.open.Len())
		for cut > 0 && !utf8.RuneStart(text[cut]) {
			cut--
		}
		b.open.WriteString(text[:cut])
		text = text[cut:]
		b.overflow()
	}
	b.open.WriteString(text)
	b.open.WriteByte('\n')
}

func (b *book) lines(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		b.line(line)
	}
}

func (b *book) overflow() {
	if b.turn(); len(b.running) < pageBytes/4 {
		b.open.WriteString(b.running)
	}
}

// turn ends the page, unless it is blank.
func (b *book) turn() {
	if strings.TrimSpace(b.open.String()) != "" {
		b.pages = append(b.pages, b.open.String())
	}
	b.open.Reset()
}

func (b *book) page(n int) string {
	if n == 1 && len(b.contents) > 1 {
		return strings.Join(b.contents, "\n") + "\n\n" + b.pages[0]
	}
	return b.pages[n-1]
}

// row returns cells as a line of a Markdown table.
func row(cells []string) string {
	var b strings.Builder
	for _, cell := range cells {
		if cell = strings.TrimSpace(cell); strings.ContainsAny(cell, "|\r\n") {
			cell = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>").Replace(cell)
		}
		b.WriteString("| " + cell + " ")
	}
	return b.String() + "|"
}
