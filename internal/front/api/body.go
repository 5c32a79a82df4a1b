package api

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"
	"unsafe"

	"github.com/klauspost/compress/zstd"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/wire"
)

func tooLarge() error {
	return llm.Errorf(llm.TooLarge, "The request body is larger than %d MiB. Compact the conversation, or send fewer attachments.", wire.MaxBody>>20)
}

// readBody returns the request's body, decompressed. The decoded request keeps
// slices of it, so it has memory of its own that nothing writes to again.
func readBody(w http.ResponseWriter, r *http.Request) (string, error) {
	if r.ContentLength > wire.MaxBody {
		return "", tooLarge()
	}
	in, err := decompress(http.MaxBytesReader(w, r.Body, wire.MaxBody), r.Header.Get("Content-Encoding"))
	var body bytes.Buffer
	if err == nil {
		defer in.Close()
		body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
		_, err = body.ReadFrom(io.LimitReader(in, wire.MaxBody+1))
	}
	_, overLimit := errors.AsType[*http.MaxBytesError](err)
	if _, ours := errors.AsType[*llm.Error](err); ours {
		return "", err
	} else if overLimit || body.Len() > wire.MaxBody || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return "", tooLarge()
	} else if err != nil {
		return "", llm.Errorf(llm.Invalid, "The request body could not be read: %v.", err)
	}
	return unsafe.String(unsafe.SliceData(body.Bytes()), body.Len()), nil
}

func decompress(body io.ReadCloser, encoding string) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip":
		return gzip.NewReader(body)
	case "deflate":
		return zlib.NewReader(body)
	case "zstd":
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(wire.MaxBody))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	default:
		return nil, llm.Errorf(llm.Unsupported, "Content-Encoding %.40q is not supported. Use zstd, gzip, deflate or none.", encoding)
	}
}
