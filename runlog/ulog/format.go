package ulog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	maxNestingDepth  = 16
	maxNameLength    = 256 // of a topic, and of a field including its parents
	noDefinitionText = "the log does not define the message type"
)

var errUndefined = errors.New(noDefinitionText)

// A formatMap contains a log's message types by name.
type formatMap map[string]*format

// A format is a message type. It is parsed only if a topic uses it.
type format struct {
	definition string

	isResolved, isResolving bool
	members                 []member
	size                    int
	unpaddedSize            int // excludes trailing padding, which the logger may omit
	longestNameLength       int
	nestingDepth            int

	flattenOnce sync.Once
	fields      []field
}

// A member is one declaration in a format: "float[4] q".
type member struct {
	name     string
	typeName string
	isArray  bool
	count    int
	scalar   scalarType
	nested   *format
	offset   int
}

// A field is a number or a string at a fixed offset in a message.
type field struct {
	name         string
	scalar       scalarType
	offset, size int
}

func (fs formatMap) define(text string) {
	if name, definition, ok := strings.Cut(text, ":"); ok && fs[name] == nil {
		fs[name] = &format{definition: definition}
	}
}

func parseMember(text string) (m member, ok bool) {
	m.count = 1
	m.typeName, m.name, ok = strings.Cut(text, " ")
	if typeName, count, isArray := strings.Cut(m.typeName, "["); isArray {
		n, err := strconv.ParseUint(strings.TrimSuffix(count, "]"), 10, 16)
		m.typeName, m.isArray, m.count = typeName, true, int(n)
		ok = ok && err == nil
	}
	m.scalar = parseScalarType(m.typeName)
	return m, ok && m.name != ""
}

func (m member) getElementSize() int {
	if m.nested != nil {
		return m.nested.size
	}
	return m.scalar.getSize()
}

// resolve computes the layout of the named format, which is nested depth levels deep in a message.
func (fs formatMap) resolve(name string, depth int) (*format, error) {
	f := fs[name]
	switch {
	case f == nil:
		return nil, errUndefined
	case f.isResolving:
		return nil, fmt.Errorf("message type %q contains itself", name)
	case depth+f.nestingDepth > maxNestingDepth:
		return nil, fmt.Errorf("message type %q is nested more than %d deep", name, maxNestingDepth)
	case f.isResolved:
		return f, nil
	}
	*f = format{definition: f.definition, isResolving: true}
	defer func() { f.isResolving = false }()
	for text := range strings.SplitSeq(f.definition, ";") {
		if text == "" {
			continue
		}
		m, ok := parseMember(text)
		if !ok {
			return nil, fmt.Errorf("message type %q has the invalid field %.60q, expected \"type name\" or \"type[count] name\"", name, text)
		}
		if m.scalar == notScalar {
			var err error
			if m.nested, err = fs.resolve(m.typeName, depth+1); err != nil {
				return nil, err
			}
		}
		f.addMember(m)
		if f.size > maxPayloadSize || f.longestNameLength > maxNameLength {
			return nil, fmt.Errorf("message type %q exceeds %d bytes or a name length of %d at field %.60q", name, maxPayloadSize, maxNameLength, text)
		}
	}
	f.isResolved = true
	return f, nil
}

func (f *format) addMember(m member) {
	m.offset = f.size
	f.size += m.count * m.getElementSize()
	if f.size == m.offset || strings.HasPrefix(m.name, "_padding") {
		return
	}
	nameLength := len(m.name)
	if m.nested != nil {
		nameLength += 1 + m.nested.longestNameLength
		f.nestingDepth = max(f.nestingDepth, 1+m.nested.nestingDepth)
		f.unpaddedSize = f.size - m.nested.size + m.nested.unpaddedSize
	} else {
		f.unpaddedSize = f.size
	}
	f.longestNameLength = max(f.longestNameLength, nameLength)
	f.members = append(f.members, m)
}

// findScalarMember returns the named member if it is neither an array nor a nested type.
func (f *format) findScalarMember(name string) (member, bool) {
	i := slices.IndexFunc(f.members, func(m member) bool { return m.name == name && !m.isArray && m.nested == nil })
	if i < 0 {
		return member{}, false
	}
	return f.members[i], true
}

// flatten returns the fields of a message. They are computed once for all instances of a topic.
func (f *format) flatten() []field {
	f.flattenOnce.Do(func() { f.fields = f.appendFields(nil, "", 0) })
	return f.fields
}

func (f *format) appendFields(fields []field, prefix string, baseOffset int) []field {
	for _, m := range f.members {
		if m.scalar == typeChar {
			fields = append(fields, field{prefix + m.name, typeChar, baseOffset + m.offset, m.count})
			continue
		}
		for i := range m.count {
			name, offset := prefix+m.name, baseOffset+m.offset+i*m.getElementSize()
			if m.isArray {
				name += "[" + strconv.Itoa(i) + "]"
			}
			if m.nested != nil {
				fields = m.nested.appendFields(fields, name+".", offset)
			} else {
				fields = append(fields, field{name, m.scalar, offset, m.scalar.getSize()})
			}
		}
	}
	return fields
}
