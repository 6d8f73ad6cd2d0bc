package dnf_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/concepts/dnf"
)

func ExamplePLA() {
	const text = `.i 3
.o 2
.ilb bump cliff docked
.ob stop beep
100 11
110 11
01- 10
1-1 1-
.e`
	p, _ := dnf.ReadPLA(strings.NewReader(text), "safety.pla")
	covers, _ := p.Minimize(context.Background())
	p.Write(os.Stdout, covers)
	// Output:
	// # output stop: 2 cubes, 2 literals, proven minimal
	// # output beep: 1 cube, 1 literal, proven minimal
	// .i 3
	// .o 2
	// .ilb bump cliff docked
	// .ob stop beep
	// .p 2
	// 1-- 11
	// -1- 10
	// .e
}

// minimizeText minimizes the PLA in text, and returns the output PLA and its covers.
func minimizeText(ctx context.Context, text string) (string, []dnf.Cover, error) {
	p, err := dnf.ReadPLA(strings.NewReader(text), "in.pla")
	if err != nil {
		return "", nil, err
	}
	covers, err := p.Minimize(ctx)
	if err != nil {
		return "", nil, err
	}
	var out strings.Builder
	err = p.Write(&out, covers)
	return out.String(), covers, err
}

func TestPLADialects(t *testing.T) {
	const header = ".i 2\n.o 1\n"
	dashes := strings.Repeat("-", 98)
	for name, test := range map[string]struct{ text, rows string }{
		"fd by default":          {header + "11 1\n10 -\n01 0\n", "1- 1"},
		"f ignores - and 0":      {header + ".type f\n11 1\n10 -\n11 0\n", "11 1"},
		"fr unlisted don't-care": {header + ".type fr\n11 1\n10 0\n00 -\n", "-1 1"},
		"don't-care over ON":     {header + "1- 1\n00 1\n1- -\n", "-0 1"},
		"fdr":                    {header + ".type fdr\n11 1\n00 1\n00 -\n10 0\n01 ~\n", "-1 1"},
		"synonyms":               {header + "12 4\n00 3\n", "1- 1"},
		"BOM and CRLF":           {"\uFEFF.i 2\r\n.o 1\r\n\r\n1- 1\r\n.e\r\n", "1- 1"},
		"bars and blanks":        {header + " 1\t1|1\n1 0 | 1\n101", "1- 1"},
		"comments":               {"# a\n.i 2 # b\n.o 1\t# c\n  # d\n1- 1 # e\n.end\nanything", "1- 1"},
		"wrong .p":               {header + ".p 7\n1- 1\n.e\n", "1- 1"},
		"outputs on next line":   {header + "1-\n1\n", "1- 1"},
		"wrapped row":            {".i 100\n.o 1\n1" + dashes[:70] + "\n" + dashes[70:] + "0 1\n", "1" + dashes + "0 1"},
		"always":                 {header + "1- 1\n0- 1\n", "-- 1"},
		"never":                  {header, ".p 0"},
	} {
		actual, _, err := minimizeText(t.Context(), test.text)
		rows := strings.Count(test.rows, " 1")
		if err != nil || !strings.HasSuffix(actual, "\n"+test.rows+"\n.e\n") || !strings.Contains(actual, fmt.Sprintf(".p %d\n", rows)) {
			t.Errorf("%s: actual %v\n%sexpected only %s", name, err, actual, test.rows)
		}
	}
}

func TestPLAErrors(t *testing.T) {
	const header = ".i 3\n.o 1\n"
	for _, test := range []struct{ text, expected string }{
		{"", "in.pla: the numbers of inputs and outputs are not given: start the file"},
		{"t,x,action\n", `in.pla:1: "t,x,action" comes before .i and .o: start the file`},
		{".i three\n", `in.pla:1: .i is followed by "three": give an integer of at least 1`},
		{".i -1\n", `in.pla:1: .i is followed by "-1"`},
		{".i 99999999999999999999\n", "in.pla:1: .i 99999999999999999999 is over the limit of 4096: split"},
		{".ilb a\n", "in.pla:1: .ilb comes before .i: move it"},
		{".mv 3 1 4 2\n", "in.pla:1: .mv, for multiple-valued functions, is not supported"},
		{header + ".i 4\n", "in.pla:3: .i is given twice"},
		{header + ".ob a b\n", "in.pla:3: .ob has 2 names but .o is 1"},
		{header + ".phase 0\n", "in.pla:3: .phase is not supported"},
		{header + ".typ fr\n", `in.pla:3: unknown keyword ".typ"`},
		{header + ".type r\n", `in.pla:3: .type "r" is not supported: use f, fd, fr or fdr`},
		{header + "111 1\n.type fr\n", "in.pla:4: .type comes after rows"},
		{header + "1x1 1\n", "in.pla:3: input 2 is 'x': write 0, 1 or -"},
		{header + "111 é\n", "in.pla:3: output 1 is 'é'"},
		{header + "1 1\n0 1\n", "in.pla:3: the row has 2 symbols, not the 4 of .i 3 and .o 1"},
		{header + "11 1\n000 1\n", "in.pla:3: the row has 3 symbols"},
		{header + "1111 1\n", "in.pla:3: the row has 5 symbols"},
		{header + "111 1\n111", "in.pla:4: the row has 3 symbols"},
		{header + ".p 2\n111 1\n", "in.pla:4: the file ends after 1 of the 2 rows"},
		{header + strings.Repeat("1", 2<<20), "in.pla:3: the line is longer than 1 MiB"},
	} {
		_, err := dnf.ReadPLA(strings.NewReader(test.text), "in.pla")
		if _, ok := errors.AsType[*dnf.PLAError](err); !ok || !strings.HasPrefix(err.Error(), test.expected) {
			t.Errorf("%.40q: actual %v, expected %s", test.text, err, test.expected)
		}
	}
}

func TestReadPLAReturnsReaderError(t *testing.T) {
	truncated := io.MultiReader(strings.NewReader(".i 3\n.o 1\n11"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := dnf.ReadPLA(truncated, "in.pla"); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("actual %v, expected io.ErrUnexpectedEOF", err)
	}
}

func TestPLAConflictNamesBothLines(t *testing.T) {
	_, _, err := minimizeText(t.Context(), ".i 3\n.o 2\n.ob go stop\n.type fr\n-00 01\n-1- 11\n--1 -0\n")
	const expected = "in.pla:6: output stop is 1 at state 011, but line 7 makes it 0"
	if _, ok := errors.AsType[*dnf.ConflictError](err); !ok || !strings.HasPrefix(err.Error(), expected) {
		t.Errorf("actual %v, expected %s", err, expected)
	}
}

func TestPLAIterateRowsPreservesContradictions(t *testing.T) {
	p, _ := dnf.ReadPLA(strings.NewReader(".i 2\n.o 2\n.type fr\n10 11\n10 01\n-1 -0\n"), "in.pla")
	rows, err := p.IterateRows(0)
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for state, isOn := range rows {
		actual = append(actual, fmt.Sprint(state, isOn))
	}
	if expected := []string{"[true false] true", "[true false] false"}; !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
	if _, err := p.IterateRows(1); err == nil || !strings.HasPrefix(err.Error(), "in.pla:6: the row has a - input") {
		t.Errorf("row with a - input: actual %v, expected an error at line 6", err)
	}
	p, _ = dnf.ReadPLA(strings.NewReader(".i 2\n.o 1\n10 1\n"), "in.pla")
	if _, err := p.IterateRows(0); err == nil || !strings.Contains(err.Error(), "add .type fr") {
		t.Errorf("no OFF rows: actual %v, expected a hint to add .type fr", err)
	}
}

func TestPLAWriteReadRoundTrip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		inputCount := rapid.SampledFrom([]int{1, 4, 9, 32, 33, 70}).Draw(rt, "inputs")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		covers := []dnf.Cover{drawCover(random, inputCount, 1, 2, 3, 3), {}, drawCover(random, inputCount, 3, 4, 4, 5, 5, 6)}
		p, _ := dnf.ReadPLA(strings.NewReader(fmt.Sprintf(".i %d\n.o 3\n", inputCount)), "in.pla")
		var text strings.Builder
		if err := p.Write(&text, covers, "two\nlines"); err != nil {
			rt.Fatal(err)
		}
		_, reread, err := minimizeText(t.Context(), text.String())
		if err != nil {
			rt.Fatal(err)
		}
		for _, state := range drawStates(random, inputCount, 300) {
			for output := range covers {
				if covers[output].Holds(state) != reread[output].Holds(state) {
					rt.Fatalf("output %d changed at %v:\n%s", output, state, &text)
				}
			}
		}
	})
}

func TestPLAWriteRejectsMismatchedCovers(t *testing.T) {
	p, _ := dnf.ReadPLA(strings.NewReader(".i 2\n.o 1\n"), "in.pla")
	for _, covers := range [][]dnf.Cover{
		nil,
		{{Cubes: []dnf.Cube{{{Var: 2}}}}},
		{{Cubes: []dnf.Cube{{{Var: 1}, {Var: 1, IsNegated: true}}}}},
	} {
		var out strings.Builder
		if err := p.Write(&out, covers); err == nil || out.Len() > 0 {
			t.Errorf("%v: actual error %v and output %q, expected an error and no output", covers, err, &out)
		}
	}
}

// The complement of x₀x₁ + x₂x₃ + … has 2⁶⁰ cubes, so the OFF set cannot be listed.
func TestPLAMinimizeExponentialOffSet(t *testing.T) {
	const pairCount = 60
	text := fmt.Sprintf(".i %d\n.o 1\n", 2*pairCount+1)
	var expected []dnf.Cube
	for i := range pairCount {
		row := strings.Repeat("--", i) + "11" + strings.Repeat("--", pairCount-1-i)
		text += row + "0 1\n" + row + "1 1\n"
		expected = append(expected, dnf.Cube{{Var: 2 * i}, {Var: 2*i + 1}})
	}
	_, covers, err := minimizeText(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(expected, covers[0].Cubes); diff != "" {
		t.Error(diff)
	}
}

// BenchmarkMinimizePLA reads, minimizes and writes every file in $DEBRIEF_DATA/pla.
func BenchmarkMinimizePLA(b *testing.B) {
	dataDirectory := os.Getenv("DEBRIEF_DATA")
	paths, _ := filepath.Glob(filepath.Join(dataDirectory, "pla", "*.pla"))
	if dataDirectory == "" || len(paths) == 0 {
		b.Skip("set DEBRIEF_DATA to a directory with pla/*.pla")
	}
	var cubes, literals int
	for b.Loop() {
		cubes, literals = 0, 0
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				b.Fatal(err)
			}
			_, covers, err := minimizeText(b.Context(), string(text))
			if err != nil {
				b.Fatal(err)
			}
			for _, cover := range covers {
				cubes, literals = cubes+len(cover.Cubes), literals+cover.CountLiterals()
			}
		}
	}
	b.ReportMetric(float64(cubes), "cubes")
	b.ReportMetric(float64(literals), "literals")
}
