package errand

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/secret"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/wire"
)

const longestAnswer = 128 << 20

// A Call is one attempt's line to a provider.
type Call struct {
	provider.Account
	Model  *catalog.Model // nil outside [Runner.Run]
	Header http.Header    // sent with each request
	Usage  llm.Usage      // for the ledger, if tokens were counted

	providers *provider.Registry
	secrets   *secret.Session // nil unless the route is one that secrets are kept from
	sent      bool
	answered  http.Header
}

// Call returns a line that goes round the router, for asking after work that is paid for.
func (r Runner) Call(p *provider.Provider, key provider.Key) *Call {
	return &Call{Account: provider.Account{Provider: p, Key: key, Sign: signer(p.Contract)}, Header: http.Header{}, providers: r.Providers}
}

// Mask returns the user's text as this route may see it.
func (c *Call) Mask(text string) string {
	if c.secrets == nil {
		return text
	}
	return llm.Text(c.secrets.Mask(string(rawjson.Quote(text)), 1)).Plain()
}

// Links returns the client for the addresses that the provider hands out.
func (c *Call) Links() *http.Client { return c.providers.Links(c.Account) }

// An Object is a JSON object, from which empty strings, zeros and nils are left out.
type Object map[string]any

// MarshalJSONTo implements [json.MarshalerTo].
func (o Object) MarshalJSONTo(e *jsontext.Encoder) error { return json.MarshalEncode(e, o.set()) }

func (o Object) set() map[string]any {
	set := maps.Clone(o)
	maps.DeleteFunc(set, func(_ string, v any) bool { return v == nil || v == "" || v == 0 })
	return set
}

// A Form is sent as multipart/form-data. A field may be a list of [File].
type Form Object

// A File is one to upload.
type File struct {
	Name, Type string
	Data       []byte
}

func (f Form) encode() (body []byte, kind string) {
	var out bytes.Buffer // which no write can fail
	w, fields := multipart.NewWriter(&out), Object(f).set()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		files, are := fields[name].([]File)
		if !are {
			_ = w.WriteField(name, fmt.Sprint(fields[name]))
		}
		for _, file := range files {
			part, _ := w.CreatePart(textproto.MIMEHeader{"Content-Disposition": {multipart.FileContentDisposition(name, file.Name)}, "Content-Type": {file.Type}})
			out.Grow(len(file.Data) + bytes.MinRead) // with room for what follows, or it would be copied again
			_, _ = part.Write(file.Data)
		}
	}
	_ = w.Close()
	return out.Bytes(), w.FormDataContentType()
}

// Bytes asks for reference, posting body unless that is nil. A status of failure is a [wire.Refusal].
func (c *Call) Bytes(ctx context.Context, reference string, body any) (answer []byte, err error) {
	var payload []byte
	header := c.Header.Clone()
	if form, is := body.(Form); is {
		var kind string
		payload, kind = form.encode()
		header.Set("Content-Type", kind)
	} else if body != nil {
		header.Set("Content-Type", "application/json")
		if payload, err = json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, err
		}
	}
	c.sent = true
	resp, err := c.providers.Do(ctx, c.Account, reference, header, payload)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	c.answered = resp.Header
	read := bytes.NewBuffer(make([]byte, 0, min(max(resp.ContentLength, 0), longestAnswer)+bytes.MinRead))
	switch _, err = read.ReadFrom(io.LimitReader(resp.Body, longestAnswer+1)); {
	case resp.StatusCode/100 != 2:
		return nil, &wire.Refusal{Status: resp.StatusCode, Body: string(read.Next(64 << 10))}
	case read.Len() > longestAnswer:
		return nil, fmt.Errorf("%w: it is larger than %d MiB", wire.ErrMalformed, longestAnswer>>20)
	}
	return read.Bytes(), err
}

// ErrNotJSON is the failure of an answer that should have been.
var ErrNotJSON = fmt.Errorf("%w: it is not JSON (is the provider's base_url right?)", wire.ErrMalformed)

// JSON is [Call.Bytes] for an answer in JSON. An empty one has no fields.
func (c *Call) JSON(ctx context.Context, reference string, body any) (gjson.Result, error) {
	answer, err := c.Bytes(ctx, reference, body)
	if err == nil && len(answer) > 0 && !gjson.ValidBytes(answer) {
		err = ErrNotJSON
	}
	return gjson.ParseBytes(answer), err
}

// Lacking is the error for an answer that lacks what was asked for: the refusal
// inside it, wherever vendors put one, or else that it is malformed.
func Lacking(answer gjson.Result, what string) error {
	return cmp.Or(Trouble(answer), fmt.Errorf("%w: it holds no %s", wire.ErrMalformed, what))
}

// Trouble returns the refusal inside an answer whose status was good, or nil.
func Trouble(answer gjson.Result) error {
	status, code, words := http.StatusBadRequest, "", ""
	switch minimax := answer.Get("base_resp.status_code").Int(); {
	case minimax != 0:
		statuses := map[int64]int{1000: 500, 1001: 500, 1002: http.StatusTooManyRequests, 1004: http.StatusUnauthorized, 1008: http.StatusPaymentRequired}
		status, words = cmp.Or(statuses[minimax], status), First(answer, "base_resp.status_msg")
	case !slices.Contains([]string{"", "0", "200"}, answer.Get("code").String()):
		code, words = answer.Get("code").String(), First(answer, "message", "msg", "error")
	default:
		code = First(answer, "error.code", "data.0.error.code")
		words = First(answer, "error.message", "error", "data.0.error.message", "promptFeedback.blockReason",
			`candidates.#(finishReason!="STOP").finishReason`, "predictions.0.raiFilteredReason")
		if words == "" {
			return nil
		}
	}
	return Refusal(status, code, words)
}

// Refusal words a refusal as the failure table reads them.
func Refusal(status int, code, words string) error {
	body, err := json.Marshal(Object{"code": code, "message": words}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return errors.Join(&wire.Refusal{Status: status, Body: string(body)}, err)
}

// First returns the first of the paths that holds anything.
func First(answer gjson.Result, paths ...string) string {
	for _, path := range paths {
		if text := answer.Get(path).String(); text != "" {
			return text
		}
	}
	return ""
}
