package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/media"
)

func (l *Local) mediaFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "media", Effect: tool.Writes, Rare: true, Feature: "images_and_video",
				Description: "Generate or edit media. action: image, video, extend.",
			}, l.mediaTool),
			tool.Declare(tool.Tool{
				Name: "speech", Effect: tool.Writes, Rare: true, Feature: "speech",
				Description: "action: speak text, transcribe path.",
			}, l.speechTool),
		},
		operations: []Operation{serves((*App).makeMedia), serves((*App).transcribe), serves((*App).mediaModels)},
		resumes: map[string]func(*App, context.Context, *job.Handle) (string, error){
			string(config.Video): func(a *App, ctx context.Context, h *job.Handle) (string, error) {
				return a.Gateway.Media.Resume(ctx, h)
			},
		},
	}
}

// A MediaOrder is a request whose sources are files of a project.
type MediaOrder struct {
	Request media.Request
	Folder  string
	Paths   []string
}

// MakeMedia begins the job that makes an image, a video or speech.
func (l *Local) MakeMedia(ctx context.Context, o MediaOrder) (job.Job, error) {
	return onServer(ctx, l, (*App).makeMedia, o)
}

func (a *App) makeMedia(ctx context.Context, o MediaOrder) (j job.Job, err error) {
	r := o.Request
	if o.Folder == "" {
		return j, errors.New("the project's folder is not known, so there is nowhere to save it")
	} else if r.Sources, err = a.Local.mediaSources(o); err != nil {
		return j, err
	} else if err := a.Gateway.Media.Prepare(ctx, &r); err != nil {
		return j, err
	}
	shelf, err := media.ShelfOf(o.Folder).Open() // before anything is paid for
	if err != nil {
		return j, err
	}
	defer shelf.Close() //nolint:errcheck // it is only a handle
	return with(a.Jobs, func(jobs *job.Registry) (job.Job, error) {
		return jobs.Start(job.Job{Kind: string(r.Product), Title: r.Prompt, Folder: o.Folder, Conversation: r.Conversation},
			func(ctx context.Context, h *job.Handle) (string, error) { return a.Gateway.Media.Make(ctx, h, r) })
	})
}

// Transcribe returns what is said in the order's one file.
func (l *Local) Transcribe(ctx context.Context, o MediaOrder) (media.Transcript, error) {
	return onServer(ctx, l, (*App).transcribe, o)
}

func (a *App) transcribe(ctx context.Context, o MediaOrder) (t media.Transcript, err error) {
	if o.Request.Sources, err = a.Local.mediaSources(o); err != nil {
		return t, err
	}
	return a.Gateway.Media.Transcribe(ctx, o.Request)
}

// mediaSources reads an order's files, but none that the guard would keep from an agent.
func (l *Local) mediaSources(o MediaOrder) (sources []errand.File, err error) {
	if len(o.Paths) > media.MostSources {
		return nil, fmt.Errorf("give at most %d files", media.MostSources)
	}
	for _, path := range o.Paths {
		if path, err = l.readable(o.Folder, path); err != nil {
			return nil, err
		} else if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
			return nil, fmt.Errorf("there is no file %s", path)
		}
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(f, media.LargestSource+1))
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, err
		}
		source, err := media.Source(path, data)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// MediaModels are the models that make media, and the one that each product now gets.
type MediaModels struct {
	Models   []*catalog.Model          `json:"models"`
	Defaults map[config.Product]string `json:"defaults"`
}

// MediaModels returns them as the catalog now stands.
func (l *Local) MediaModels(ctx context.Context) (MediaModels, error) {
	return onServer(ctx, l, (*App).mediaModels, none{})
}

func (a *App) mediaModels(ctx context.Context, _ none) (MediaModels, error) {
	snapshot := a.Catalog.Snapshot(ctx)
	all := MediaModels{Models: snapshot.Media, Defaults: map[config.Product]string{}}
	for _, p := range config.Products() {
		all.Defaults[p] = media.Default(snapshot, p)
	}
	return all, nil
}

type mediaInput struct {
	Action  string   `json:"action"`
	Prompt  string   `json:"prompt"`
	Files   []string `json:"files,omitempty"`
	Size    string   `json:"size,omitempty"`
	Seconds int      `json:"seconds,omitempty"`
}

func (l *Local) mediaTool(ctx context.Context, caller tool.Caller, in mediaInput) (string, error) {
	product, known := map[string]config.Product{"image": config.Image, "video": config.Video, "extend": config.Video}[in.Action]
	if !known {
		return "", fmt.Errorf("there is no action %q: use image, video or extend", in.Action)
	}
	r := media.Request{Product: product, Prompt: in.Prompt, Size: in.Size, Seconds: in.Seconds, Extend: in.Action == "extend"}
	answer, err := l.madeFor(ctx, caller, r, in.Files)
	for path := range strings.SplitSeq(answer, "\n") {
		if product == config.Image && filepath.IsAbs(path) {
			picture, _ := os.ReadFile(path) // the result says so if it is none
			tool.Show(ctx, picture)
		}
	}
	return answer, err
}

type speechInput struct {
	Action string `json:"action"`
	Input  string `json:"input"`
}

func (l *Local) speechTool(ctx context.Context, caller tool.Caller, in speechInput) (string, error) {
	switch in.Action {
	case "speak":
		return l.madeFor(ctx, caller, media.Request{Product: config.Speech, Prompt: in.Input}, nil)
	case "transcribe":
		t, err := l.Transcribe(ctx, MediaOrder{media.Request{Conversation: caller.Conversation}, caller.Folder, []string{in.Input}})
		return t.Text, err
	}
	return "", fmt.Errorf("there is no action %q: use speak or transcribe", in.Action)
}

// madeFor works in a job, so that what is paid for is kept though the host gives up on the call.
func (l *Local) madeFor(ctx context.Context, caller tool.Caller, r media.Request, paths []string) (string, error) {
	r.Conversation = caller.Conversation
	j, err := l.MakeMedia(ctx, MediaOrder{r, caller.Folder, paths})
	if err != nil {
		return "", err
	}
	return l.jobAnswer(ctx, caller, j.ID)
}
