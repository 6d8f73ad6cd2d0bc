package cells

import (
	"math"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/runlog"
)

// The oracle is strconv, on every string of up to six of these bytes.
func TestShortNumbersAreExact(t *testing.T) {
	const alphabet = "019.-/:e"
	var checkExtensions func(text []byte)
	checkExtensions = func(text []byte) {
		for _, c := range []byte(alphabet) {
			text := append(text, c)
			expected, err := strconv.ParseFloat(string(text), 64)
			if actual, ok := parseShortDecimal(packBytes(text), len(text)); ok && (err != nil || math.Float64bits(actual) != math.Float64bits(expected)) {
				t.Fatalf("%q: actual %v, expected %v (%v)", text, actual, expected, err)
			}
			if len(text) < 6 {
				checkExtensions(text)
			}
		}
	}
	checkExtensions(make([]byte, 0, 8))
}

// The oracle is package time.
func TestDatesRoundTrip(t *testing.T) {
	layouts := []string{
		time.RFC3339Nano, time.RFC1123Z, time.ANSIC, time.DateTime, time.DateOnly, "2006-01-02 15:04:05.999999999 -0700 MST",
		"2006/01/02 15:04", "02.01.2006 15:04:05,000", "2/1/2006 3:04:05 PM", "January 2, 2006", "2-Jan-2006", "Monday, 2 January 2006",
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("ABC", 900*rapid.IntRange(-48, 48).Draw(t, "zone"))
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		text := time.Unix(0, rapid.Int64Range(0, 4e18).Draw(t, "instant")).In(zone).Format(layout)
		expected, _ := time.ParseInLocation(layout, text, zone)
		if f, actual := parseForm([]byte(text), zone); f.classify() != Date || actual != convertToUnixSeconds(expected) {
			t.Fatalf("%q: actual form %d and value %v, expected %v", text, f, actual, convertToUnixSeconds(expected))
		}
	})
}

func TestFrequentErrorMarkerKeepsColumnNumeric(t *testing.T) {
	table := NewTable("log", 0, Style{}, runlog.ReadOptions{})
	batch := table.NewBatch()
	for row := range 100 {
		text := strconv.Itoa(row)
		if row%5 == 4 {
			text = "timeout"
		}
		batch.GetOrAddColumn("range").Set([]byte(text))
		batch.EndRow(row + 1)
	}
	fill, _ := table.Append(batch, 0, true)
	fill()
	actual, err := table.Finish()
	const expected = `log, line 5: "timeout" in column "range" is not a number, and was read as missing (20 such cells in all); correct or empty the cell`
	if err != nil || actual.Columns[0].Kind != runlog.Number || len(actual.Warnings) != 1 || actual.Warnings[0] != expected {
		t.Errorf("actual %+v, %v; expected a numeric column and the warning %q", actual, err, expected)
	}
}
