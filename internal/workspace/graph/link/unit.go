package link

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/base/syntax"
)

// A Unit is one file as others see it: source, or a manifest.
type Unit struct {
	Path string
	*syntax.File
	Manifest *Manifest
	IDs      []ID // by declaration

	language *syntax.Language
	table    *syntax.Table

	once     sync.Once
	children map[child][]int32
	globals  []Key // by declaration: its path of names, if it can be found by one
	offered  map[Key][]int32
}

type child struct {
	parent int32
	name   string
}

// NewUnit returns the unit of a source file.
func NewUnit(path string, f *syntax.File) *Unit {
	language := syntax.LanguageOf(path)
	return &Unit{Path: path, File: f, IDs: identify(path, f.Decls), language: language, table: language.Table()}
}

func (u *Unit) isGo() bool { return u.language != nil && u.language.Name == "Go" }

// ask returns a question that only the unit's family of languages answers.
func (u *Unit) ask(question Key) Key { return question.with(u.language.Family) }

// indexed returns u with its declarations ready to be looked up.
func (u *Unit) indexed() *Unit {
	u.once.Do(func() {
		u.children, u.offered = make(map[child][]int32, len(u.Decls)), map[Key][]int32{}
		u.globals = make([]Key, len(u.Decls))
		if u.table.Global {
			u.globals[0] = u.ask(askGlobal)
		}
		offer := func(key Key, decl int32) { u.offered[key] = append(u.offered[key], decl) }
		for i := int32(1); i < int32(len(u.Decls)); i++ {
			d := &u.Decls[i]
			if d.Flags&syntax.Local != 0 {
				continue
			}
			u.children[child{d.Parent, d.Name}] = append(u.children[child{d.Parent, d.Name}], i)
			switch around := u.globals[d.Parent]; {
			case d.Kind == syntax.Extension:
				offer(u.ask(askExtension).with(d.Name), i)
				u.globals[i] = u.path(around, d.Value) // so "class A::B" declares what "class B" in A would
			case around == 0 || d.Kind == syntax.Alias:
			case d.Kind == syntax.Namespace:
				u.globals[i] = around.with(d.Name)
			case d.Kind.IsType() || !u.Decls[d.Parent].Kind.IsType():
				u.globals[i] = around.with(d.Name)
				offer(u.globals[i], i)
			}
		}
	})
	return u
}

// path returns the key of a dotted name within a namespace, or 0.
func (u *Unit) path(around Key, name syntax.ExprID) Key {
	e := u.Exprs[name]
	if e.Op == syntax.Member {
		around = u.path(around, e.X)
	}
	if around == 0 || e.Op != syntax.Member && e.Op != syntax.Name {
		return 0
	}
	return around.with(e.Name)
}

// stem returns a path without its extension.
func stem(file string) string {
	return strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".d")
}

// Provides returns the keys by which other files may find u, which may be nil.
func (u *Unit) Provides() (keys []Key) {
	switch {
	case u == nil:
		return nil
	case u.Manifest != nil:
		name := path.Base(u.Path)
		return []Key{askManifest.with(u.Path), askManifests.with(name), askPackage.with(name).with(u.Manifest.Name)}
	case u.isGo():
		keys = append(keys, u.ask(askFolder).with(path.Dir(u.Path)))
		for _, imp := range u.Go.Imports {
			keys = append(keys, askImporters.with(imp.Path))
		}
	default:
		keys = u.places()
		for folder := path.Dir(u.Path); folder != "."; folder = path.Dir(folder) {
			keys = append(keys, u.ask(askFolder).with(folder))
		}
		for key := range u.indexed().offered {
			keys = append(keys, key)
		}
		for i, key := range u.globals {
			if key != 0 && u.Decls[i].Kind == syntax.Namespace {
				keys = append(keys, askNamespace.mix(uint64(key)))
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (u *Unit) places() []Key {
	return []Key{u.ask(askModule).with(stem(u.Path)), u.ask(askBase).with(path.Base(stem(u.Path)))}
}

// answers returns a digest of what u, which may be nil, says to each question.
// Go has rules of its own: see [goWorld.outdated].
func (u *Unit) answers() map[Key]uint64 {
	answers := map[Key]uint64{}
	say := func(question, digest Key) { answers[question] = uint64(digest.mix(answers[question])) }
	switch {
	case u == nil || u.isGo():
		return nil
	case u.Manifest != nil:
		digest := askManifest.with(fmt.Sprint(*u.Manifest))
		say(askManifest.with(u.Path), digest)
		say(askManifests.with(path.Base(u.Path)), askManifest.with(u.Manifest.Name))
		say(askPackage.with(path.Base(u.Path)).with(u.Manifest.Name), digest)
		return answers
	}
	for _, key := range u.places() {
		say(key, 1)
	}
	exprs := make([]Key, len(u.Exprs))
	for i, e := range u.Exprs {
		switch exprs[i] = Key(e.Op).with(e.Name); e.Op {
		case syntax.Name, syntax.Declared, syntax.Super:
			exprs[i] = exprs[i].mix(uint64(u.IDs[e.X]))
		case syntax.Call:
			exprs[i] = exprs[i].mix(uint64(exprs[e.X])).mix(uint64(e.Y))
		default:
			exprs[i] = exprs[i].mix(uint64(exprs[e.X])).mix(uint64(exprs[e.Y]))
		}
	}
	digests := make([]Key, len(u.Decls))
	for i := 1; i < len(u.Decls); i++ {
		d := &u.Decls[i]
		digests[i] = Key(u.IDs[i]).mix(uint64(d.Flags)).mix(uint64(d.Params)).mix(uint64(exprs[d.Value]))
		digests[i] = digests[i].mix(uint64(u.indexed().globals[i]))
		for _, base := range d.Bases {
			digests[i] = digests[i].mix(uint64(exprs[base]))
		}
		if say(Key(u.IDs[0]).with(d.Name), digests[i]); d.Kind == syntax.Method {
			say(u.ask(askMethod).with(d.Name), Key(u.IDs[i]).mix(uint64(d.Flags)))
		}
	}
	for key, decls := range u.indexed().offered {
		for _, i := range decls {
			say(key, digests[i])
		}
	}
	return answers
}
