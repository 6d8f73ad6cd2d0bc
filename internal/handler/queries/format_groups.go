package queries

import (
	"fmt"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/explain/history"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// formatStatistic names the value of each group: "number", "total distance".
func (f formatter) formatStatistic() string {
	switch q := f.q; {
	case q.Operation == query.Share:
		return "share " + formatFilters(q.Part)
	case q.Operation.Measures():
		return f.formatOperation() + " " + q.Quantity.Name
	}
	return "number"
}

func (f formatter) formatGroupValue(v float64) string {
	switch {
	case runlog.IsMissing(v):
		return "unknown"
	case f.q.Operation == query.Share:
		return formatPercentage(v)
	case f.q.Operation.Measures():
		return f.formatAmount(v)
	}
	return formatRounded(v)
}

func (f formatter) formatGroupLabel(g history.Group) string {
	if f.q.By.Role == query.Calendar && f.q.By.Name == "hour" {
		return fmt.Sprintf("%02s:00", g.Label)
	} else if day, err := time.Parse(time.DateOnly, g.Label); err == nil && f.q.By.Role == query.Calendar {
		return phrase.Choose(f.q.By.Name == "week", "week of ", "") + day.Format(dateLayout)
	}
	return g.Label
}

func (f formatter) getGroupNoun() string {
	return phrase.Choose(f.q.By.Role == query.Calendar && f.q.By.Name == "date", "day", f.q.By.Name)
}

func (f formatter) addGroups() {
	q, noun, rows := f.q, f.getGroupNoun(), f.formatRows(2, true)
	switch {
	case len(f.Groups) == 0:
		f.addSentence("No %s was logged for my %s", noun, rows)
		return
	case q.Across == query.Mean:
		f.addSentence("Per %s, the %s of my %s averaged %s", noun, f.formatStatistic(), rows, f.formatGroupValue(f.Value))
		extent := runlog.NewExtent()
		for _, g := range f.Groups {
			extent.Add(g.Value)
		}
		f.addEvidence("That is over the %s that had any, from %s to %s, with %s in all", words.FormatCount(len(f.Groups), noun), f.formatGroupValue(extent.Min), f.formatGroupValue(extent.Max),
			words.FormatCount(f.Rows, f.getRowNoun()))
		if !f.All && len(f.Groups) > maxListedCount {
			return
		}
	case q.Across != 0:
		var tiedLabels []string
		for _, g := range f.Groups {
			if g.Value == f.Value {
				tiedLabels = append(tiedLabels, f.formatGroupLabel(g))
			}
		}
		f.a.Label = f.Groups[0].Label
		f.addSentence("The %s with the %s %s of my %s was %s: %s", noun, operationNames[q.Across], f.formatStatistic(), rows, words.FormatTruncatedList(tiedLabels, 4), f.formatGroupValue(f.Value))
	case q.Operation == query.Distinct && len(f.Groups) == 1:
		f.a.Label = f.Groups[0].Label
		f.addSentence("The only %s of my %s was %s", noun, f.formatRows(f.Rows, true), f.formatGroupLabel(f.Groups[0]))
	case q.Operation == query.Distinct:
		f.addSentence("My %s had %s different %s", rows, words.FormatInt(len(f.Groups)), pluralize(noun))
	default:
		f.addSentence("The %s of my %s was %s, and this is it by %s", f.formatStatistic(), rows, f.formatGroupValue(f.Value), noun)
	}
	f.addGroupTable()
}

func (f formatter) addGroupTable() {
	const maxCalendarGroupCount = 31
	header, groups, limit := []string{f.getGroupNoun(), f.getRowNoun() + "s"}, f.Groups, maxListedCount+4
	hasValues := f.q.Operation.Measures() || f.q.Operation == query.Share
	if hasValues {
		header = append(header, f.formatStatistic())
	}
	if isRanked := f.q.Across == query.Max || f.q.Across == query.Min; isRanked {
		limit = maxListedCount / 2
	} else if f.q.By.Role == query.Calendar {
		limit = maxCalendarGroupCount
	}
	if !f.All && len(groups) > limit+1 {
		groups = phrase.Choose(limit == maxCalendarGroupCount, groups[len(groups)-limit:], groups[:limit])
	}
	rows, groupedRowCount := [][]string{header}, 0
	for _, g := range groups {
		rows = append(rows, []string{f.formatGroupLabel(g), words.FormatInt(g.Rows), f.formatGroupValue(g.Value)}[:len(header)])
	}
	f.a.Blocks.AddTable(rows)
	if len(groups) < len(f.Groups) {
		f.addEvidence("There are %s more; --all shows them", words.FormatInt(len(f.Groups)-len(groups)))
	}
	for _, g := range f.Groups {
		groupedRowCount += g.Rows
	}
	if groupedRowCount < f.Rows {
		f.addEvidence("No %s was logged for %s", f.getGroupNoun(), phrase.FormatOutOf(f.Rows-groupedRowCount, f.Rows, f.getRowNoun()))
	}
}

func pluralize(noun string) string {
	if noun == "person" {
		return "people"
	}
	return noun + phrase.Choose(strings.HasSuffix(noun, "s"), "es", "s")
}
