package history

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/runlog/load"
)

func TestMedianAndExtremesEqualSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{-1, 0, 1, 2, 2.5, 7, 100}), 1, 40).Draw(t, "values")
		rows := everyRow(len(values))
		sorted, n := slices.Sorted(slices.Values(values)), len(values)
		if got, want := median(rows, values), (sorted[n/2]+sorted[(n-1)/2])/2; got != want {
			t.Fatalf("the median is %v, want %v", got, want)
		}
		for i, row := range extremes(rows, values, 3, query.Min) {
			if values[row] != sorted[i] {
				t.Fatalf("least number %d is %v, want %v", i, values[row], sorted[i])
			}
		}
	})
}

func TestMedianOfManyEqualsSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, value := range map[string]func(row int) float64{
		"random":             func(int) float64 { return random.NormFloat64() },
		"misleads a sampler": func(row int) float64 { return float64(row % 5 * row) },
	} {
		values := make([]float64, 100_000)
		for row := range values {
			values[row] = value(row)
		}
		sorted := slices.Sorted(slices.Values(values))
		if got, want := median(everyRow(len(values)), values), (sorted[49_999]+sorted[50_000])/2; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestCalendarEqualsTheTimePackageAcrossClockChanges(t *testing.T) {
	zone, err := time.LoadLocation("Australia/Lord_Howe") // its clocks move by half an hour
	if err != nil {
		t.Fatal(err)
	}
	h := &History{settings: Settings{Zone: zone}, names: derivedNames{calendar: query.CalendarFields}}
	var times []int64
	for at := time.Date(2026, 3, 1, 0, 0, 0, 0, zone); at.Month() < 11; at = at.Add(37 * time.Minute) {
		times = append(times, at.UnixNano())
	}
	columns := h.calendar(times)
	for row, nanoseconds := range times {
		at := time.Unix(0, nanoseconds).In(zone)
		if hour, date := columns[0].At(row), columns[2].Format(columns[2].At(row)); math.Abs(hour-float64(at.Hour())-float64(at.Minute())/60) > 1e-9 || date != at.Format(time.DateOnly) {
			t.Fatalf("%v is put at hour %v of %s", at, hour, date)
		}
	}
}

func TestLatitudesAndLongitudesGiveMetres(t *testing.T) {
	// By the haversine formula on a sphere of 6,371 km, a thousandth of a degree at 60° north is 111.2 m north and 55.6 m east.
	log, err := load.Read(t.Context(), []string{load.StdinPath}, load.Options{Stdin: strings.NewReader("t,lat,lon\n0,60,10\n1,60,10.001\n2,,\n3,60.001,10.001\n")})
	if err != nil {
		t.Fatal(err)
	}
	h, _ := New(log, Settings{})
	distance, _ := h.Schema.Quantity(query.Distance)
	if r, err := h.Answer(query.HistoryQuery{Operation: query.Sum, Quantity: distance, Rows: query.Runs}); err != nil || math.Abs(r.Value-166.8) > 0.1 {
		t.Errorf("got %+v (%v)", r, err)
	}
}
