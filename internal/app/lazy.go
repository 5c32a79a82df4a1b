package app

import (
	"errors"
	"sync"
)

// A lazy is a part of the server that has goroutines of its own, and opens on first use.
// A failure is not remembered.
type lazy[T any] struct {
	mu     sync.Mutex
	part   *T
	closed bool
}

func (z *lazy[T]) get(open func() (*T, error)) (_ *T, err error) {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.part == nil && z.closed {
		return nil, errors.New("the server is stopping: try again")
	} else if z.part == nil {
		z.part, err = open()
	}
	return z.part, err
}

// count asks the part for a number, which is zero if it was never opened.
func (z *lazy[T]) count(of func(*T) int) int {
	z.mu.Lock()
	part := z.part
	z.mu.Unlock()
	if part == nil {
		return 0
	}
	return of(part)
}

// closer returns a function that ends the part. Its goroutines may still ask for it meanwhile.
func (z *lazy[T]) closer(end func(*T) error) func() error {
	return func() error {
		z.mu.Lock()
		part := z.part
		z.closed = true
		z.mu.Unlock()
		if part == nil {
			return nil
		}
		return end(part)
	}
}

// with opens a part, and uses it.
func with[Part, Out any](open func() (Part, error), use func(Part) (Out, error)) (out Out, err error) {
	part, err := open()
	if err != nil {
		return out, err
	}
	return use(part)
}
