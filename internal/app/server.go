package app

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"strings"
)

// An Operation is work that only the server can do, and that any process may ask for.
type Operation struct {
	Name string
	// Do reads the input with decode, and returns the output.
	Do func(ctx context.Context, a *App, decode func(into any) error) (any, error)
}

// none is the input or output of an operation that has none.
type none = struct{}

// serves declares a method of [App] as an operation, under the method's name.
func serves[In, Out any](method func(*App, context.Context, In) (Out, error)) Operation {
	return Operation{Name: nameOf(method), Do: func(ctx context.Context, a *App, decode func(any) error) (any, error) {
		var in In
		if err := decode(&in); err != nil {
			return nil, err
		}
		return method(a, ctx, in)
	}}
}

// onServer calls a method that some feature [serves]: directly in the server, and from any
// other process through [Local.Ask], as JSON.
func onServer[In, Out any](ctx context.Context, l *Local, method func(*App, context.Context, In) (Out, error), in In) (out Out, err error) {
	switch {
	case l.server != nil:
		return method(l.server, ctx, in)
	case l.Ask == nil:
		return out, errors.New("this needs the server, which cannot be reached from here")
	}
	err = l.Ask(ctx, nameOf(method), in, &out)
	return out, err
}

func nameOf(method any) string {
	name := runtime.FuncForPC(reflect.ValueOf(method).Pointer()).Name()
	return "app/" + name[strings.LastIndexByte(name, '.')+1:]
}

// Operations returns those of every feature.
func (l *Local) Operations() (all []Operation) {
	for _, f := range l.features() {
		all = append(all, f.operations...)
	}
	return all
}
