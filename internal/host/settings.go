package host

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object of a host's settings.
type Object = map[string]any

// ParseSettings reads settings that the user wrote. No text is no settings.
func ParseSettings(text []byte) (Object, error) {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if len(text) == 0 {
		return Object{}, nil
	}
	var settings Object
	if err := json.Unmarshal(text, &settings, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, fmt.Errorf("it must be a JSON object, without comments: %w", err)
	}
	if settings == nil {
		return nil, errors.New("it must be a JSON object")
	}
	return settings, nil
}

// Overlay puts ours over the user's settings, object by object.
func Overlay(settings, ours Object) {
	for key, value := range ours {
		inner, isObject := value.(Object)
		if theirs, both := settings[key].(Object); both && isObject {
			Overlay(theirs, inner)
		} else {
			settings[key] = value
		}
	}
}

// Encode writes settings as JSON, the same way every time.
func Encode(settings any) ([]byte, error) {
	return json.Marshal(settings, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}
