package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/internal/output"
)

// AddConcept adds c to the project file at path, creating the file if necessary. The existing text and its encoding are preserved.
func AddConcept(ctx context.Context, path string, c Concept) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = fmt.Appendf(nil, "version: %d\n", Version)
	} else if err != nil {
		return fmt.Errorf("cannot read the project file: %w", err)
	}
	textEncoding := detectEncoding(data)
	text, err := textEncoding.NewDecoder().String(string(data))
	if err == nil {
		text, err = insertConcept(text, path, c)
	}
	if err == nil {
		text, err = textEncoding.NewEncoder().String(text)
	}
	if err != nil {
		return err
	}
	return output.WriteBytes(ctx, path, []byte(text))
}

func detectEncoding(data []byte) encoding.Encoding {
	for byteOrderMark, textEncoding := range map[string]encoding.Encoding{"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		if bytes.HasPrefix(data, []byte(byteOrderMark)) {
			return textEncoding
		}
	}
	return encoding.Nop
}

// insertConcept returns text with c added. It parses the result to verify that nothing else has changed.
func insertConcept(text, path string, c Concept) (string, error) {
	before, err := Parse(text, path)
	if err != nil {
		return "", err
	}
	hasSameName := func(other Concept) bool { return other.Name == c.Name }
	if i := slices.IndexFunc(before.Concepts, hasSameName); i >= 0 {
		return "", before.LocateError(before.Concepts[i].Condition, fmt.Errorf("there is a concept %s already; remove it, or choose another name", c.Name))
	}
	entry := fmt.Sprintf("%s: {when: %q", c.Name, c.Condition)
	if c.Phrase != "" {
		entry += fmt.Sprintf(", say: %q", c.Phrase)
	}
	entry += "}"
	edited := insertEntry(text, "concepts", entry)
	if after, err := Parse(edited, path); err == nil {
		if i := slices.IndexFunc(after.Concepts, hasSameName); i >= 0 && after.Concepts[i].Condition.String() == c.Condition.String() {
			after.Concepts = slices.Delete(after.Concepts, i, i+1)
			if jsonio.Equal(before, after) {
				return edited, nil
			}
		}
	}
	return "", fmt.Errorf("cannot add concept %s to %s without changing other entries; put this line under concepts: manually\n%s", c.Name, path, entry)
}

var (
	explicitNullPattern = regexp.MustCompile(`:[ \t]+(~|null|Null|NULL)`)
	documentEndPattern  = regexp.MustCompile(`^\.\.\.(\s|$)`)
)

// insertEntry adds entry to the mapping under the top-level key, in that mapping's style (block or flow).
func insertEntry(text, key, entry string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	lines := slices.Collect(strings.Lines(text))
	end := len(lines)
	if i := slices.IndexFunc(lines, documentEndPattern.MatchString); i >= 0 {
		end = i
	}
	getLineIndex := func(n ast.Node) int { return n.GetToken().Position.Line - 1 }
	getNodeIndent := func(n ast.Node) string { return getIndent(lines[getLineIndex(n)]) }
	insertLine := func(index int, line string) string {
		return strings.Join(slices.Insert(lines, index, line+newline), "")
	}
	// insertInFlowMapping inserts item after the first "{" that follows afterText on the line of m.
	insertInFlowMapping := func(m *ast.MappingNode, afterText, item string) string {
		line := lines[getLineIndex(m)]
		from := max(0, strings.Index(strings.ToLower(line), afterText))
		if len(m.Values) > 0 {
			item += ", "
		}
		lines[getLineIndex(m)] = line[:from] + strings.Replace(line[from:], "{", "{"+item, 1)
		return strings.Join(lines, "")
	}

	d := &decoder{}
	root, _ := d.resolveNode(d.parse(text)).(*ast.MappingNode)
	if root == nil {
		return insertLine(end, key+":"+newline+"  "+entry)
	}
	index := slices.IndexFunc(root.Values, func(v *ast.MappingValueNode) bool { return strings.EqualFold(v.Key.GetToken().Value, key) })
	if index < 0 && root.IsFlowStyle {
		return insertInFlowMapping(root, "", key+": {"+entry+"}")
	} else if index < 0 {
		return insertLine(end, getNodeIndent(root.Values[0].Key)+key+":"+newline+getNodeIndent(root.Values[0].Key)+"  "+entry)
	}
	keyNode := root.Values[index].Key
	indent := getNodeIndent(keyNode) + "  "
	switch entries, _ := d.resolveNode(root.Values[index].Value).(*ast.MappingNode); {
	case entries == nil:
		lines[getLineIndex(keyNode)] = explicitNullPattern.ReplaceAllString(lines[getLineIndex(keyNode)], ":")
	case entries.IsFlowStyle:
		return insertInFlowMapping(entries, key, entry)
	default:
		indent = getNodeIndent(entries.Values[0].Key)
	}
	if index+1 < len(root.Values) {
		end = getLineIndex(root.Values[index+1].Key)
	}
	// Insert above the blank lines and comments that precede the next key.
	for end-1 > getLineIndex(keyNode) && (strings.TrimSpace(lines[end-1]) == "" || len(getIndent(lines[end-1])) <= len(getNodeIndent(keyNode))) {
		end--
	}
	return insertLine(end, indent+entry)
}

func getIndent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " "))] }
