package app

import (
	"context"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
)

// Inbox returns the letters that wait for conversations.
func (l *Local) Inbox() conversation.Inbox { return conversation.Inbox{Home: l.Home} }

// inboxFeature comes last, so that it delivers what the steps before it have just posted.
func (l *Local) inboxFeature() feature {
	return feature{steps: []hook.Step{{Name: "inbox", On: []hook.Kind{hook.Prompt, hook.AfterTool, hook.Stop}, Run: l.deliver}}}
}

func (l *Local) deliver(_ context.Context, e *hook.Event) (hook.Decision, error) {
	text, err := l.Inbox().Take(e.Conversation, e.Kind == hook.Stop)
	if e.Kind == hook.Stop && text != "" {
		return hook.Decision{Verdict: hook.Continue, Reason: text}, err
	}
	return hook.Decision{Context: text}, err
}
