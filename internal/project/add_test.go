package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/concepts/expr"
)

func newTestConcept(t *testing.T) Concept {
	condition, err := expr.Parse(`!a && b == "x"`)
	if err != nil {
		t.Fatal(err)
	}
	return Concept{Name: "low", Condition: Expression{Expr: condition}}
}

// In each case, the text between « and » is the expected insertion, with @ for the entry.
func TestAddConceptPreservesOtherText(t *testing.T) {
	for _, layout := range []string{
		"«concepts:\n  @\n»",
		"# only a comment\n«concepts:\n  @\n»",
		"version: 1 # mine«\nconcepts:\n  @\n»",
		"concepts:\n    a: x > 1   # why\n    # b: x > 2\n«    @\n»\n# The task.\ntask: {limit: 3}\n",
		"Concepts:   # none yet\n«  @\n»ignore: [a]\n",
		"concepts:\r\n  a:\r\n    when: >\r\n      x > 1\r\n«  @\r\n»ignore: [a]\r\n",
		"concepts: {«@»} # empty\n",
		"concepts: {«@, »a: x > 1,\n  b: x > 2}\n",
		"{\"ignore\": [\"é\"], \"concepts\": {«@, »\"a\": \"x\"}}\n",
		"{«concepts: {@}, »version: 1}\n",
		"---\n  version: 1\n«  concepts:\n    @\n»...\n",
		"\ufeffconcepts: &all\n  a: x\n«  @\n»",
		"ignore: [caf\xe9]\n«concepts:\n  @\n»",
	} {
		head, rest, _ := strings.Cut(layout, "«")
		added, tail, _ := strings.Cut(rest, "»")
		path := filepath.Join(t.TempDir(), FileName)
		os.WriteFile(path, []byte(head+tail), 0o644)
		if err := AddConcept(t.Context(), path, newTestConcept(t)); err != nil {
			t.Errorf("%q: %v", layout, err)
			continue
		}
		actual, _ := os.ReadFile(path)
		if diff := cmp.Diff(head+strings.Replace(added, "@", `low: {when: "!a && b == \"x\""}`, 1)+tail, string(actual)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAddConceptReplacesNullInUTF16(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	data, _ := detectEncoding([]byte("\xff\xfe")).NewEncoder().Bytes([]byte("concepts: ~\n"))
	os.WriteFile(path, data, 0o644)
	if err := AddConcept(t.Context(), path, newTestConcept(t)); err != nil {
		t.Fatal(err)
	}
	data, _ = os.ReadFile(path)
	if p, err := Read(path); err != nil || len(p.Concepts) != 1 || !strings.HasPrefix(string(data), "\xff\xfec\x00") {
		t.Errorf("expected UTF-16 with one concept, actual %q (error %v)", data, err)
	}
}

func TestAddConceptFailurePreservesFile(t *testing.T) {
	for text, expected := range map[string]string{
		"concepts:\n  low: x\n":                "line 2: there is a concept low already",
		"concepts:\n  a: low\n":                "put this line under concepts:",
		"actions: &none {}\nconcepts: *none\n": "put this line under concepts:",
		"concept: {}\n":                        "unknown key",
	} {
		path := filepath.Join(t.TempDir(), FileName)
		os.WriteFile(path, []byte(text), 0o644)
		err := AddConcept(t.Context(), path, newTestConcept(t))
		if actual, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), expected) || string(actual) != text {
			t.Errorf("expected content %q and error %q, actual %q and %v", text, expected, actual, err)
		}
	}
}
