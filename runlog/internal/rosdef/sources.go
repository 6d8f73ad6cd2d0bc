package rosdef

import (
	_ "embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

var definitionExtensions = []string{"msg", "srv", "action"}

func (l *Library) indexDirectories() {
	l.pathsByType = map[string][]string{}
	for _, root := range l.directories {
		// An unreadable directory contributes no definitions; the caller reports each undefined type.
		_ = fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if name, extension, _ := strings.Cut(entry.Name(), "."); !entry.IsDir() && slices.Contains(definitionExtensions, extension) {
				l.pathsByType[name] = append(l.pathsByType[name], filepath.Join(root, file))
			}
			return nil
		})
	}
}

// findInDirectories returns the definition of the named type. It prefers a file in the type's package, and falls back to any file with
// the type's name, because a flat directory does not identify a package.
func (l *Library) findInDirectories(name string) (string, bool) {
	if l.pathsByType == nil {
		l.indexDirectories()
	}
	for _, requireSamePackage := range []bool{true, false} {
		for _, baseName := range []string{name, getInterfaceName(name)} {
			for _, file := range l.pathsByType[path.Base(baseName)] {
				if isInPackage(file, path.Dir(name)) != requireSamePackage {
					continue
				}
				if content, err := os.ReadFile(file); err == nil {
					definitions := definitionMap{}
					definitions.add(baseName, strings.TrimPrefix(string(content), "\ufeff"))
					if text, ok := definitions[name]; ok {
						return text, true
					}
				}
			}
		}
	}
	return "", false
}

func isInPackage(file, pkg string) bool {
	dir := filepath.Dir(file)
	if slices.Contains(definitionExtensions, filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	return filepath.Base(dir) == pkg
}

//go:embed builtin.txt
var builtinTable string

// A variant is a name suffix that selects one layout of a type that has changed. The empty variant is the earlier ROS 2 layout, and
// the fallback where another variant has no entry.
type variant string

func listVariants(version Version) []variant {
	if version == ROS1 {
		return []variant{"@ros1"}
	}
	return []variant{"", "@later"}
}

// getBuiltinLines returns the lines of builtinTable by short type name plus variant.
var getBuiltinLines = sync.OnceValue(func() map[string]string {
	lines, pkg := map[string]string{}, ""
	for line := range strings.Lines(strings.ReplaceAll(builtinTable, "\n    ", " ")) {
		if name, layout, ok := strings.Cut(line, ":"); line[0] == '[' {
			pkg = strings.Trim(line, "[]\r\n")
		} else if ok && line[0] != '#' {
			lines[pkg+"/"+name] = layout
		}
	}
	return lines
})

// findBuiltinDefinition returns the definition of a built-in type in .msg syntax.
func findBuiltinDefinition(name string, v variant) (string, bool) {
	line, ok := getBuiltinLines()[name+string(v)]
	if !ok {
		line, ok = getBuiltinLines()[name]
	}
	var text strings.Builder
	for group := range strings.SplitSeq(line, ";") {
		typeAndNames := strings.Fields(group)
		for i := 1; i < len(typeAndNames); i++ {
			text.WriteString(typeAndNames[0] + " " + typeAndNames[i] + "\n")
		}
	}
	return text.String(), ok
}
