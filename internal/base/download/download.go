// Package download is the one way in which a file is fetched.
package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// longestStall is how long a transfer may bring nothing before it counts as broken.
const longestStall = time.Minute

// The failures that another try would not mend.
var (
	ErrDigest   = errors.New("it is not the file that was expected")
	ErrTooLarge = errors.New("it is too large")
)

// A File is something to fetch.
type File struct {
	URL    string
	Digest []byte // SHA-256 or SHA-512, by its length; empty if none is known
	Most   int64  // bytes
}

// broken marks a failure that may not come again.
type broken struct{ error }

func (b broken) Unwrap() error { return b.error }

// To saves the file at path, for the user's eyes only. A broken transfer is tried once
// more. On any failure, path is as it was and nothing is left beside it.
func (f File) To(ctx context.Context, client *http.Client, path string) error {
	address, err := url.Parse(f.URL)
	if err != nil {
		return errors.New("downloading: the address is not valid")
	}
	err = f.try(ctx, client, path)
	if _, again := errors.AsType[broken](err); again && ctx.Err() == nil {
		err = f.try(ctx, client, path)
	}
	if err != nil { // the rest of an address may hold a credential
		return fmt.Errorf("downloading %s%s: %w", address.Host, address.Path, err)
	}
	return nil
}

func (f File) try(ctx context.Context, client *http.Client, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	if err = errors.Join(f.fetch(ctx, client, part), part.Sync(), part.Close()); err == nil {
		err = os.Rename(part.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(part.Name()))
	}
	return nil
}

func (f File) fetch(ctx context.Context, client *http.Client, into io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(longestStall, func() { cancel(fmt.Errorf("nothing came for %v", longestStall)) })
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return broken{errors.Unwrap(err)} // without the address
	}
	defer response.Body.Close()
	tooLarge := fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, f.Most)
	switch refusal := fmt.Errorf("the server answered %s", response.Status); {
	case response.StatusCode >= http.StatusInternalServerError:
		return broken{refusal}
	case response.StatusCode != http.StatusOK:
		return refusal
	case response.ContentLength > f.Most:
		return tooLarge
	}
	sum := sha256.New()
	if len(f.Digest) == sha512.Size {
		sum = sha512.New()
	}
	if len(f.Digest) > 0 {
		into = io.MultiWriter(into, sum)
	}
	switch n, err := io.Copy(into, io.LimitReader(watched{response.Body, stall}, f.Most+1)); {
	case err != nil:
		return err
	case n > f.Most:
		return tooLarge
	case len(f.Digest) > 0 && !bytes.Equal(sum.Sum(nil), f.Digest):
		return fmt.Errorf("%w: its digest is %x, not %x", ErrDigest, sum.Sum(nil), f.Digest)
	}
	return nil
}

// A watched body puts off the stall with each read, and tells its own failures from the disk's.
type watched struct {
	body  io.Reader
	stall *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	if w.stall.Reset(longestStall); err != nil && !errors.Is(err, io.EOF) {
		err = broken{err}
	}
	return n, err
}
