package rosdef

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// MaxDepth is the maximum nesting depth of message types.
const MaxDepth = 32

// A Library finds the layouts of message types. It is not safe for concurrent use.
type Library struct {
	directories []string
	pathsByType map[string][]string // the definition files under directories, by file name without extension
}

// NewLibrary returns a library of the built-in types and those defined under msgDirectories.
func NewLibrary(msgDirectories []string) *Library {
	return &Library{directories: msgDirectories}
}

// A lookupFunc returns the definition of a type, given its short name.
type lookupFunc func(name string) (text string, ok bool)

// FindLayouts returns the candidate layouts of a type in order of preference: from recordedDefinition (which may be empty or a stub),
// from the built-in definitions, and from the directories. Only a message can determine which is correct. It returns an error only if
// there is no candidate.
func (l *Library) FindLayouts(typeName, recordedDefinition string, version Version) ([]*Layout, error) {
	name := ShortenTypeName(typeName)
	bundle := splitBundle(name, recordedDefinition)
	lookupInBundle := func(name string) (string, bool) { text, ok := bundle[name]; return text, ok }

	var layouts []*Layout
	var firstErr error
	tryResolve := func(lookupRoot lookupFunc, nestedLookups ...lookupFunc) {
		text, ok := lookupRoot(name)
		if !ok {
			return
		}
		r := resolver{version: version, lookups: nestedLookups, bundle: bundle, resolved: map[string]*Layout{}}
		layout, err := r.resolveLayout(name, text)
		firstErr = cmp.Or(firstErr, err)
		if err == nil {
			layouts = append(layouts, layout)
		}
	}
	var builtins []lookupFunc
	for _, v := range listVariants(version) {
		builtins = append(builtins, func(name string) (string, bool) { return findBuiltinDefinition(name, v) })
	}
	for _, builtin := range builtins {
		tryResolve(lookupInBundle, lookupInBundle, builtin, l.findInDirectories)
	}
	for _, builtin := range builtins {
		tryResolve(builtin, builtin)
	}
	for _, builtin := range builtins {
		tryResolve(l.findInDirectories, builtin, l.findInDirectories)
	}
	if len(layouts) == 0 {
		return nil, cmp.Or(firstErr, newUndefinedError(typeName))
	}
	return layouts, nil
}

func newUndefinedError(typeName string) error {
	return fmt.Errorf("no definition of %s", cmp.Or(typeName, "its type"))
}

// A resolver links a type to the layouts of its nested types.
type resolver struct {
	version  Version
	lookups  []lookupFunc
	bundle   definitionMap
	resolved map[string]*Layout
	stack    []string // the types being resolved, outermost first
}

func (r *resolver) resolveLayout(name, text string) (*Layout, error) {
	if slices.Contains(r.stack, name) {
		return nil, fmt.Errorf("%s contains itself", name)
	}
	if len(r.stack) == MaxDepth {
		return nil, fmt.Errorf("%s is nested more than %d deep", r.stack[0], MaxDepth)
	}
	fields, err := parseFields(text, r.version)
	if err != nil {
		return nil, fmt.Errorf("in the definition of %s, %w", name, err)
	}
	r.stack = append(r.stack, name)
	for i, f := range fields {
		if f.Primitive == Nested {
			if fields[i].Layout, err = r.resolveNested(f.typeName, path.Dir(name)); err != nil {
				return nil, err
			}
		}
	}
	r.stack = r.stack[:len(r.stack)-1]
	r.resolved[name] = &Layout{Fields: fields}
	return r.resolved[name], nil
}

// resolveNested resolves a type reference in a definition from package pkg.
func (r *resolver) resolveNested(reference, pkg string) (*Layout, error) {
	name := r.qualifyName(reference, pkg)
	if layout := r.resolved[name]; layout != nil {
		return layout, nil
	}
	for _, lookup := range r.lookups {
		if text, ok := lookup(name); ok {
			return r.resolveLayout(name, text)
		}
	}
	return nil, newUndefinedError(name)
}

func (r *resolver) qualifyName(reference, pkg string) string {
	if strings.Contains(reference, "/") {
		return reference
	}
	name := path.Join(pkg, reference)
	if _, ok := r.bundle[name]; ok {
		return name
	}
	if alias, ok := aliases[reference]; ok {
		return alias
	}
	// Some writers omit the package of a type from another package.
	for _, other := range slices.Sorted(maps.Keys(r.bundle)) {
		if path.Base(other) == reference {
			return other
		}
	}
	return name
}
