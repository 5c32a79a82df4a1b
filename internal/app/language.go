package app

import (
	"context"
	"fmt"

	"outrigger/internal/base/hook"
)

const languageGuidance = "Write your replies to the user in %s. Leave code, commands and identifiers as they are."

func (l *Local) languageFeature() feature {
	text := func(_ context.Context, e *hook.Event) (string, error) {
		settings, err := l.Settings()
		if err != nil || settings.ResponseLanguage == "" || e.Parent != "" { // a subagent writes to its parent
			return "", err
		}
		return fmt.Sprintf(languageGuidance, settings.ResponseLanguage), nil
	}
	return feature{standing: []hook.Standing{{Name: "response-language", Guidance: languageGuidance, Text: text}}}
}
