package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

var instanceSuffixPattern = regexp.MustCompile(`/(\d+)$`)

// FormatSignalPrefix returns the start of a topic's signal names: turtle1.pose for /turtle1/pose, and sensor_accel_1 for the second
// instance, sensor_accel/1.
func FormatSignalPrefix(topic string) string {
	return strings.ReplaceAll(strings.Trim(instanceSuffixPattern.ReplaceAllString(topic, "_$1"), "/"), "/", ".")
}

// nameSignals sets every column's Name, and drops the signals for which shouldIgnore is true.
func nameSignals(log *runlog.Log, shouldIgnore func(string) bool) {
	fieldCounts := map[string]int{}
	for _, s := range log.Streams {
		for _, c := range s.Columns {
			if s.IsTable && c.Role == runlog.SignalRole {
				fieldCounts[c.Field]++
			}
		}
	}
	for _, s := range log.Streams {
		prefix := FormatSignalPrefix(s.Name)
		for _, c := range s.Columns {
			switch {
			// With several streams, a table's time column gets a prefix, because it may differ from the time of the steps.
			case s.IsTable && fieldCounts[c.Field] <= 1 && (c.Role != runlog.TimeRole || len(log.Streams) == 1), prefix == "":
				c.Name = c.Field
			case c.Field == "" || c.Field[0] == '[':
				c.Name = prefix + c.Field
			default:
				c.Name = prefix + "." + c.Field
			}
			if c.Kind == runlog.Category && c.Role == runlog.SignalRole && s.IsTable {
				mergeLabelVariants(c)
			}
		}
		linkRangeMinimums(s)
		if shouldIgnore != nil {
			s.Columns = slices.DeleteFunc(s.Columns, func(c *runlog.Column) bool { return c.Role == runlog.SignalRole && shouldIgnore(c.Name) })
		}
	}
}

// linkRangeMinimums sets the MinValid of a laser's ranges to the range_min of the same message.
func linkRangeMinimums(s *runlog.Stream) {
	for _, minimum := range s.Columns {
		message, found := strings.CutSuffix(minimum.Field, "range_min")
		for i := 0; i < len(s.Columns) && found && minimum.Extent == nil; i++ {
			if c := s.Columns[i]; strings.HasPrefix(c.Field, message+"ranges[") {
				c.MinValid = minimum
			}
		}
	}
}

// mergeLabelVariants merges labels that differ only in case or escape codes into the most frequent variant. Labels of one or two
// bytes, such as the keys i and I, stay distinct.
func mergeLabelVariants(c *runlog.Column) {
	groups := map[string][]int{}
	for i, label := range c.Labels {
		if len(label) > 2 {
			label = strings.ToLower(words.StripControlChars(label))
		}
		groups[label] = append(groups[label], i)
	}
	if len(groups) == len(c.Labels) {
		return
	}
	counts, canonical := make([]int, len(c.Labels)), make([]int, len(c.Labels))
	for _, v := range c.Storage {
		if !runlog.IsMissing(v) {
			counts[int(v)]++
		}
	}
	for _, group := range groups {
		for _, i := range group {
			canonical[i] = slices.MaxFunc(group, func(a, b int) int { return counts[a] - counts[b] })
		}
	}
	var labels []string
	newCodes := make([]float64, len(c.Labels))
	for i, label := range c.Labels {
		if canonical[i] == i {
			newCodes[i], labels = float64(len(labels)), append(labels, label)
		}
	}
	for row, v := range c.Storage {
		if !runlog.IsMissing(v) {
			c.Storage[row] = newCodes[canonical[int(v)]]
		}
	}
	c.Labels = labels
}
