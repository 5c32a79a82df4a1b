package document

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const deepestXML = 256

// An office file is a zip of XML parts, which name each other through links.
type office struct {
	ctx   context.Context
	parts map[string]*zip.File // by name in lower case
	left  uint64               // bytes that may still be unpacked
}

type link struct{ id, kind, target string }

func readOffice(ctx context.Context, data []byte, b *book) (kind string, err error) {
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	o := &office{ctx, map[string]*zip.File{}, largestUnpacked}
	for _, f := range zipped.File {
		o.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	top, err := o.links("")
	switch main := top.first("officeDocument"); {
	case err != nil:
		return "", err
	case strings.HasSuffix(main, ".bin"):
	case strings.HasPrefix(main, "word/"):
		return "docx", o.readWord(main, b)
	case strings.HasPrefix(main, "xl/"):
		return "xlsx", o.readWorkbook(main, b)
	case strings.HasPrefix(main, "ppt/"):
		return "pptx", o.readSlides(main, b)
	}
	return "", errUnknown
}

// links are a part's, in order and by id.
type links struct {
	all  []link
	byID map[string]link
}

// first returns the target of the first link of a kind, if there is one.
func (l links) first(kind string) string {
	for _, one := range l.all {
		if one.kind == kind {
			return one.target
		}
	}
	return ""
}

func (o *office) links(part string) (links, error) {
	dir, name := path.Split(part)
	found, list := links{byID: map[string]link{}}, dir+"_rels/"+name+".rels"
	if o.parts[strings.ToLower(list)] == nil {
		return found, nil
	}
	err := o.walk(list, visitor{start: func(e element) bool {
		l := link{e.attr("Id"), path.Base(e.attr("Type")), e.attr("Target")}
		if absolute, is := strings.CutPrefix(l.target, "/"); is {
			l.target = absolute
		} else if e.attr("TargetMode") != "External" {
			l.target = path.Join(dir, l.target)
		}
		if l.id != "" {
			found.all, found.byID[l.id] = append(found.all, l), l
		}
		return true
	}})
	return found, err
}

// An element is known by its local name, which is the same in every dialect of the format.
type element xml.StartElement

func (e element) attr(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e element) number(name string) int {
	n, _ := strconv.Atoi(e.attr(name)) // one that is absent is zero
	return n
}

// link returns the id of the link that e follows. It differs from e's own id by its prefix.
func (e element) link() string {
	for _, a := range e.Attr {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// A visitor's start says whether to go into an element. Its text and end may be nil.
type visitor struct {
	start func(element) bool
	text  func(within string, text []byte)
	end   func(name string) error
}

// walk streams a part, so that memory follows the text and not the markup. No name means no part.
func (o *office) walk(part string, v visitor) error {
	file := o.parts[strings.ToLower(part)]
	switch {
	case part == "":
		return nil
	case file == nil:
		return fmt.Errorf("its part %s is missing", part)
	case file.Flags&1 != 0:
		return errEncrypted
	case file.UncompressedSize64 > o.left: // the zip reader holds a part to the size that it declares
		return refusef("it unpacks to more than the limit of %d MiB: split it", largestUnpacked>>20)
	}
	o.left -= file.UncompressedSize64
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close() //nolint:errcheck // it was only read
	d := xml.NewDecoder(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	d.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // the format allows only Unicode
	if err := v.visit(o.ctx, d); err != nil {
		return fmt.Errorf("in %s: %w", part, err)
	}
	return nil
}

func (v visitor) visit(ctx context.Context, d *xml.Decoder) error {
	var open []string
	skipping := 0 // the depth of the element that is being passed over
	for n := 0; ; n++ {
		token, err := d.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 0 {
			return nil
		} else if err != nil {
			return err
		} else if n%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		switch t := token.(type) {
		case xml.StartElement:
			if open = append(open, t.Name.Local); len(open) > deepestXML {
				return fmt.Errorf("it nests more than %d deep", deepestXML)
			} else if skipping == 0 && !v.start(element(t)) {
				skipping = len(open)
			}
		case xml.CharData:
			if skipping == 0 && len(open) > 0 && v.text != nil {
				v.text(open[len(open)-1], t)
			}
		case xml.EndElement:
			if len(open) == 0 || open[len(open)-1] != t.Name.Local {
				return fmt.Errorf("</%s> closes nothing", t.Name.Local)
			} else if skipping == len(open) {
				skipping = 0
			} else if skipping == 0 && v.end != nil {
				if err := v.end(t.Name.Local); err != nil {
					return err
				}
			}
			open = open[:len(open)-1]
		}
	}
}
