package api

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/media"
	"outrigger/internal/gateway/wire"
)

// A delivery is the answer of a media endpoint.
type delivery struct {
	route, kind string
	body        []byte
}

// media serves one of OpenAI's image and audio endpoints. Nothing is saved.
func (h *handler) media(serve func(*http.Request, media.Request) (delivery, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var d delivery
		req, err := readMedia(w, r)
		if err == nil {
			d, err = serve(r, req)
		}
		if _, routed := errors.AsType[*llm.Error](err); routed {
			WriteError(w, r, err)
		} else if err != nil { // it may be paid for, so the client must not ask again by itself
			writeError(w, r, http.StatusBadGateway, llm.Errorf(llm.Invalid, "%s", h.Gateway.Providers.Scrub(err.Error())))
		} else {
			w.Header().Set(RouteHeader, d.route)
			w.Header().Set("Content-Type", d.kind)
			_, _ = w.Write(d.body) // a client that has gone cannot be told
		}
	}
}

func (h *handler) images(r *http.Request, req media.Request) (d delivery, err error) {
	made, route, err := h.Gateway.Media.Images(r.Context(), req)
	if err != nil {
		return d, err
	}
	data := make([]map[string][]byte, len(made))
	for i, piece := range made {
		image, err := piece.Bytes(r.Context())
		if err != nil {
			return d, err
		}
		data[i] = map[string][]byte{"b64_json": image}
	}
	body, err := json.Marshal(map[string]any{"created": time.Now().Unix(), "data": data})
	return delivery{route, "application/json", body}, err
}

func (h *handler) speech(r *http.Request, req media.Request) (d delivery, err error) {
	audio, route, err := h.Gateway.Media.Speak(r.Context(), req)
	if err != nil {
		return d, err
	}
	body, err := audio.Bytes(r.Context())
	if req.Format == "" && http.DetectContentType(body) == "audio/wave" { // some providers have no MP3
		req.Format = "wav"
	}
	return delivery{route, cmp.Or(media.TypeOf("."+cmp.Or(req.Format, "mp3")), "audio/"+req.Format), body}, err
}

func (h *handler) transcription(r *http.Request, req media.Request) (delivery, error) {
	t, err := h.Gateway.Media.Transcribe(r.Context(), req)
	if req.Format == "" || strings.HasSuffix(req.Format, "json") {
		return delivery{t.Route, "application/json", t.Raw}, err
	}
	return delivery{t.Route, "text/plain; charset=utf-8", t.Raw}, err
}

// readMedia reads a request in JSON, or as a form.
func readMedia(w http.ResponseWriter, r *http.Request) (req media.Request, err error) {
	fields := map[string]any{}
	r.Body = http.MaxBytesReader(w, r.Body, wire.MaxBody)
	if form, notForm := r.MultipartReader(); notForm == nil {
		req.Sources, err = readForm(form, fields)
	} else {
		err = json.UnmarshalRead(r.Body, &fields)
	}
	if _, ours := errors.AsType[*llm.Error](err); ours {
		return req, err
	} else if err != nil {
		return req, llm.Errorf(llm.Invalid, "The request could not be read: %v.", err)
	}
	take := func(name string) string {
		defer delete(fields, name)
		switch value := fields[name].(type) {
		case nil:
		case string, float64, bool:
			return fmt.Sprint(value)
		default:
			err = llm.Errorf(llm.Invalid, "%s must be a string or a number.", name)
		}
		return ""
	}
	req.Model, req.Prompt, req.Voice = take("model"), cmp.Or(take("prompt"), take("input")), take("voice")
	req.Size, req.Format, req.Language = strings.TrimPrefix(take("size"), "auto"), take("response_format"), take("language")
	req.Conversation, req.Extra = clientOf(r).conversation, fields
	if err != nil {
		return req, err
	} else if req.Count, err = strconv.Atoi(cmp.Or(take("n"), "0")); err != nil {
		return req, llm.Errorf(llm.Invalid, "n must be a whole number.")
	} else if take("stream") == "true" || take("stream_format") == "sse" {
		return req, llm.Errorf(llm.Invalid, "Media is not streamed: leave out stream.")
	}
	return req, nil
}

func readForm(form *multipart.Reader, fields map[string]any) (sources []errand.File, err error) {
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return sources, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(part, media.LargestSource+1))
		if err != nil {
			return nil, err
		} else if part.FileName() == "" {
			fields[part.FormName()] = string(data)
			continue
		}
		file, err := media.Source(part.FileName(), data)
		switch {
		case err != nil:
			return nil, err
		case part.FormName() == "mask":
			fields["mask"] = []errand.File{file}
		default:
			sources = append(sources, file)
		}
	}
}
