package modelfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type testModel struct {
	Name    string          `json:"name"`
	Weights Packed[float32] `json:"weights"`
	Indexes Packed[int32]   `json:"indexes"`
}

var testFormat = Format[testModel]{"policy", 2, "debrief policy learn"}

func writeTempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.json")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func assertErrorContains(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("expected an error that contains %q, actual %v", expected, err)
	}
}

func TestWriteReadRoundTrip(t *testing.T) {
	const expectedText = `{"debrief":"policy","version":2,"content":{"name":"a < b","weights":"AACAPwAAIMA=","indexes":"/////w=="}}` + "\n"
	path := filepath.Join(t.TempDir(), "model.json")
	expected := &testModel{"a < b", Packed[float32]{1, -2.5}, Packed[int32]{-1}}
	if err := testFormat.Write(t.Context(), path, expected); err != nil {
		t.Fatal(err)
	}
	if actualText, _ := os.ReadFile(path); string(actualText) != expectedText {
		t.Errorf("expected %s, actual %s", expectedText, actualText)
	}
	actual, err := testFormat.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("-expected +actual:\n%s", diff)
	}
}

func TestReadInvalidFile(t *testing.T) {
	for content, expected := range map[string]string{
		"t,x\n0,1\n":                "is not a debrief model",
		`{"version":1}`:             "is not a debrief model",
		`{"debrief":"policy","vers`: "is not a debrief model",
		`{"debrief":"forecast","version":1,"content":{}}`:              `a model of kind "forecast"`,
		`{"debrief":"policy","version":3,"content":{}}`:                "format version 3",
		`{"debrief":"policy","version":1,"content":{"name":1}}`:        "is damaged",
		`{"debrief":"policy","version":1,"content":{"weights":"???"}}`: "is damaged",
	} {
		t.Run(content, func(t *testing.T) {
			_, err := testFormat.Read(writeTempFile(t, content))
			assertErrorContains(t, err, expected)
		})
	}
}

func TestReadMissingFile(t *testing.T) {
	_, err := testFormat.Read(filepath.Join(t.TempDir(), "missing.json"))
	assertErrorContains(t, err, "`debrief policy learn` writes one")
}

func TestReadOversizedFile(t *testing.T) {
	path := writeTempFile(t, "")
	if err := os.Truncate(path, maxFileBytes+1); err != nil {
		t.Skip("cannot create a sparse file:", err)
	}
	_, err := testFormat.Read(path)
	assertErrorContains(t, err, "larger than the limit")
}

func TestWriteReplacesOnlySameKind(t *testing.T) {
	for content, expected := range map[string]bool{
		"":           true,
		"t,x\n0,1\n": false,
		`{"debrief":"policy","version":1,"content":{}}`:   true,
		`{"debrief":"policy","version":3,"content":{}}`:   false,
		`{"debrief":"forecast","version":1,"content":{}}`: false,
	} {
		path := writeTempFile(t, content)
		err := testFormat.Write(t.Context(), path, &testModel{})
		contentAfter, _ := os.ReadFile(path)
		if actual := string(contentAfter) != content; actual != expected || (err == nil) != expected {
			t.Errorf("%q: expected replacement %v, actual %v (error %v)", content, expected, actual, err)
		}
	}
}

func TestMatchesFileKind(t *testing.T) {
	for content, expected := range map[string]bool{
		`{"debrief":"policy","version":9,"conte`:           true,
		`{"content":{"debrief":"x"}, "debrief": "policy"}`: true,
		`{"content":{"debrief":"policy"}}`:                 false,
		`{"debrief":"forecast"}`:                           false,
		"debrief,policy\n":                                 false,
		"":                                                 false,
	} {
		if actual := testFormat.MatchesFile(writeTempFile(t, content)); actual != expected {
			t.Errorf("%q: expected %v, actual %v", content, expected, actual)
		}
	}
	if testFormat.MatchesFile(filepath.Join(t.TempDir(), "missing.json")) {
		t.Error("missing file: expected false, actual true")
	}
}
