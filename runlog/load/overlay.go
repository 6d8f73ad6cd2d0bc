package load

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

func (p *part) isTable() bool { return len(p.Streams) == 1 && p.Streams[0].IsTable }

// listContents returns the sorted names of a table's signals or a recording's topics.
func (p *part) listContents() (names []string) {
	for _, s := range p.Streams {
		if !s.IsTable && s.FindColumn(rostopicTimeField) == nil {
			names = append(names, s.Name)
			continue
		}
		for _, c := range s.Columns {
			if c.Role == runlog.SignalRole && !strings.HasPrefix(c.Field, "header.") {
				names = append(names, strings.ToLower(c.Field))
			}
		}
	}
	slices.Sort(names)
	return names
}

// A layer is a part with the keys that match it to other parts of the same run.
type layer struct {
	*part
	names     []string
	signature string
	digits    string // of the file name; they distinguish runs whose times overlap
}

func (l layer) canOverlay(other layer) bool {
	if l.signature == other.signature || len(l.Runs) != len(other.Runs) || l.hasRunIDs != other.hasRunIDs {
		return false
	}
	for i, a := range l.Runs {
		b := other.Runs[i]
		isEpoch := a.Clock.Kind == runlog.Epoch
		// Label files are often in a separate directory, with the IDs or numbers of their runs.
		isLabelFile := (a.Spans == nil) != (b.Spans == nil) && (l.hasRunIDs || l.digits == other.digits)
		if a.Clock.Kind == runlog.RowNumber || b.Clock.Kind == runlog.RowNumber || isEpoch != (b.Clock.Kind == runlog.Epoch) ||
			a.Start > b.End || b.Start > a.End || l.hasRunIDs && a.ID != b.ID || !isEpoch && !isLabelFile && l.input.getDirectory() != other.input.getDirectory() {
			return false
		}
	}
	if l.isTable() && other.isTable() && FindActionColumn(l.Streams[0].Columns) != nil && FindActionColumn(other.Streams[0].Columns) != nil {
		return false
	}
	commonCount := 0
	for _, name := range l.names {
		if _, found := slices.BinarySearch(other.names, name); found {
			commonCount++
		}
	}
	return 2*commonCount < min(len(l.names), len(other.names))
}

// overlayParts joins files whose times overlap and whose signals differ into one run.
func overlayParts(parts []*part) []*part {
	var groups [][]layer
	openGroups := map[string][]int{} // by signature: indexes of the groups without such a file
	for _, p := range parts {
		l := layer{part: p, names: p.listContents()}
		l.signature = strings.Join(l.names, "\x00")
		l.digits = strings.Join(strings.FieldsFunc(p.input.getStem(), func(r rune) bool { return !unicode.IsDigit(r) }), " ")
		if _, seen := openGroups[l.signature]; !seen {
			openGroups[l.signature] = numeric.MakeIndexes(len(groups))
		}
		candidates := openGroups[l.signature]
		canJoin := func(g int) bool {
			return !slices.ContainsFunc(groups[g], func(member layer) bool { return !l.canOverlay(member) })
		}
		index := slices.IndexFunc(candidates, func(g int) bool { return groups[g][0].digits == l.digits && canJoin(g) })
		if index < 0 {
			index = slices.IndexFunc(candidates, canJoin)
		}
		if index >= 0 {
			groups[candidates[index]] = append(groups[candidates[index]], l)
			openGroups[l.signature] = slices.Delete(candidates, index, index+1)
			continue
		}
		for signature := range openGroups {
			if signature != l.signature {
				openGroups[signature] = append(openGroups[signature], len(groups))
			}
		}
		groups = append(groups, []layer{l})
	}
	merged := make([]*part, len(groups))
	for i, group := range groups {
		merged[i] = mergeLayers(group)
	}
	return merged
}

func mergeLayers(group []layer) *part {
	if len(group) == 1 {
		return group[0].part
	}
	merged := &part{Log: &runlog.Log{}, input: group[0].input, hasRunIDs: group[0].hasRunIDs}
	var stems []string
	for _, l := range group {
		stems = append(stems, l.input.getStem())
	}
	common, distinct := splitStems(stems)
	for i, l := range group {
		for _, s := range l.Streams {
			if s.Name == "" || s.Name == stems[i] {
				s.Name = distinct[i]
			}
			if slices.ContainsFunc(merged.Streams, func(other *runlog.Stream) bool { return other.Name == s.Name }) {
				s.Name = distinct[i] + "/" + strings.TrimPrefix(s.Name, "/")
			}
			merged.Streams = append(merged.Streams, s)
		}
		merged.Warnings = append(merged.Warnings, l.Warnings...)
	}
	for run := range group[0].Runs {
		var pieces []runlog.Run
		for _, l := range group {
			pieces = append(pieces, l.Runs[run])
		}
		merged.Runs = append(merged.Runs, mergeRuns(pieces))
	}
	if !merged.hasRunIDs {
		merged.Runs[0].ID = cmp.Or(common, merged.input.getDirectoryName())
	}
	return merged
}

// splitStems returns run1 and [odom scan] for [run1_odom run1_scan].
func splitStems(stems []string) (common string, distinct []string) {
	splitWords := func(stem string) []string {
		return strings.FieldsFunc(stem, func(r rune) bool { return strings.ContainsRune("_-. ", r) })
	}
	commonWords := splitWords(stems[0])
	for _, stem := range stems {
		commonWords = slices.DeleteFunc(commonWords, func(word string) bool { return !slices.Contains(splitWords(stem), word) })
	}
	for _, stem := range stems {
		rest := slices.DeleteFunc(splitWords(stem), func(word string) bool { return slices.Contains(commonWords, word) })
		if len(rest) == 0 {
			rest = splitWords(stem)
		}
		distinct = append(distinct, strings.Join(rest, "_"))
	}
	return strings.Join(commonWords, "_"), distinct
}
