package jsonl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/tabletest"
)

var reader = tabletest.Reader(readSource)

const (
	firstObject  = `{"t": 0, "pose": {"x": 1.5}, "do": "go"}`
	secondObject = `{"t": 1, "pose": {"x": -2}, "do": "st}\"op"}`
	cleanText    = firstObject + "\n" + secondObject + "\n"
	cleanColumns = `t number: 0|1; pose.x number: 1.5|-2; do category: go|st}"op`
)

var indentObjects = strings.NewReplacer(`{"`, "{\n  \"", ", ", ",\n  ").Replace

var fileCases = []tabletest.Case{
	{Name: "clean", Text: cleanText, Expected: cleanColumns},
	{Name: "BOM and CRLF", Text: "\ufeff" + strings.ReplaceAll(cleanText, "\n", "\r\n"), Expected: cleanColumns},
	{Name: "UTF-16", Text: tabletest.EncodeUTF16(cleanText), Expected: cleanColumns},
	{Name: "comments and empty lines", Text: "# log\n\n" + firstObject + ",\n// more\n\n" + secondObject, Expected: cleanColumns},
	{Name: "one line", Text: firstObject + secondObject, Expected: cleanColumns},
	{Name: "array", Text: "[" + firstObject + "," + secondObject + "]", Expected: cleanColumns},
	{Name: "array never closed", Text: "[\n" + firstObject + ",\n" + secondObject + ",\n", Expected: cleanColumns},
	{Name: "pretty array", Text: indentObjects("[\n" + firstObject + ",\n" + secondObject + "\n]\n"), Expected: cleanColumns},
	{Name: "pretty objects", Text: indentObjects(cleanText), Expected: cleanColumns},
	{Name: "truncated", Text: cleanText + `{"t": 2, "new": tr`, Expected: cleanColumns, Message: "line 3: the last line is cut off"},
	{Name: "pretty and truncated", Text: indentObjects(cleanText + `{"t": 2, "d`), Expected: cleanColumns, Message: "line 11: the last line is cut off"},
	{Name: "malformed line", Text: `{"t": 9, "new": 1, "po` + "\n" + cleanText, Expected: cleanColumns, Message: "line 1: left out"},
	{Name: "non-JSON line", Text: firstObject + "\nstarting motors\n" + secondObject, Expected: cleanColumns, Message: `line 2: left out: "starting motors" is not a JSON object`},
	{Name: "varying keys", Text: `{"a":1,"b":2}` + "\n" + `{"b":3,"a":4}` + "\n" + `{"c":5}` + "\n{}", Expected: "a number: 1|4||; b number: 2|3||; c number: ||5|"},
	{Name: "duplicate key", Text: `{"a":"x","a":2,"b.c":1,"b":{"c":3}}`, Expected: "a number: 2; b.c number: 3"},
	{Name: "arrays", Text: `{"a":[1,{"x":2},[3]],"e":[],"o":{}}`, Expected: "a[0] number: 1; a[1].x number: 2; a[2][0] number: 3"},
	{Name: "nulls", Text: `{"p":null,"q":null}` + "\n" + `{"p":{"x":1}}`, Expected: "q number: |; p.x number: |1"},
	{Name: "Python's numbers", Text: `{"a":NaN,"b":Infinity,"c":-Infinity}`, Expected: "a number: ; b number: inf; c number: -inf"},
	{Name: "within quotes", Text: `{"a":"1.5","b":"True","c":"2024-03-01","d":"caf\u00e9"}`, Expected: "a number: 1.5; b boolean: true; c date: 2024-03-01T00:00:00Z; d category: café"},
	{Name: "unexpected word", Text: `{"a":1}` + "\n\n" + `{"a":"ERR"}` + "\n" + `{"a":2}`, Expected: "a number: 1||2", Message: `line 3: "ERR" in column "a"`},
	{Name: "one document", Text: indentObjects(`{"points": [["stop", 1], ["go", 2]]}`), Message: "one JSON document"},
	{Name: "wrapped rows", Text: `{"v":1,"data":[` + strings.Repeat(firstObject+",", 40) + firstObject + "]}", Message: "jq -c '.data[]'"},
	{Name: "no names", Text: "[1,2]\n[3,4]\n", Message: "not a JSON object with named fields"},
	{Name: "Python's quotes", Text: "{'a': 1}\n{'a': 2}\n", Message: "a key in double quotes"},
	{Name: "malformed array", Text: "[\n" + firstObject + ",\n" + `{"t" 1}]`, Message: "line 3: the JSON has"},
	{Name: "empty array", Text: "[]", Message: "no complete JSON object"},
	{Name: "too deep", Text: `{"a":` + strings.Repeat("[", 100), Message: "nested more than 64 deep"},
}

func TestReadFileVariants(t *testing.T) {
	reader.RunCases(t, fileCases)
	for _, file := range fileCases {
		if !Sniff([]byte(file.Text)) {
			t.Errorf("%s: Sniff returned false, expected true", file.Name)
		}
	}
}

func TestSniffRejectsCSV(t *testing.T) {
	for _, head := range []string{"", "t,x\n", "[s],[m]\n1,2\n", "[s]\n1\n", "[0],[1]\n", "[time] [x]\n", "{id},x\n", "# {\"a\":1}\nt,x\n", "[2024-03-01 10:00] go\n"} {
		if Sniff([]byte(head)) {
			t.Errorf("%q: Sniff returned true, expected false", head)
		}
	}
}

func TestReadEnforcesLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("creates 200,000 paths")
	}
	var sparse strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&sparse, `{"k%d":1}`+"\n", i)
	}
	for text, expected := range map[string]string{
		sparse.String(): "nearly all empty",
		`{"a":[` + strings.Repeat("0,", 150_000) + "0]}": "more than 100000 columns",
		`{"a":[` + strings.Repeat("0,", 900_000) + "0]}": "more than 200000",
	} {
		if _, err := Read(t.Context(), strings.NewReader(text), "log", 0, runlog.ReadOptions{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("actual error %v, expected %q", err, expected)
		}
	}
}

func TestReadVerbatimColumn(t *testing.T) {
	table, err := reader.Read(t, `{"run":1.50}{"run":"007"}{"run":null}`, runlog.ReadOptions{IsVerbatim: func(string) bool { return true }})
	if err != nil || tabletest.FormatColumns(table.Columns) != "run category: 1.50|007|" {
		t.Errorf("actual %+v, %v; expected verbatim labels", table, err)
	}
}

// The oracle is encoding/json.
func TestReadMatchesStandardLibrary(t *testing.T) {
	type inner struct {
		X    *float64 `json:"x,omitempty"`
		IsOn *bool    `json:"on"`
	}
	type row struct {
		Word  string  `json:"word"`
		Parts []inner `json:"parts,omitempty"`
	}
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetIndent("", rapid.SampledFrom([]string{"", "\t"}).Draw(t, "indent"))
		rows := rapid.SliceOfN(rapid.Make[row](), 2, 10).Draw(t, "rows")
		for i := range rows {
			rows[i].Word = "<" + rows[i].Word + ">"
			encoder.Encode(rows[i])
		}
		table, err := reader.Read(t, text.String(), runlog.ReadOptions{})
		if err != nil || table.RowCount != len(rows) {
			t.Fatalf("%s: unexpected result %+v, %v", text.String(), table, err)
		}
		for i, r := range rows {
			expected := map[string]string{"word": r.Word}
			for j, part := range r.Parts {
				if part.X != nil {
					expected[fmt.Sprintf("parts[%d].x", j)] = runlog.FormatNumber(*part.X)
				}
				if part.IsOn != nil {
					expected[fmt.Sprintf("parts[%d].on", j)] = fmt.Sprint(*part.IsOn)
				}
			}
			for _, c := range table.Columns {
				if actual := c.Format(c.Storage[i]); actual != expected[c.Field] {
					t.Fatalf("row %d, column %s: actual %q, expected %q", i, c.Field, actual, expected[c.Field])
				}
				delete(expected, c.Field)
			}
			if len(expected) > 0 {
				t.Fatalf("row %d: expected values %v are absent", i, expected)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, file := range fileCases {
		f.Add(file.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Sniff([]byte(text))
		_, _ = reader.Read(t, text, runlog.ReadOptions{})
	})
}

func BenchmarkRead(b *testing.B) {
	for _, rowCount := range []int{200, 200_000} {
		b.Run(fmt.Sprint(rowCount), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var text []byte
			for row := range rowCount {
				text = fmt.Appendf(text, `{"t": %d, "pose": {"x": %.3f, "y": %v}, "ranges": [%.2f, %.2f], "docked": %t, "action": "wait"}`+"\n",
					row, random.Float64(), random.Float64(), random.Float64(), random.Float64(), random.IntN(2) == 0)
			}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(b.Context(), bytes.NewReader(text), "log", int64(len(text)), runlog.ReadOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
