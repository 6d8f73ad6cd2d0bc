package explain_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

// referenceTime is a Thursday evening.
var referenceTime = time.Date(2025, 10, 16, 21, 0, 0, 0, time.UTC)

// A taskTable is a synthetic log with one task per row. Its reference implementation shares no code with the product.
type taskTable struct {
	path string
	rows []map[string]string // with the derived keys "@start", "@duration", "@day", "@hour" and "@weekday"
}

// columnsByTable lists the start and end columns, then the others as name=a|b for labels or name<n for integers from 1 to n.
var columnsByTable = map[string][]string{
	"hospital": {"started_at", "finished_at", "job_type=delivery|disinfect|guide|restock", "from=Pharmacy|WardA|WardB|ICU|Main Lobby", "to=Pharmacy|WardA|WardB|ICU|Main Lobby",
		"item=linen|blood_sample|meal|", "recipient=Priya|Marcus|Chen|", "result=completed|completed|completed|aborted|timeout", "distance_m<400", "priority=urgent|routine", "battery_used<12"},
	"warehouse": {"start", "end", "task=pick|put-away|cycle_count|charge|tow", "origin=dock|aisle-1|aisle-2|packing", "destination=dock|aisle-1|aisle-2|packing",
		"status=ok|ok|ok|error", "distance<250", "payload_kg<80", "shift=day|night", "robot=R1|R2|R3"},
	"hotel": {"begin", "finished", "activity=room_service|vacuum|luggage_transfer|greet", "pickup=Kitchen|Front Desk|Laundry", "dropoff=Room 101|Room 204|Spa|Front Desk",
		"cargo=towels|breakfast|suitcase|", "guest=Okafor|Lindqvist|", "outcome=SUCCESS|SUCCESS|SUCCESS|FAILURE|CANCELLED", "path_length_m<300", "floor<6", "tips<9"},
	"farm": {"Start Time", "End Time", "Mission=SprayField|Survey|ReturnHome|Seed", "Field=north|south|orchard", "Success=true|true|true|false", "Distance (km)<9",
		"Max Altitude<120", "Pilot=Ana|Joost", "Windy=true|false"},
}

func writeTaskTable(t testing.TB, name string, taskCount int, seed uint64) taskTable {
	random, columns := rand.New(rand.NewPCG(seed, 5)), columnsByTable[name]
	table := taskTable{path: filepath.Join(t.TempDir(), name+".csv")}
	var header []string
	for _, column := range columns {
		header = append(header, strings.FieldsFunc(column, func(r rune) bool { return r == '=' || r == '<' })[0])
	}
	records, intervalSeconds := [][]string{header}, 75*24*3600/float64(taskCount)
	for i := range taskCount {
		start, durationSeconds := referenceTime.Add(-time.Duration((float64(taskCount-i)-random.Float64()/2)*intervalSeconds)*time.Second), 20+random.IntN(1500)
		record := []string{start.Format(time.DateTime), start.Add(time.Duration(durationSeconds) * time.Second).Format(time.DateTime)}
		for _, column := range columns[2:] {
			if _, choices, found := strings.Cut(column, "="); found {
				options := strings.Split(choices, "|")
				record = append(record, options[random.IntN(len(options))])
			} else {
				bound, _ := strconv.Atoi(column[strings.Index(column, "<")+1:])
				record = append(record, fmt.Sprint(1+random.IntN(bound)))
			}
		}
		records = append(records, record)
		if taskCount <= 10_000 {
			row := map[string]string{"@start": start.Format("2006-01-02T15:04:05"), "@duration": fmt.Sprint(durationSeconds), "@day": start.Format(time.DateOnly),
				"@hour": fmt.Sprint(start.Hour()), "@weekday": start.Format("Mon")}
			for j, value := range record {
				row[strings.ToLower(strings.Fields(header[j])[0])] = value
			}
			table.rows = append(table.rows, row)
		}
	}
	file := handlertest.Must(os.Create(table.path))(t)
	defer file.Close()
	if err := csv.NewWriter(file).WriteAll(records); err != nil {
		t.Fatal(err)
	}
	return table
}

// matchesFilter tests row against a filter such as to=ICU|WardA, item!=meal or @duration>300. A column's key is its first word.
func matchesFilter(row map[string]string, filter string) bool {
	operatorIndex := strings.IndexAny(filter, "=!<>")
	cell, found := row[filter[:operatorIndex]]
	if !found {
		panic("no column in " + filter)
	}
	value := strings.ReplaceAll(strings.TrimLeft(filter[operatorIndex:], "=!<>"), "+", " ")
	order := strings.Compare(cell, value)
	if x, err := strconv.ParseFloat(cell, 64); err == nil {
		y, _ := strconv.ParseFloat(value, 64)
		order = int(math.Copysign(math.Ceil(math.Abs(x-y)), x-y))
	}
	isListed := slices.Contains(strings.Split(value, "|"), cell)
	return map[string]bool{"=": isListed, "!=": !isListed, "<": order < 0, ">": order > 0, ">=": order >= 0}[filter[operatorIndex:len(filter)-len(value)]]
}

// computeExpected evaluates a specification such as "mean:@duration job_type=guide @start>=2025-10-01". Filters apply in
// order, as do first:N and last:N. The rows before "then" are the denominator of a fraction. value is NaN if there is none.
func (table taskTable) computeExpected(spec string) (value float64, matchedCount int) {
	fields := strings.Fields(spec)
	op, column, _ := strings.Cut(fields[0], ":")
	rows, totalCount := table.rows, 0
	for _, filter := range fields[1:] {
		end, count, isLimit := strings.Cut(filter, ":")
		switch n, _ := strconv.Atoi(count); {
		case filter == "then":
			totalCount = len(rows)
		case isLimit && end == "first":
			rows = rows[:min(n, len(rows))]
		case isLimit && end == "last":
			rows = rows[max(0, len(rows)-n):]
		default:
			rows = slices.DeleteFunc(slices.Clone(rows), func(row map[string]string) bool { return !matchesFilter(row, filter) })
		}
	}
	column, scale, _ := strings.Cut(column, "*")
	var values []float64
	sum, groups := 0.0, map[string]float64{}
	for _, row := range rows {
		x, _ := strconv.ParseFloat(row[column], 64)
		if factor, err := strconv.ParseFloat(scale, 64); err == nil {
			x *= factor
		}
		values, sum = append(values, x), sum+x
		if row[column] != "" {
			groups[row[column]]++
		}
	}
	slices.Sort(values)
	n := len(rows)
	matchedCount, value = max(n, totalCount), math.NaN()
	switch {
	case op == "count":
		value = float64(n)
	case op == "any":
		value = float64(min(n, 1))
	case op == "share":
		value = 100 * float64(n) / float64(totalCount)
	case op == "distinct":
		value = float64(len(groups))
	case op == "sum":
		value = sum
	case n == 0 || op == "rows":
	case op == "commonest":
		value = slices.Max(slices.Collect(maps.Values(groups)))
	case op == "each":
		value = float64(n) / float64(len(groups))
	default:
		value = map[string]float64{"max": values[n-1], "min": values[0], "mean": sum / float64(n), "median": (values[n/2] + values[(n-1)/2]) / 2}[op]
	}
	return value, matchedCount
}
