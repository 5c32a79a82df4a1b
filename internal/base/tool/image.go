package tool

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Providers refuse more, and then every later request of the conversation too.
const (
	mostImages   = 8
	largestImage = 3_750_000 // 5 MB in base64
)

// An Image is a picture for a model to see.
type Image struct {
	Type string `json:"type"` // a media type
	Data []byte `json:"data"`
}

// A Result is all that a call gives back.
type Result struct {
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
}

type shownKey struct{}

// Show adds a picture to the result of the call that was given ctx, from that call's own
// goroutine. One that models cannot take becomes a line of the text, which says why.
func Show(ctx context.Context, picture []byte) {
	r, ok := ctx.Value(shownKey{}).(*Result)
	if !ok {
		return
	}
	switch kind := http.DetectContentType(picture); {
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind):
		r.Text += "\n(An image is not shown: it is not PNG, JPEG, GIF or WebP.)"
	case len(picture) > largestImage:
		r.Text += fmt.Sprintf("\n(An image is not shown: it has %d bytes, and the most is %d.)", len(picture), largestImage)
	case len(r.Images) == mostImages:
		r.Text += fmt.Sprintf("\n(An image is not shown: a result has at most %d.)", mostImages)
	default:
		r.Images = append(r.Images, Image{kind, picture})
	}
}

// Answer is [Tool.Call] for whoever can pass on images.
func (t Tool) Answer(ctx context.Context, caller Caller, input jsontext.Value) (Result, error) {
	var shown Result
	text, err := t.Call(context.WithValue(ctx, shownKey{}, &shown), caller, input)
	if err != nil {
		return Result{}, err
	}
	return Result{Text: text + shown.Text, Images: shown.Images}, nil
}
