package console

import (
	"context"
	"crypto/hmac"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/media"
	"outrigger/internal/gateway/search"
	"outrigger/shells"
)

const (
	voicePart        = "media/voice"
	longestRecording = media.LargestSource + 1<<10
	mostMediaShown   = 24
)

func (c *Console) mediaPage() *page {
	return &page{
		path: "media", en: "Media", zh: "媒体", icon: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9h0",
		needs: []string{"images_and_video", "speech", "web_search"}, view: c.viewMedia,
		actions: map[string]action{"make": c.makeMedia},
		parts:   map[string]view{"made": c.mediaMade, "transcript": c.transcribeFile, "search": c.searchWeb},
		files:   map[string]http.HandlerFunc{"file": c.mediaFile, "recorder.js": recorderScript},
		uploads: map[string]http.HandlerFunc{"voice": c.transcribeVoice},
	}
}

func (c *Console) viewMedia(r *http.Request) (templ.Component, error) {
	features, on := visitOf(r.Context()).settings.Features, []string{}
	if features.ImagesAndVideo {
		on = append(on, "image", "video")
	}
	if features.Speech {
		on = append(on, "speech", "transcription")
	}
	if features.WebSearch {
		on = append(on, "search")
	}
	p, err := c.project(r)
	models, failure := c.app.Local.MediaModels(r.Context())
	return mediaView(p, on, on[max(0, slices.Index(on, field(r, "tab")))], models), errors.Join(err, failure)
}

// mediaOrder reads a form, whose files must be the project's own.
func (c *Console) mediaOrder(r *http.Request) (app.MediaOrder, error) {
	p, err := c.project(r)
	o := app.MediaOrder{Folder: p.folder, Request: media.Request{
		Product: config.Product(field(r, "product")), Model: field(r, "model"), Prompt: typed(r, "prompt"),
		Size: field(r, "size"), Seconds: number(r, "seconds"), Extend: field(r, "extend") != "", Voice: field(r, "voice"),
	}}
	for line := range strings.Lines(typed(r, "from")) {
		if path := strings.TrimSpace(line); path != "" {
			o.Paths, err = append(o.Paths, path), errors.Join(err, inProject(r, p.folder, path))
		}
	}
	return o, err
}

func (c *Console) makeMedia(r *http.Request) (string, error) {
	o, err := c.mediaOrder(r)
	if err == nil {
		_, err = c.app.Local.MakeMedia(r.Context(), o)
	}
	return t(r.Context(), "Begun. It will appear below.", "已开始，完成后会显示在下方。"), err
}

// A mediaJob is a job with the latest word of its progress.
type mediaJob struct {
	job.Job
	progress string
}

func (c *Console) mediaMade(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	if err != nil {
		return nil, err
	}
	jobs, err := c.app.Local.ListJobs(r.Context(), job.Filter{Folder: p.folder})
	var shown []mediaJob
	for _, j := range jobs {
		if j.Kind != field(r, "product") || len(shown) == mostMediaShown {
			continue
		}
		row := mediaJob{Job: j}
		if j.State == job.Running {
			out, _ := c.app.Local.ReadJob(r.Context(), job.Cursor{ID: j.ID}) // it is only news
			row.progress = strings.Join(out.Lines[max(len(out.Lines)-1, 0):], "")
		}
		shown = append(shown, row)
	}
	return ifChanged(r, err, shown, mediaRows(shown))
}

// mediaLink is signed, since a GET needs only the cookie, which other local servers are sent too.
func mediaLink(ctx context.Context, folder, name string) string {
	return link("media/file", "folder", folder, "name", name, "pass", visitOf(ctx).console.mediaPass(folder, name))
}

func (c *Console) mediaPass(folder, name string) string {
	return c.sign("media", filepath.Join(folder, name))
}

// mediaFile serves an image, a video or audio from a project's shelf, and nothing else.
func (c *Console) mediaFile(w http.ResponseWriter, r *http.Request) {
	p, err := c.project(r)
	name := filepath.Base(field(r, "name"))
	if err != nil || media.TypeOf(name) == "" || !hmac.Equal([]byte(field(r, "pass")), []byte(c.mediaPass(p.folder, name))) {
		http.NotFound(w, r)
		return
	}
	f, err := os.OpenInRoot(p.folder, filepath.Join(string(media.ShelfOf("")), name))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer f.Close() //nolint:errcheck // nothing was written
	w.Header().Set("Content-Type", media.TypeOf(name))
	w.Header().Set("Cache-Control", "private, max-age=3600")
	http.ServeContent(w, r, name, time.Time{}, f)
}

func (c *Console) transcribeFile(r *http.Request) (templ.Component, error) {
	o, err := c.mediaOrder(r)
	if err != nil {
		return nil, err
	}
	said, err := c.app.Local.Transcribe(r.Context(), o)
	return transcriptText(said), err
}

func (c *Console) searchWeb(r *http.Request) (templ.Component, error) {
	found, err := c.app.Local.SearchWeb(r.Context(), search.Query{Text: field(r, "query")})
	return searchResults(found), err
}

// recorderScript serves the recorder that dsh's page has too.
func recorderScript(w http.ResponseWriter, _ *http.Request) {
	bundle, _ := shells.Bundle("dsh") // it is embedded
	w.Header().Set("Content-Type", "text/javascript")
	_, _ = w.Write(bundle["recorder.js"]) // the browser has gone
}

// transcribeVoice answers the recorder.
func (c *Console) transcribeVoice(w http.ResponseWriter, r *http.Request) {
	said, err := c.hear(r)
	w.Header().Set("Content-Type", "application/json")
	answer := map[string]string{"text": said.Text}
	if err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
		answer["problem"] = c.app.Scrub(err.Error())
	}
	_ = json.MarshalWrite(w, answer) // the browser has gone
}

func (c *Console) hear(r *http.Request) (said media.Transcript, err error) {
	file, _, err := r.FormFile("file")
	if err != nil {
		return said, err
	}
	data, err := io.ReadAll(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return said, err
	}
	source, err := media.Source("voice.wav", data)
	if err != nil {
		return said, err
	}
	return c.app.Gateway.Media.Transcribe(r.Context(), media.Request{Sources: []errand.File{source}})
}
