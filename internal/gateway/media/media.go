// Package media makes images, video and speech, and transcribes. The provider, and never a
// model's name, says which vendor's contract is spoken.
package media

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/route"
)

// The limits of a request.
const (
	LargestSource = 25 << 20
	MostSources   = 16
	mostImages    = 10
	mostSeconds   = 120
	longestPrompt = 32_000 // bytes
)

// A Studio is safe for concurrent use.
type Studio struct{ errand.Runner }

type object = errand.Object

// A Request asks for one product. What is unset is left to the provider.
type Request struct {
	Product      config.Product
	Model        string // empty means the user's default
	Conversation string
	Prompt       string        // or the text to speak
	Sources      []errand.File `json:"-"` // images to start from, a video to change, or audio to transcribe
	Size         string        // "1024x768", or a ratio such as "16:9"
	Count        int           // of images
	Seconds      int           // of video
	Extend       bool          // the source video is continued, not edited
	Voice        string
	Format       string // of speech or of a transcript, as OpenAI names them
	Language     string
	// Extra holds a client's further fields, which only OpenAI's contract passes on.
	Extra map[string]any `json:"-"`
}

// Source returns a file to send, typed by its content. Its name, which is not sent, is for errors.
func Source(name string, data []byte) (errand.File, error) {
	kind := http.DetectContentType(data)
	switch {
	case len(data) > LargestSource:
		return errand.File{}, llm.Errorf(llm.TooLarge, "%s is larger than %d MiB, which is the most that providers take", name, LargestSource>>20)
	case strings.HasPrefix(kind, "text/"):
		return errand.File{}, llm.Errorf(llm.Invalid, "%s is no image, video or audio", name)
	}
	return errand.File{Name: "source" + cmp.Or(extensions()[kind], strings.ToLower(filepath.Ext(name))), Type: kind, Data: data}, nil
}

// Prepare checks a request, and settles its model. A paid one is never chosen for the user.
func (s Studio) Prepare(ctx context.Context, r *Request) error {
	snapshot := s.Catalog.Snapshot(ctx)
	feature := "speech"
	if r.Product == config.Image || r.Product == config.Video {
		feature = "images_and_video"
	}
	if !snapshot.Settings.Features.On(feature) {
		return llm.Errorf(llm.Denied, "this is switched off: run `outrigger config set features.%s true`", feature)
	}
	if problem := r.problem(); problem != "" {
		return llm.Errorf(llm.Invalid, "%s", problem)
	}
	r.Voice = cmp.Or(r.Voice, snapshot.Settings.Media.Voice)
	if unnamed(r.Model) {
		r.Model = Default(snapshot, r.Product)
	}
	if r.Model == "" {
		return llm.Errorf(llm.Denied, "no %s model is set up, and none is free: the user can pick one from `outrigger media models`, "+
			"and run `outrigger config set media.%[1]s PROVIDER/MODEL`", r.Product)
	}
	return nil
}

func unnamed(model string) bool { return model == "" || strings.EqualFold(model, route.Auto) }

// Default returns the model that makes a product when a request names none, or nothing.
func Default(s *catalog.Snapshot, p config.Product) string {
	if named := s.Settings.Media.Model(p); !unnamed(named) {
		return named
	}
	for _, class := range []catalog.Class{catalog.Local, catalog.Free} {
		for _, m := range s.Media {
			if m.Makes == p && m.Class == class && !m.Hidden {
				return m.Route()
			}
		}
	}
	return ""
}

func (r *Request) problem() string {
	others := slices.ContainsFunc(r.Sources, func(f errand.File) bool { return !strings.HasPrefix(f.Type, "image/") })
	switch w, _, _ := r.sides(); {
	case !slices.Contains(config.Products(), r.Product):
		return fmt.Sprintf("there is no product %q", r.Product)
	case r.Product == config.Transcription && len(r.Sources) != 1:
		return "give one audio file"
	case r.Product != config.Transcription && strings.TrimSpace(r.Prompt) == "":
		return "the prompt or text is empty"
	case len(r.Prompt) > longestPrompt:
		return fmt.Sprintf("the prompt or text is longer than %d bytes", longestPrompt)
	case r.Size != "" && w == 0:
		return fmt.Sprintf("the size %.40q is neither pixels, as in 1024x768, nor a ratio, as in 16:9", r.Size)
	case r.Count < 0 || r.Count > mostImages:
		return fmt.Sprintf("ask for 1 to %d images", mostImages)
	case r.Seconds < 0 || r.Seconds > mostSeconds:
		return fmt.Sprintf("ask for 1 to %d seconds", mostSeconds)
	case len(r.Sources) > MostSources:
		return fmt.Sprintf("give at most %d files", MostSources)
	case r.Extend && !r.fromVideo():
		return "give the one video that is to be extended"
	case others && (r.Product == config.Image || r.Product == config.Video && !r.fromVideo()):
		return "the files to start from must be images (PNG, JPEG, GIF or WebP), or for a video one video"
	}
	return ""
}

func (r *Request) fromVideo() bool {
	return len(r.Sources) == 1 && strings.HasPrefix(r.Sources[0].Type, "video/")
}

// run prepares a request and has the router place it. Each route gets its own copy.
func (s Studio) run(ctx context.Context, r Request, units int, do func(context.Context, *errand.Call, Request) error) (*errand.Call, error) {
	if err := s.Prepare(ctx, &r); err != nil {
		return nil, err
	}
	e := errand.Errand{
		Need:   route.Need{Model: r.Model, Conversation: r.Conversation, Units: max(units, 1)},
		Naming: "use one from `outrigger media models`, or any provider/model",
		Once:   func(m *catalog.Model) bool { return m.Class == catalog.Paid || r.Product == config.Video },
	}
	return s.Run(ctx, e, func(ctx context.Context, c *errand.Call) error {
		own := r
		own.Model, own.Prompt = c.Model.ID, c.Mask(r.Prompt)
		return do(ctx, c, own)
	})
}

// with adds the client's further fields to ours.
func (r *Request) with(ours object) object {
	for name, value := range r.Extra {
		if _, set := ours[name]; !set {
			ours[name] = value
		}
	}
	return ours
}

func encoded(f errand.File) string { return base64.StdEncoding.EncodeToString(f.Data) }

func dataURI(f errand.File) string { return "data:" + f.Type + ";base64," + encoded(f) }

// each converts the sources.
func each[T any](r Request, convert func(errand.File) T) (all []any) {
	for _, f := range r.Sources {
		all = append(all, convert(f))
	}
	return all
}

// first converts the first source, or is nil.
func first[T any](r Request, convert func(errand.File) T) any {
	if len(r.Sources) == 0 {
		return nil
	}
	return convert(r.Sources[0])
}
