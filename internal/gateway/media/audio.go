package media

import (
	"context"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/errand"
)

// Speak reads a text aloud.
func (s Studio) Speak(ctx context.Context, r Request) (audio Piece, route string, err error) {
	r.Product = config.Speech
	c, err := s.run(ctx, r, 1, func(ctx context.Context, c *errand.Call, r Request) (err error) {
		if r.Format == "" && c.Preset.Name == "groq" { // its only one
			r.Format = "wav"
		}
		audio.data, err = c.Bytes(ctx, "audio/speech", r.with(object{"model": r.Model, "input": r.Prompt, "voice": r.Voice, "response_format": r.Format}))
		if err == nil && strings.HasPrefix(http.DetectContentType(audio.data), "text/") {
			return errand.Lacking(gjson.ParseBytes(audio.data), "audio")
		}
		return err
	})
	if err != nil {
		return audio, "", err
	}
	return audio, c.Model.Route(), nil
}

// A Transcript is what was said.
type Transcript struct {
	Text  string `json:"text"`
	Route string `json:"route"`
	Raw   []byte `json:"-"` // in the format that was asked for
}

// Transcribe turns the request's one source into text.
func (s Studio) Transcribe(ctx context.Context, r Request) (t Transcript, err error) {
	r.Product = config.Transcription
	_, err = s.run(ctx, r, 1, func(ctx context.Context, c *errand.Call, r Request) error {
		form := r.with(object{"model": r.Model, "file": r.Sources, "language": r.Language, "prompt": r.Prompt, "response_format": r.Format})
		raw, err := c.Bytes(ctx, "audio/transcriptions", errand.Form(form))
		answer := gjson.ParseBytes(raw)
		t = Transcript{Text: strings.Join(strings.Fields(answer.Get("text").String()), " "), Route: c.Model.Route(), Raw: raw}
		switch {
		case err != nil || answer.Get("text").Exists():
			return err
		case r.Format == "" || strings.HasSuffix(r.Format, "json"):
			return errand.Lacking(answer, "text")
		}
		return errand.Trouble(answer)
	})
	return t, err
}
