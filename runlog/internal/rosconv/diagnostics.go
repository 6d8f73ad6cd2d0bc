package rosconv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

type keyValue struct{ key, value field }

type diagnosticStatus struct {
	name, level, message field
	values               []keyValue
}

// deriveDiagnostics derives columns by status name: battery.level, battery.message and battery.voltage for the status "Battery". They
// replace the text columns that are indexed by array position.
func deriveDiagnostics(v *streamView, out *stateSet) {
	statuses := v.mapElements("status", "name", func(prefix string) diagnosticStatus {
		values := v.mapElements(prefix+"values", "key", func(prefix string) keyValue {
			return keyValue{v.getField(prefix + "key"), v.getField(prefix + "value")}
		})
		return diagnosticStatus{v.getField(prefix + "name"), v.getField(prefix + "level"), v.getField(prefix + "message"), values}
	})
	slugCache := map[string]string{}
	getSlug := func(f field, row int) string {
		text := f.getText(row)
		if slugCache[text] == "" {
			slugCache[text] = strings.ToLower(sanitizeName(text))
		}
		return slugCache[text]
	}
	var valueColumns []*stateColumn
	for row := range v.Times {
		for i := 0; i < len(statuses) && statuses[i].name.hasValue(row); i++ {
			status := &statuses[i]
			prefix := getSlug(status.name, row) + "."
			out.getOrCreate(prefix+"level", runlog.Number, status.level.getConstants()).set(row, status.level.getNumber(row))
			out.getOrCreate(prefix+"message", runlog.Category, nil).setLabel(row, status.message.getText(row))
			for j := 0; j < len(status.values) && status.values[j].key.hasValue(row); j++ {
				key := getSlug(status.values[j].key, row)
				if key == "level" || key == "message" {
					key = "values." + key
				}
				valueColumn := out.getOrCreate(prefix+key, runlog.Category, nil)
				if valueColumn != nil && valueColumn.Labels == nil {
					valueColumns = append(valueColumns, valueColumn)
				}
				valueColumn.setLabel(row, status.values[j].value.getText(row))
			}
		}
	}
	for _, valueColumn := range valueColumns {
		valueColumn.parseNumbers()
	}
	v.Columns = slices.DeleteFunc(v.Columns, func(c *runlog.Column) bool {
		return c.Kind.HasLabels() && strings.HasPrefix(c.Field, "status[")
	})
}

// parseNumbers converts s to a numeric column if more than half of its labels are numbers. The other labels, such as "n/a", become
// missing values.
func (s *stateColumn) parseNumbers() {
	numbers, parsedCount := make([]float64, len(s.Labels)), 0
	for i, label := range s.Labels {
		n, err := strconv.ParseFloat(strings.TrimSpace(label), 64)
		if err != nil {
			n = runlog.Missing()
		} else {
			parsedCount++
		}
		numbers[i] = n
	}
	if 2*parsedCount <= len(numbers) {
		return
	}
	for row, code := range s.Storage {
		if !runlog.IsMissing(code) {
			s.Storage[row] = numbers[int(code)]
		}
	}
	s.Kind, s.Labels = runlog.Number, nil
}
