package app

import (
	"context"
	"errors"
	"path/filepath"

	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/document"
)

func (l *Local) documentFeature() feature {
	return feature{tools: tool.Table{tool.Declare(tool.Tool{
		Name: "read_document", Effect: tool.Reads, Rare: true, Feature: "documents",
		Description: "Read a PDF, docx, xlsx, pptx, ipynb or HTML file as paged text.",
	}, l.documentTool)}}
}

type documentInput struct {
	Path string `json:"path"`
	Page int    `json:"page,omitempty" jsonschema:"the first page, from 1"`
}

func (l *Local) documentTool(ctx context.Context, caller tool.Caller, in documentInput) (string, error) {
	if caller.Folder == "" && !filepath.IsAbs(in.Path) {
		return "", errors.New("the project's folder is not known: give an absolute path")
	}
	e, err := l.ReadDocument(ctx, caller.Folder, in.Path, in.Page, false)
	if err != nil {
		return "", err
	}
	return e.Text + "\n" + e.Footer(), nil
}

// ReadDocument reads from a page on, as much as fits a tool's result or else the whole. It
// refuses what the guard would keep an agent from reading.
func (l *Local) ReadDocument(ctx context.Context, folder, path string, page int, whole bool) (document.Excerpt, error) {
	path, err := l.readable(folder, path)
	if err != nil {
		return document.Excerpt{}, err
	}
	return document.Reader{Cache: filepath.Join(l.Home, "cache", "pdf"), Whole: whole}.Read(ctx, path, page)
}
