package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/process"
)

// A PDF is read by a helper process, which can be killed when its time is up. WebAssembly
// that looks out for that itself runs four times as slowly.

// HelperCommand is the hidden command by which this binary becomes the helper. Its one argument is for [Help].
const HelperCommand = "pdf"

type pdfOrder struct {
	Reader Reader
	First  int
}

type pdfAnswer struct {
	Excerpt         Excerpt
	Refusal, Damage string
}

func (r Reader) askHelper(ctx context.Context, data []byte, first int) (Excerpt, error) {
	order, err := json.Marshal(pdfOrder{r, first})
	self, unknown := os.Executable()
	if err = errors.Join(err, unknown); err != nil {
		return Excerpt{}, refusef("starting the process that reads PDFs: %w", err)
	}
	cmd := process.Command(ctx, os.Environ(), self, HelperCommand, string(order))
	cmd.Stdin = bytes.NewReader(data)
	var answer pdfAnswer
	if out, err := cmd.Output(); err != nil && ctx.Err() != nil {
		return Excerpt{}, err
	} else if err = errors.Join(err, json.Unmarshal(out, &answer)); err != nil {
		return Excerpt{}, refusef("the process that reads PDFs failed: %w", err)
	}
	switch {
	case answer.Refusal != "":
		err = refusef("%s", answer.Refusal)
	case answer.Damage != "":
		err = errors.New(answer.Damage)
	}
	return answer.Excerpt, err
}

// Help is the helper's work: it carries out an order on the PDF that it is given.
func Help(ctx context.Context, order string, pdf io.Reader, out io.Writer) error {
	var o pdfOrder
	data, err := io.ReadAll(pdf)
	if err = errors.Join(err, json.Unmarshal([]byte(order), &o)); err != nil {
		return fmt.Errorf("reading the order: %w", err)
	}
	var answer pdfAnswer
	answer.Excerpt, err = o.Reader.readPDF(ctx, data, o.First)
	if _, named := errors.AsType[refusal](err); named {
		answer.Refusal = err.Error()
	} else if err != nil {
		answer.Damage = err.Error()
	}
	return json.MarshalWrite(out, answer)
}
