package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/runlog"
)

// The oracles are encoding/csv and strconv.
func TestReadMatchesStandardLibrary(t *testing.T) {
	numberGenerator := rapid.StringMatching(`-?[0-9]{1,9}(\.[0-9]{0,12})?([eE][-+]?[0-9]{1,2})?`)
	wordGenerator := rapid.StringMatching(`w[a-c,;"\n\t |é]{0,10}w`)
	rapid.Check(t, func(t *rapid.T) {
		isNumeric := append(rapid.SliceOfN(rapid.Bool(), 1, 5).Draw(t, "numeric"), true)
		var text strings.Builder
		writer := stdcsv.NewWriter(&text)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().Draw(t, "CRLF")
		for row := range rapid.IntRange(2, 30).Draw(t, "rows") {
			record := make([]string, len(isNumeric))
			for i := range record {
				switch {
				case row == 0:
					record[i] = fmt.Sprint("c", i)
				case isNumeric[i]:
					record[i] = numberGenerator.Draw(t, "number")
				default:
					record[i] = wordGenerator.Draw(t, "word")
				}
			}
			writer.Write(record)
		}
		writer.Flush()
		oracle := stdcsv.NewReader(strings.NewReader(text.String()))
		oracle.Comma = writer.Comma
		expected, _ := oracle.ReadAll()

		table, err := reader.Read(t, text.String(), runlog.ReadOptions{})
		if err != nil || table.RowCount != len(expected)-1 || len(table.Columns) != len(isNumeric) || len(table.Warnings) > 0 {
			t.Fatalf("%q: unexpected result %+v, %v", text.String(), table, err)
		}
		for row, record := range expected[1:] {
			for i, cell := range record {
				actual := table.Columns[i].Storage[row]
				if v, _ := strconv.ParseFloat(cell, 64); isNumeric[i] && math.Float64bits(actual) != math.Float64bits(v) || !isNumeric[i] && table.Columns[i].Format(actual) != cell {
					t.Fatalf("actual cell %q, expected %q", table.Columns[i].Format(actual), cell)
				}
			}
		}
	})
}

func TestWriterRoundTrip(t *testing.T) {
	type step struct {
		X     float64
		IsOn  bool
		HasX  bool
		Nanos uint32
	}
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.Make[step](), 1, 20).Draw(t, "steps")
		action := rapid.StringMatching(`a[b,;" ]{0,5}z`).Draw(t, "action")
		var text strings.Builder
		w := runlog.NewWriter(&text).SetRun("first").Number("x", runlog.Missing())
		for _, s := range steps {
			if s.HasX {
				w.Number("x", s.X)
			}
			w.Bool("on", s.IsOn).Step(time.Duration(s.Nanos), action)
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		table, err := reader.Read(t, text.String(), runlog.ReadOptions{})
		if err != nil || table.RowCount != len(steps) || len(table.Columns) != 5 {
			t.Fatalf("%q: unexpected result %+v, %v", text.String(), table, err)
		}
		for row, s := range steps {
			getValue := func(column int) float64 { return table.Columns[column].Storage[row] }
			if math.Round(getValue(1)*1e9) != float64(s.Nanos) || s.HasX && getValue(2) != s.X || !s.HasX && !runlog.IsMissing(getValue(2)) ||
				(getValue(3) == 1) != s.IsOn || table.Columns[4].Format(getValue(4)) != action {
				t.Fatalf("row %d of %q: expected %+v", row, text.String(), s)
			}
		}
	})
}

// generateLog returns a log whose columns cycle through a Boolean, a label and two numbers.
func generateLog(rowCount, columnCount int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text bytes.Buffer
	w := runlog.NewWriter(&text)
	names, modes := make([]string, columnCount-2), []string{"auto", "manual", "service"}
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	for row := range rowCount {
		for i, name := range names {
			switch i % 4 {
			case 0:
				w.Bool(name, random.IntN(2) == 0)
			case 1:
				w.Label(name, modes[random.IntN(len(modes))])
			default:
				w.Number(name, float64(random.IntN(100_000))/1000)
			}
		}
		w.Step(time.Duration(row)*time.Second, "wait")
	}
	w.Flush()
	return text.Bytes()
}

func BenchmarkRead(b *testing.B) {
	for _, size := range [][2]int{{200, 17}, {100_000, 17}, {1_000_000, 17}, {2000, 2000}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			text := generateLog(size[0], size[1])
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
