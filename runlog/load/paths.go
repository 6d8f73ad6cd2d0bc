package load

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog/parquet"
)

// StdinPath is the path that denotes standard input.
const StdinPath = "-"

// An Input is one file to read.
type Input struct {
	Path      string
	SizeBytes int64

	dataset *parquet.LeRobot
}

var (
	logExtensions     = []string{".csv", ".tsv", ".jsonl", ".ndjson", ".mcap", ".bag", ".db3", ".ulg", ".ulog", ".parquet"}
	wrapperExtensions = []string{".gz", ".zst", ".zstd", ".active"}
	// Files with these extensions are usually notes or settings, so they are read only from a directory without other logs.
	ambiguousExtensions = []string{".txt", ".log", ".dat", ".data", ".json"}
)

// ExpandPaths lists the files that paths, directories and globs refer to, without duplicates.
func ExpandPaths(paths []string) ([]Input, error) {
	if len(paths) == 0 {
		return nil, errors.New("no logs given; name a file, a directory or a glob, or list them under logs: in debrief.yaml")
	}
	inputs, err := expandEach(paths)
	if err != nil {
		return nil, err
	}
	seen, absolutePaths := map[string]bool{}, map[string]string{} // cached by directory: each costs system calls
	return slices.DeleteFunc(inputs, func(in Input) bool {
		if absolutePaths[in.getDirectory()] == "" {
			absolutePaths[in.getDirectory()], _ = filepath.Abs(in.getDirectory())
		}
		key := filepath.Join(absolutePaths[in.getDirectory()], filepath.Base(in.Path))
		isDuplicate := seen[key]
		seen[key] = true
		return isDuplicate
	}), nil
}

func expandEach(paths []string) (inputs []Input, err error) {
	for _, path := range paths {
		expanded, err := expandPath(path)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, expanded...)
	}
	return inputs, nil
}

func expandPath(path string) ([]Input, error) {
	if path == StdinPath {
		return []Input{{Path: path}}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return expandDirectory(path)
	case err == nil && filepath.Base(path) == bagMetadataName:
		return expandDirectory(filepath.Dir(path))
	case err == nil:
		return []Input{{Path: path, SizeBytes: info.Size()}}, nil
	case !strings.ContainsAny(path, "*?["):
		return nil, fmt.Errorf("cannot read %s: %w; check the path", path, errors.Unwrap(err))
	}
	matches, _ := filepath.Glob(path)
	slices.SortFunc(matches, compareNaturally)
	if len(matches) == 0 {
		return nil, fmt.Errorf("no file matches %s; check the pattern", path)
	}
	return expandEach(matches)
}

func expandDirectory(root string) ([]Input, error) {
	w := walker{visited: map[string]bool{}}
	err := w.walkDirectory(filepath.Clean(root))
	if w.logs == nil {
		w.logs = w.ambiguous
	}
	if err == nil && w.logs == nil {
		err = fmt.Errorf("no logs in %s; name a file to read it regardless of its extension (a directory is searched for %s files)", root, strings.Join(logExtensions, " "))
	}
	slices.SortFunc(w.logs, func(a, b Input) int { return compareNaturally(a.Path, b.Path) })
	return w.logs, err
}

// A walker lists the logs under a directory. It follows symbolic links, and visits each directory once.
type walker struct {
	logs, ambiguous []Input
	visited         map[string]bool
}

func (w *walker) walkDirectory(directory string) error {
	resolved, _ := filepath.EvalSymlinks(directory)
	resolved, _ = filepath.Abs(resolved)
	if w.visited[resolved] {
		return nil
	}
	w.visited[resolved] = true
	if parquet.IsLeRobot(directory) {
		return w.addDataset(directory)
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return fmt.Errorf("cannot list %s: %w; check its permissions", directory, errors.Unwrap(err))
	}
	names := map[string]bool{}
	for _, entry := range entries { // sorted by name, so a.csv precedes a.csv.gz
		name, path := entry.Name(), filepath.Join(directory, entry.Name())
		stem, extension := splitExtension(name)
		isCompressedCopy := names[strings.TrimSuffix(name, filepath.Ext(name))] && len(name) > len(stem+extension)
		names[name] = true
		if strings.HasPrefix(name, ".") || isCompressedCopy {
			continue
		}
		in := Input{Path: path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if err := w.walkDirectory(path); err != nil {
				return err
			}
			continue
		} else if err == nil && !info.Mode().IsRegular() {
			continue
		} else if err == nil { // otherwise, reading the file reports the error
			in.SizeBytes = info.Size()
		}
		if slices.Contains(logExtensions, extension) {
			w.logs = append(w.logs, in)
		} else if slices.Contains(ambiguousExtensions, extension) {
			w.ambiguous = append(w.ambiguous, in)
		}
	}
	return nil
}

func (w *walker) addDataset(directory string) error {
	dataset, err := parquet.OpenLeRobot(directory)
	for i := 0; err == nil && i < len(dataset.Files); i++ {
		in := Input{Path: dataset.Files[i], dataset: dataset}
		if info, err := os.Stat(in.Path); err == nil {
			in.SizeBytes = info.Size()
		}
		w.logs = append(w.logs, in)
	}
	return err
}

// splitExtension returns run and .csv for logs/run.CSV.gz.
func splitExtension(path string) (stem, extension string) {
	stem = filepath.Base(path)
	for {
		extension = filepath.Ext(stem)
		stem, extension = strings.TrimSuffix(stem, extension), strings.ToLower(extension)
		if !slices.Contains(wrapperExtensions, extension) {
			return stem, extension
		}
	}
}

func (in Input) getStem() string {
	if in.Path == StdinPath {
		return "stdin"
	}
	stem, _ := splitExtension(in.Path)
	return cmp.Or(stem, filepath.Base(in.Path))
}

func (in Input) getDirectory() string { return filepath.Dir(in.Path) }

// getDirectoryName returns the base name of the file's directory, even for a relative path that omits it.
func (in Input) getDirectoryName() string {
	directory, _ := filepath.Abs(in.getDirectory())
	return filepath.Base(directory)
}

// compareNaturally orders run2 before run10.
func compareNaturally(a, b string) int {
	const digits = "0123456789"
	prefixLength := 0
	for prefixLength < min(len(a), len(b)) && a[prefixLength] == b[prefixLength] {
		prefixLength++
	}
	prefixLength = len(strings.TrimRight(a[:prefixLength], digits))
	getLeadingNumber := func(s string) string {
		return strings.TrimLeft(s[:len(s)-len(strings.TrimLeft(s, digits))], "0")
	}
	x, y := getLeadingNumber(a[prefixLength:]), getLeadingNumber(b[prefixLength:])
	return cmp.Or(len(x)-len(y), strings.Compare(x, y), strings.Compare(a, b))
}
