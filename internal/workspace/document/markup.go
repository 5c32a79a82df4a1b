package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"strconv"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
)

const deepestXML = 256

// An element is known by its local name, which is the same in every dialect of the format.
// Its attributes last only while it is visited.
type element struct {
	name  string
	attrs []attribute
}

type attribute struct{ name, quoted []byte }

func (a attribute) value() string {
	if len(a.quoted) < 2 {
		return ""
	}
	return html.UnescapeString(string(a.quoted[1 : len(a.quoted)-1]))
}

func local(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

func (e element) attr(name string) string {
	for _, a := range e.attrs {
		if string(local(a.name)) == name {
			return a.value()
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
	for _, a := range e.attrs {
		if bytes.HasSuffix(a.name, []byte(":id")) {
			return a.value()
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

// visit builds no tree, and expands no entity that a document declares.
func (v visitor) visit(ctx context.Context, markup []byte) error {
	var (
		lexer    = xml.NewLexer(parse.NewInputBytes(markup))
		e        element
		open     []string
		skipping int // the depth of the element that is being passed over
	)
	for n := 0; n%4096 != 0 || ctx.Err() == nil; n++ {
		kind, data := lexer.Next()
		switch kind {
		case xml.ErrorToken:
			if err := lexer.Err(); !errors.Is(err, io.EOF) {
				return err
			} else if len(open) > 0 || e.name == "" {
				return io.ErrUnexpectedEOF
			}
			return nil
		case xml.StartTagToken:
			e = element{string(local(lexer.Text())), e.attrs[:0]}
		case xml.AttributeToken:
			e.attrs = append(e.attrs, attribute{lexer.Text(), lexer.AttrVal()})
		case xml.StartTagCloseToken, xml.StartTagCloseVoidToken:
			if open = append(open, e.name); len(open) > deepestXML {
				return fmt.Errorf("it nests more than %d deep", deepestXML)
			} else if skipping == 0 && !v.start(e) {
				skipping = len(open)
			}
		case xml.TextToken, xml.CDATAToken:
			if kind == xml.CDATAToken {
				data = lexer.Text()
			} else if bytes.IndexByte(data, '&') >= 0 {
				data = []byte(html.UnescapeString(string(data)))
			}
			if skipping == 0 && len(open) > 0 && v.text != nil {
				v.text(open[len(open)-1], data)
			}
		case xml.EndTagToken:
			if len(open) == 0 || open[len(open)-1] != string(local(lexer.Text())) {
				return fmt.Errorf("</%s> closes nothing", lexer.Text())
			}
		default:
		}
		switch {
		case kind != xml.EndTagToken && kind != xml.StartTagCloseVoidToken:
			continue
		case skipping == len(open):
			skipping = 0
		case skipping == 0 && v.end != nil:
			if err := v.end(open[len(open)-1]); err != nil {
				return err
			}
		}
		open = open[:len(open)-1]
	}
	return ctx.Err()
}
