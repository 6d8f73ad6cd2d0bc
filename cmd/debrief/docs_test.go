package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/internal/project"
)

var update = flag.Bool("update", false, "rewrite the output that the docs show")

var codeBlockPattern = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")

// readDocs returns the text of the README and of each page in docs, by path.
func readDocs(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

// Each page's console blocks run in one directory. A block that follows "`NAME.py`:" or "`NAME.yaml` is:" is saved there first.
func TestDocsConsoleOutput(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: runs every example in the docs")
	}
	fileNamePattern := regexp.MustCompile("`(\\w+\\.(?:py|yaml))`(?: is)?:\\s*$")
	for path, text := range readDocs(t) {
		if !strings.Contains(text, "```console") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"sh", "python3"} {
				if _, err := exec.LookPath(program); err != nil && (program == "sh" || strings.Contains(text, "$ "+program)) {
					t.Skip("the examples need " + program)
				}
			}
			directory, rewritten := t.TempDir(), text
			for _, offsets := range codeBlockPattern.FindAllStringSubmatchIndex(text, -1) {
				block := text[offsets[4]:offsets[5]]
				if name := fileNamePattern.FindStringSubmatch(text[:offsets[0]]); name != nil {
					if err := os.WriteFile(filepath.Join(directory, name[1]), []byte(block), 0o666); err != nil {
						t.Fatal(err)
					}
				} else if text[offsets[2]:offsets[3]] == "console" {
					actual := runConsoleBlock(t, directory, block)
					if regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(block), "\n…\n", `\n(?:.*\n)*`) + `$`).MatchString(actual) {
						continue
					}
					rewritten = strings.Replace(rewritten, block, actual, 1)
					if !*update {
						t.Errorf("expected:\n%s\nactual:\n%s", block, actual)
					}
				}
			}
			if *update && rewritten != text {
				if err := os.WriteFile(path, []byte(rewritten), 0o666); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// runConsoleBlock runs the lines of block that start with $, and returns each followed by its standard output.
func runConsoleBlock(t *testing.T, directory, block string) (actual string) {
	for line := range strings.Lines(block) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			shell := exec.Command("sh", "-c", command)
			shell.Dir, shell.Env = directory, append(os.Environ(), "TZ=UTC")
			out, err := shell.Output()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != exitNegativeResult {
				t.Fatalf("%s%s", command, exit.Stderr)
			}
			actual += line + string(out)
		}
	}
	return actual
}

// Examples outside console blocks need the reader's files, so only their commands and flags are checked.
func TestDocsCommandsAndProjectKeys(t *testing.T) {
	command, argument := regexp.MustCompile(`(?m)(?:^\s*|\| )debrief ((?:[^#|>\n'"]|'[^']*'|"[^"]*")+)`), regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	texts, commandCount := readDocs(t), 0
	for path, text := range texts {
		for _, block := range codeBlockPattern.FindAllStringSubmatch(text, -1) {
			if _, err := project.Parse(block[2], path); block[1] == "yaml" && !strings.Contains(block[2], "phrases:") && err != nil {
				t.Error(err)
			}
			for _, line := range command.FindAllStringSubmatch(block[2], -1) {
				if strings.Contains(line[1], "[") && strings.Contains(line[1], "LOG") {
					continue // a synopsis
				}
				cmd, rest, err := newRootCommand(newApp()).Find(argument.FindAllString(line[1], -1))
				commandCount++
				if err != nil || cmd.HasSubCommands() {
					t.Errorf("%s: debrief %s is not a command", path, line[1])
				} else if err := cmd.ParseFlags(rest); err != nil {
					t.Errorf("%s: debrief %s: %v", path, line[1], err)
				}
			}
		}
	}
	if commandCount < 50 {
		t.Errorf("commands in the docs: expected at least 50, actual %d", commandCount)
	}
}

func TestDocsLinkTargets(t *testing.T) {
	link, heading, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	texts := readDocs(t)
	for path, text := range texts {
		for _, l := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(path), l[1])
			}
			matchesAnchor := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == l[2]
			}
			if _, err := os.Stat(target); err != nil || l[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(texts[target], -1), matchesAnchor) {
				t.Errorf("%s: the target of %s does not exist", path, l[0])
			}
		}
	}
}
