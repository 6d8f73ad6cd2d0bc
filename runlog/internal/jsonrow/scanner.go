package jsonrow

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/runlog/internal/cells"
)

type Type uint8

const (
	Null   Type = iota
	Number      // includes NaN and Infinity, as Python writes them
	Bool
	String
)

// A Leaf is a value that is neither an object nor an array.
type Leaf struct {
	Text   []byte // a string's content, or the literal text of any other type
	PathID int    // a small integer that identifies the path in every document
	Type   Type
}

type Error struct {
	Offset       int
	Problem      string
	IsTruncated  bool // the text ends before the document does
	ExceedsLimit bool // the document may be valid JSON
}

func (e *Error) Error() string { return e.Problem }

// A Scanner finds the leaves of JSON documents. It replaces fastjson, which rejects Infinity, rounds numbers differently from strconv,
// and builds a tree that needs a lookup for every key.
//
// The zero value is ready to use.
type Scanner struct {
	nodes  []*node
	text   []byte
	leaves []Leaf
	err    *Error
}

// errorOffset is the offset that the scan methods return after an error.
const errorOffset = -1

// Scan reads the document at the start of text and returns its leaves, which
// are valid until the next call, and its length.
func (s *Scanner) Scan(text []byte) ([]Leaf, int, *Error) {
	if s.nodes == nil {
		s.newNode("value", 0)
	}
	s.text, s.leaves = text, s.leaves[:0]
	end := s.scanValue(s.nodes[0], 0, 0)
	if end == errorOffset {
		return nil, 0, s.err
	}
	return s.leaves, end, nil
}

func (s *Scanner) reportSyntaxError(offset int, expected string) int {
	if offset >= len(s.text) {
		s.err = &Error{Offset: len(s.text), Problem: "the JSON stops where " + expected + " should follow", IsTruncated: true}
	} else {
		s.err = &Error{Offset: offset, Problem: "the JSON has " + QuoteExcerpt(s.text[offset:]) + " where " + expected + " should be"}
	}
	return errorOffset
}

// QuoteExcerpt quotes the start of text for a message. It stops at the end of a line or an object, because the text after that may be
// in another block of the file.
func QuoteExcerpt(text []byte) string {
	text = text[:min(len(text), 64)]
	if end := bytes.IndexAny(text, "}\n"); end >= 0 {
		text = bytes.TrimRight(text[:end+1], "\r\n")
	}
	return cells.Quote(string(text))
}

func (s *Scanner) reportLimitError(offset int, problem string) int {
	s.err = &Error{Offset: offset, Problem: problem, ExceedsLimit: true}
	return errorOffset
}

// skipSpace returns the next offset that is not whitespace, and its byte, or 0 at the end.
func (s *Scanner) skipSpace(offset int) (int, byte) {
	for ; offset < len(s.text); offset++ {
		if c := s.text[offset]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return offset, c
		}
	}
	return offset, 0
}

func (s *Scanner) scanValue(n *node, offset, depth int) int {
	offset, c := s.skipSpace(offset)
	switch {
	case c == '"':
		content, end := s.scanString(offset)
		s.leaves = append(s.leaves, Leaf{content, n.pathID, String})
		return end
	case c != '{' && c != '[':
		return s.scanLiteral(n, offset)
	case depth == MaxDepth:
		return s.reportLimitError(offset, "the JSON is nested more than "+strconv.Itoa(MaxDepth)+" deep")
	case c == '{':
		return s.scanObject(n, offset, depth+1)
	}
	return s.scanArray(n, offset+1, depth+1)
}

// scanObject starts at the opening brace.
func (s *Scanner) scanObject(n *node, offset, depth int) int {
	for predicted := &n.firstMember; ; {
		member := *predicted
		if member != nil && len(s.text)-offset >= len(member.literalPrefix) && string(s.text[offset:offset+len(member.literalPrefix)]) == member.literalPrefix && (predicted == &n.firstMember) == (s.text[offset] == '{') {
			offset += len(member.literalPrefix)
		} else {
			member, offset = s.scanKey(n, offset, predicted == &n.firstMember)
			if member == nil {
				return offset
			}
			*predicted = member
		}
		offset = s.scanValue(member, offset, depth)
		if offset == errorOffset {
			return errorOffset
		}
		predicted = &member.nextMember
	}
}

// scanKey reads the brace or comma before a member, its key and the colon. It returns a nil member at the end of the object or after
// an error.
func (s *Scanner) scanKey(n *node, start int, isFirst bool) (*node, int) {
	offset, c := s.skipSpace(start)
	if isFirst || c == ',' {
		offset, c = s.skipSpace(offset + 1)
	} else if c != '}' {
		return nil, s.reportSyntaxError(offset, "a comma or }")
	}
	if c == '}' {
		return nil, offset + 1
	}
	if c != '"' {
		return nil, s.reportSyntaxError(offset, "a key in double quotes")
	}
	key, offset := s.scanString(offset)
	if offset == errorOffset {
		return nil, errorOffset
	}
	offset, c = s.skipSpace(offset)
	if c != ':' {
		return nil, s.reportSyntaxError(offset, "a colon")
	}
	member := s.getOrAddMember(n, key, start)
	if member == nil {
		return nil, errorOffset
	}
	offset, _ = s.skipSpace(offset + 1)
	if prefix := s.text[start:offset]; string(prefix) != member.literalPrefix {
		member.literalPrefix = string(prefix)
	}
	return member, offset
}

// scanArray starts after the opening bracket.
func (s *Scanner) scanArray(n *node, offset, depth int) int {
	offset, c := s.skipSpace(offset)
	for i := 0; c != ']'; i++ {
		if i == len(n.elements) && !s.addElement(n, offset) {
			return errorOffset
		}
		offset = s.scanValue(n.elements[i], offset, depth)
		if offset == errorOffset {
			return errorOffset
		}
		offset, c = s.skipSpace(offset)
		if c == ',' {
			offset, c = s.skipSpace(offset + 1)
		} else if c != ']' {
			return s.reportSyntaxError(offset, "a comma or ]")
		}
	}
	return offset + 1
}

// scanString starts at the opening quote, and returns the string's content and end offset.
func (s *Scanner) scanString(start int) ([]byte, int) {
	text, hasEscapes := s.text, false
	for offset := start + 1; offset < len(text); offset++ {
		switch text[offset] {
		case '\\':
			hasEscapes = true
			offset++
		case '\n':
			return nil, s.reportSyntaxError(start, "a string that closes on its line")
		case '"':
			if hasEscapes {
				return s.unescape(start, offset+1)
			}
			return text[start+1 : offset], offset + 1
		}
	}
	return nil, s.reportSyntaxError(len(text), "a closing quote")
}

func (s *Scanner) unescape(start, end int) ([]byte, int) {
	var content string
	if jsonio.Unmarshal(s.text[start:end], &content) != nil {
		return nil, s.reportSyntaxError(start, "a string with valid escapes")
	}
	return []byte(content), end
}

// literalByteClasses marks the bytes of numbers and keywords: 1 for those of a number, 2 for other letters.
var literalByteClasses = func() (table [256]uint8) {
	for c := byte('a'); c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = 2, 2
	}
	for _, c := range "0123456789+-.eE" {
		table[c] = 1
	}
	return table
}()

// scanLiteral reads a number or a keyword. It only delimits numbers; the caller detects malformed ones when it parses them.
func (s *Scanner) scanLiteral(n *node, start int) int {
	text, end, classes := s.text, start, uint8(0)
	for ; end < len(text) && literalByteClasses[text[end]] != 0; end++ {
		classes |= literalByteClasses[text[end]]
	}
	leaf := Leaf{text[start:end], n.pathID, Number}
	if classes != 1 {
		switch string(leaf.Text) {
		case "true", "false":
			leaf.Type = Bool
		case "null":
			leaf.Type = Null
		case "NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf": // printf writes the last four
		default:
			if end == len(text) {
				start = end
			}
			return s.reportSyntaxError(start, "a value")
		}
	}
	s.leaves = append(s.leaves, leaf)
	return end
}

// A node is a path in the documents: the root, an object member or an array element.
type node struct {
	pathID   int
	name     string
	members  map[string]*node
	elements []*node
	// Documents usually repeat their keys in order, so a member is first compared with the one at the same position in the previous
	// document.
	firstMember, nextMember *node
	// literalPrefix is the text from the end of the previous value to the start of this member's value, such as `, "speed": `.
	literalPrefix string
}

// Limits on the paths of all documents in a file.
const (
	MaxDepth     = 64
	MaxPaths     = 200_000 // includes objects and arrays, not only leaves
	maxNameBytes = 1024
)

// GetPathName returns the name for a leaf's PathID. Two paths may have the same name, as in {"a.b": 1} and {"a": {"b": 1}}.
func (s *Scanner) GetPathName(pathID int) string { return s.nodes[pathID].name }

func (s *Scanner) newNode(name string, offset int) *node {
	switch {
	case len(s.nodes) >= MaxPaths:
		s.reportLimitError(offset, "there are more than "+strconv.Itoa(MaxPaths)+" different keys and array positions")
		return nil
	case len(name) > maxNameBytes:
		s.reportLimitError(offset, "a field's name is longer than "+strconv.Itoa(maxNameBytes)+" bytes")
		return nil
	}
	n := &node{pathID: len(s.nodes), name: name}
	s.nodes = append(s.nodes, n)
	return n
}

func (s *Scanner) getOrAddMember(parent *node, key []byte, offset int) *node {
	if n := parent.members[string(key)]; n != nil {
		return n
	}
	name := strings.ToValidUTF8(strings.TrimSpace(string(key)), "\ufffd")
	if name == "" {
		name = "_"
	}
	if parent.pathID > 0 {
		name = parent.name + "." + name
	}
	n := s.newNode(name, offset)
	if n != nil {
		if parent.members == nil {
			parent.members = map[string]*node{}
		}
		parent.members[string(key)] = n
	}
	return n
}

func (s *Scanner) addElement(parent *node, offset int) bool {
	n := s.newNode(parent.name+"["+strconv.Itoa(len(parent.elements))+"]", offset)
	if n != nil {
		parent.elements = append(parent.elements, n)
	}
	return n != nil
}
