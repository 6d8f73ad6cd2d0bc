package rosdef

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var primitives = map[string]Primitive{
	"bool": Bool, "byte": Uint8, "char": Uint8, "int8": Int8, "uint8": Uint8,
	"int16": Int16, "uint16": Uint16, "int32": Int32, "uint32": Uint32, "int64": Int64, "uint64": Uint64,
	"float32": Float32, "float64": Float64, "string": String, "wstring": WideString,
}

// aliases are the message types that need no package.
var aliases = map[string]string{
	"Header":   "std_msgs/Header",
	"time":     "builtin_interfaces/Time",
	"duration": "builtin_interfaces/Duration",
}

// ShortenTypeName removes the middle component of a ROS 2 type name, so that ROS 1 and ROS 2 names are equal: geometry_msgs/msg/Twist
// becomes geometry_msgs/Twist.
func ShortenTypeName(typeName string) string {
	pkg, rest, _ := strings.Cut(typeName, "/")
	if _, name, found := strings.CutLast(rest, "/"); found {
		return pkg + "/" + name
	}
	return typeName
}

// parseFields parses the definition of one message. The nested fields that it returns have no Layout yet.
func parseFields(text string, version Version) ([]Field, error) {
	var fields []Field
	var constants []constant
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		typeText, rest := cutWord(line, unicode.IsSpace)
		name, rest := cutWord(rest, func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
		field, ok := parseType(typeText, version)
		if !ok || !isIdentifier(name) {
			return nil, fmt.Errorf("%.60q is not a field", line)
		}
		field.Name = name
		if value, isConstant := strings.CutPrefix(rest, "="); isConstant {
			if n, ok := parseInteger(value); ok && field.Primitive.isInteger() {
				constants = append(constants, constant{splitWords(name), field.Primitive, n})
			}
			continue
		}
		if seen[name] {
			return nil, fmt.Errorf("there are two fields named %s", name)
		}
		seen[name] = true
		fields = append(fields, field)
	}
	assignConstants(fields, constants)
	return fields, nil
}

func cutWord(text string, isDelimiter func(rune) bool) (word, rest string) {
	end := strings.IndexFunc(text, isDelimiter)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func parseInteger(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		n, err = strconv.ParseInt(text, 0, 64)
	}
	return float64(n), err == nil
}

// parseType parses types such as float32[], string<=8[<=3] and geometry_msgs/Point[4].
func parseType(text string, version Version) (f Field, ok bool) {
	text, brackets, isArray := strings.Cut(text, "[")
	if isArray {
		length, isClosed := strings.CutSuffix(brackets, "]")
		n, err := strconv.ParseUint(length, 10, 31)
		switch {
		case isClosed && (length == "" || strings.HasPrefix(length, "<=")):
			f.Cardinality = Sequence
		case isClosed && err == nil:
			f.Cardinality, f.Length = Array, int(n)
		default:
			return f, false
		}
	}
	text, _, _ = strings.Cut(text, "<=")
	f.Primitive = primitives[text]
	if f.Primitive == Nested {
		f.typeName = ShortenTypeName(text)
	} else if text == "byte" && version == ROS1 {
		f.Primitive = Int8
	}
	return f, !slices.ContainsFunc(strings.Split(text, "/"), func(part string) bool { return !isIdentifier(part) })
}

func isIdentifier(name string) bool {
	const maxNameLength = 200
	isInvalid := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && len(name) <= maxNameLength && !strings.ContainsFunc(name, isInvalid)
}
