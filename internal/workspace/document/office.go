package document

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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

// walk visits a part. No name means no part.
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
	defer content.Close()
	markup := bytes.NewBuffer(make([]byte, 0, file.UncompressedSize64+bytes.MinRead))
	if _, err = markup.ReadFrom(transform.NewReader(content, unicode.BOMOverride(transform.Nop))); err == nil {
		err = v.visit(o.ctx, markup.Bytes())
	}
	if err != nil {
		return fmt.Errorf("in %s: %w", part, err)
	}
	return nil
}
