// Package layers tests the import rules of docs/architecture.md.
package layers

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	modulePrefix = "github.com/debrief-workbench/debrief/"
	modelLayer   = 3
	handlerLayer = 5
)

// prefixesByLayer lists path prefixes. A package belongs to the layer of its longest matching prefix.
var prefixesByLayer = [][]string{
	0:            {"runlog", "internal"},
	1:            {"runlog/"},
	2:            {"concepts", "explain/query", "explain/answer", "internal/project", "internal/action", "internal/sim"},
	modelLayer:   {"policy", "aat", "htn", "activity"},
	4:            {"internal/session", "explain/phrase", "explain/question", "explain/history"},
	handlerLayer: {"internal/handler"},
	6:            {"internal/timeline"},
	7:            {"explain"},
	8:            {"explain/report", "tui", "internal/handler/handlertest"},
	9:            {"cmd"},
}

// handlerDependencies lists the only imports of one handler by another.
var handlerDependencies = map[string][]string{
	"diagnose": {"rules", "tasks", "forecast"},
	"logs":     {"rules", "diagnose"},
	"skills":   {"recognition"},
}

func findLayer(t *testing.T, packagePath string) (layer int, prefix string) {
	for candidate, prefixes := range prefixesByLayer {
		for _, p := range prefixes {
			if strings.HasPrefix(packagePath, p) && len(p) > len(prefix) {
				layer, prefix = candidate, p
			}
		}
	}
	if prefix == "" {
		t.Errorf("package %s has no layer; add its prefix to prefixesByLayer", packagePath)
	}
	return layer, prefix
}

// parseSources returns the module's Go files other than tests, by their path from the module root.
func parseSources(t *testing.T) map[string]*ast.File {
	const root = "../../"
	files := map[string]*ast.File{}
	err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files[strings.TrimPrefix(filepath.ToSlash(name), root)], err = parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("parsed %d files: %v", len(files), err)
	}
	return files
}

func TestImportsRespectLayers(t *testing.T) {
	for name, file := range parseSources(t) {
		importer := path.Dir(name)
		layer, prefix := findLayer(t, importer)
		for _, spec := range file.Imports {
			imported, isLocal := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePrefix)
			if !isLocal {
				continue
			}
			switch importedLayer, importedPrefix := findLayer(t, imported); {
			case importedLayer > layer:
				t.Errorf("%s (layer %d) imports %s (layer %d)", name, layer, imported, importedLayer)
			case importedLayer == modelLayer && layer == modelLayer && importedPrefix != prefix:
				t.Errorf("%s imports another model, %s", name, imported)
			case importedLayer == handlerLayer && layer == handlerLayer && !slices.Contains(handlerDependencies[path.Base(importer)], path.Base(imported)):
				t.Errorf("%s imports another handler, %s", name, imported)
			}
		}
	}
}

func TestColumnStorageIsUsedOnlyInRunlog(t *testing.T) {
	for name, file := range parseSources(t) {
		for node := range ast.Preorder(file) {
			if identifier, ok := node.(*ast.Ident); ok && identifier.Name == "Storage" && !strings.HasPrefix(name, "runlog/") {
				t.Errorf("%s uses Column.Storage; call At, ReadRange or ReadAll", name)
			}
		}
	}
}
