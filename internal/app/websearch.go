package app

import (
	"context"

	"outrigger/internal/base/tool"
	"outrigger/internal/gateway/search"
)

func (l *Local) webSearchFeature() feature {
	return feature{
		tools: tool.Table{tool.Declare(tool.Tool{
			Name: "web_search", Effect: tool.Reads, Rare: true, Feature: "web_search", Description: "Search the web.",
		}, l.webSearchTool)},
		operations: []Operation{serves((*App).searchWeb)},
	}
}

func (a *App) searchWeb(ctx context.Context, q search.Query) (search.Found, error) {
	return a.Gateway.Search.Find(ctx, q)
}

// SearchWeb searches with the service that the user has picked.
func (l *Local) SearchWeb(ctx context.Context, q search.Query) (search.Found, error) {
	return onServer(ctx, l, (*App).searchWeb, q)
}

type webSearchInput struct {
	Query string `json:"query"`
}

func (l *Local) webSearchTool(ctx context.Context, caller tool.Caller, in webSearchInput) (string, error) {
	found, err := l.SearchWeb(ctx, search.Query{Text: in.Query, Conversation: caller.Conversation})
	if err != nil {
		return "", err
	}
	return found.Text(), nil
}
