package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	callPatience = 10 * time.Minute
	longestText  = 1 << 20
)

// A Result is a tool's answer.
type Result struct {
	Text   string   `json:"text"`
	Images [][]byte `json:"images,omitempty"`
	Failed bool     `json:"failed,omitzero"` // the text says why
}

// Call calls a tool, starting its server in env if need be. A call is never repeated,
// since one whose answer was lost may have done its work.
func (p *Pool) Call(ctx context.Context, s Server, env []string, name string, input jsontext.Value) (r Result, err error) {
	patience := cmp.Or(s.Timeout.Duration, callPatience)
	err = p.use(ctx, s, env, func(c *connection) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		answer, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: verbatim(input)})
		switch refusal, refused := errors.AsType[*jsonrpc.Error](err); {
		case err == nil:
			r = read(answer)
			if r.Text = c.scrub(r.Text); len(r.Text) > longestText {
				r.Text = strings.ToValidUTF8(r.Text[:longestText], "") + "\n(The rest is left out: a result has at most 1 MiB.)"
			}
			return nil
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return fmt.Errorf("the MCP server %s did not answer within %v, and may still do the work", s.Name, patience)
		case refused && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeInternalError):
			return fmt.Errorf("the MCP server %s refused the call: %s", s.Name, c.scrub(refusal.Message))
		}
		return fmt.Errorf("calling the MCP server %s: %w", s.Name, c.explain(err))
	})
	return r, err
}

// verbatim is JSON that the SDK's encoder passes on as it is.
type verbatim []byte

func (v verbatim) MarshalJSON() ([]byte, error) { return v, nil }

func read(answer *sdk.CallToolResult) Result {
	r := Result{Failed: answer.IsError}
	var texts []string
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, content.Text)
		case *sdk.ImageContent:
			r.Images = append(r.Images, content.Data)
		case *sdk.AudioContent:
			texts = append(texts, fmt.Sprintf("(%d bytes of %s are left out.)", len(content.Data), content.MIMEType))
		case *sdk.ResourceLink:
			texts = append(texts, strings.TrimSpace(content.Name+": "+content.URI+" "+content.Description))
		case *sdk.EmbeddedResource:
			switch file := content.Resource; {
			case file == nil:
			case file.Blob == nil:
				texts = append(texts, file.URI+":\n"+file.Text)
			case strings.HasPrefix(file.MIMEType, "image/"):
				r.Images = append(r.Images, file.Blob)
			case strings.HasPrefix(file.MIMEType, "text/"):
				texts = append(texts, file.URI+":\n"+strings.ToValidUTF8(string(file.Blob), "\uFFFD"))
			default:
				texts = append(texts, fmt.Sprintf("(%s is left out: it is %d bytes of %s.)", file.URI, len(file.Blob), file.MIMEType))
			}
		}
	}
	if texts == nil && answer.StructuredContent != nil { // otherwise the text repeats it
		data, _ := json.Marshal(answer.StructuredContent, json.Deterministic(true)) // it was read from JSON
		texts = append(texts, string(data))
	}
	r.Text = cmp.Or(strings.Join(texts, "\n"), "(No text.)")
	return r
}
