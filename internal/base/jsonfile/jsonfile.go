// Package jsonfile reads the JSON that people write, and says where a mistake is.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads the UTF-8 text of the file with that name. Keys match whatever their case and
// underscores. An error begins with NAME:LINE:COLUMN.
func Decode(name string, text []byte, into any, options ...json.Options) error {
	err := json.Unmarshal(text, into, append(options, json.MatchCaseInsensitiveNames(true))...)
	if err == nil {
		return nil
	}
	var offset int64
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = e.ByteOffset, e.Err
	} else if e, ok := errors.AsType[*json.SemanticError](err); ok {
		offset, err = e.ByteOffset, explain(e)
	}
	before := text[:min(int(offset), len(text))]
	return fmt.Errorf("%s:%d:%d: %w", name, 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'), err)
}

func explain(e *json.SemanticError) error {
	kinds := map[reflect.Kind]string{
		reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
		reflect.String: "a string", reflect.Bool: "true or false", reflect.Int: "a whole number",
	}
	switch {
	case errors.Is(e, json.ErrUnknownName):
		return fmt.Errorf("there is no key %q", e.JSONPointer.LastToken())
	case e.GoType == nil || kinds[e.GoType.Kind()] == "":
		return e
	}
	return fmt.Errorf("%s must be %s", strings.TrimSpace("the value "+string(e.JSONPointer)), kinds[e.GoType.Kind()])
}
