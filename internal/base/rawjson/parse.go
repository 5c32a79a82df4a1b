package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply values may nest.
const MaxDepth = 256

// ErrTooDeep reports a value nested past [MaxDepth].
var ErrTooDeep = fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)

// A Document is parsed JSON: a flat index of where each value stands in the source.
type Document struct {
	src      string
	nodes    []node
	mismatch error

	decoder jsontext.Decoder
	input   bytes.Buffer
}

// A node is a value or a member's name. A container's contents follow it.
type node struct {
	start, end uint32 // in the source
	next       uint32 // the index after this value and its contents
	kind       jsontext.Kind
	escaped    bool // a name with an escape in it
	read       bool // a name that Get has asked for
}

var (
	documents = sync.Pool{New: func() any { return new(Document) }}
	// Clients cut text inside surrogate pairs, and providers take it.
	lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
)

// Parse checks and indexes one JSON value, of less than 4 GiB.
func Parse(src string) (*Document, error) {
	d := documents.Get().(*Document)
	d.src = src
	// The decoder reads a bytes.Buffer in place, and never writes to it.
	d.input = *bytes.NewBuffer(unsafe.Slice(unsafe.StringData(src), len(src)))
	d.decoder.Reset(&d.input, lenient...)
	if err := d.index(); err != nil {
		d.Release()
		return nil, err
	}
	return d, nil
}

func (d *Document) index() error {
	open := make([]uint32, 0, 16)
	var end uint32
	for {
		token, err := d.decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		start := end
		for c := d.src[start]; c <= ' ' || c == ',' || c == ':'; c = d.src[start] {
			start++
		}
		end = uint32(d.decoder.InputOffset())
		count := uint32(len(d.nodes))
		switch kind := token.Kind(); kind {
		case '}', ']':
			container := &d.nodes[open[len(open)-1]]
			container.end, container.next = end, count
			open = open[:len(open)-1]
		case '{', '[':
			if len(open) == MaxDepth {
				return ErrTooDeep
			}
			open = append(open, count)
			d.nodes = append(d.nodes, node{start: start, kind: kind})
		default:
			const longestName = 128 // that a caller asks for, were every letter escaped
			escaped := kind == '"' && end-start < longestName && strings.IndexByte(d.src[start:end], '\\') >= 0
			d.nodes = append(d.nodes, node{start: start, end: end, next: count + 1, kind: kind, escaped: escaped})
		}
		if len(open) == 0 {
			break
		}
	}
	if strings.TrimLeft(d.src[end:], " \t\r\n") != "" {
		return fmt.Errorf("unexpected text after the JSON value, at offset %d", end)
	}
	return nil
}

// Root returns the whole value.
func (d *Document) Root() Node { return Node{d, 0} }

// Mismatch returns the first complaint about the document: a value that was read
// as a type it does not have, or one passed to [Node.Reject].
func (d *Document) Mismatch() error { return d.mismatch }

// Release ends the use of d and its Nodes. Texts and Values stay valid.
func (d *Document) Release() {
	const keptNodes = 1 << 16
	if cap(d.nodes) > keptNodes {
		return
	}
	d.src, d.nodes, d.mismatch, d.input = "", d.nodes[:0], nil, bytes.Buffer{}
	d.decoder.Reset(&d.input)
	documents.Put(d)
}
