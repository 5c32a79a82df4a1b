package app

import (
	"context"
	"errors"
	"io"
	"sync"

	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
)

// Local is the part of the product that needs no server. It opens nothing until
// that is used, because a hook runs before every tool call.
type Local struct {
	Home string
	// Brief says that the process exits after one small job, as a hook does.
	Brief bool
	// Settings reads the file once. A process that lasts replaces it with a
	// function that gives the settings now in force.
	Settings      func() (*config.Settings, error)
	Conversations func() (*conversation.Store, error)

	// Ask has the server perform an [Operation], starting it if need be.
	Ask func(ctx context.Context, operation string, in, out any) error
	// Open says whether an agent may choose a model.
	Open func(ctx context.Context, model string) (bool, error)
	// Detach runs a command of Outrigger's that outlives this process. It may be nil.
	Detach func(args ...string) error

	server *App // nil in any other process

	mu    sync.Mutex
	parts map[string]io.Closer
}

// NewLocal returns the local parts of a home.
func NewLocal(home string) *Local {
	l := &Local{Home: home, parts: map[string]io.Closer{}}
	l.Settings = sync.OnceValues(func() (*config.Settings, error) { return config.Load(home) })
	l.Conversations = func() (*conversation.Store, error) {
		return part(l, "conversations", func() (*conversation.Store, error) { return conversation.Open(home) })
	}
	return l
}

// part opens something on first use, and keeps it until l closes. A failure is not
// remembered. The function open must not ask for another part.
func part[T io.Closer](l *Local, name string, open func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if opened, ok := l.parts[name]; ok {
		return opened.(T), nil
	}
	opened, err := open()
	if err == nil {
		l.parts[name] = opened
	}
	return opened, err
}

// Close closes what was opened.
func (l *Local) Close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, opened := range l.parts {
		err = errors.Join(err, opened.Close())
	}
	clear(l.parts)
	return err
}

// A feature is one subject's share of the tool table, the hook pipeline and the
// server's operations. Declaring one does no work.
type feature struct {
	tools    tool.Table
	steps    []hook.Step
	standing []hook.Standing
	review   func(context.Context, *hook.Event, hook.Decision) hook.Decision // as in [hook.Pipeline]; one feature has it

	operations []Operation
	resumes    map[string]func(*App, context.Context, *job.Handle) (string, error) // by kind, as in [job.Options]
}

// features is the order of the tools that a model sees, and of every hook's steps.
func (l *Local) features() []feature {
	return []feature{
		l.relayFeature(), l.guardFeature(), l.fenceFeature(), l.gatewayFeature(), l.contextFeature(), l.rehydrationFeature(),
		l.languageFeature(), l.checkpointFeature(), l.graphFeature(), l.lspFeature(),
		l.engineFeature(), l.runFeature(), l.filesFeature(), l.subagentFeature(), l.jobFeature(),
		l.memoryFeature(), l.reviewFeature(), l.advisorFeature(),
		l.councilFeature(), l.verifyFeature(), l.teamFeature(), l.mcpServersFeature(), l.skillFeature(), l.documentFeature(),
		l.scheduleFeature(), l.chainFeature(), l.mediaFeature(), l.webSearchFeature(), l.inboxFeature(),
	}
}

// Tools returns every tool, on or off.
func (l *Local) Tools() (all tool.Table) {
	for _, f := range l.features() {
		all = append(all, f.tools...)
	}
	return all
}

// EnabledTools returns the tools whose features are on.
func (l *Local) EnabledTools() (tool.Table, error) {
	settings, err := l.Settings()
	if err != nil {
		return nil, err
	}
	on := settings.Features.All()
	tools := l.Tools().Enabled(func(feature string) bool { return on[feature] }).Behind(l.admit).Behind(l.fenced)
	if settings.Context.DeferTools || settings.Features.MCPServers && len(settings.Servers) > 0 {
		tools = tools.Relaying(l.outside(), settings.Context.DeferTools)
	}
	return tools, nil
}

// Pipeline returns the steps of every hook.
func (l *Local) Pipeline() *hook.Pipeline {
	p := &hook.Pipeline{Store: l.Conversations, Ask: l.askUser}
	for _, f := range l.features() {
		p.Steps, p.Standing = append(p.Steps, f.steps...), append(p.Standing, f.standing...)
		if f.review != nil {
			p.Review = f.review
		}
	}
	return p
}
