package load

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

const defaultTableName = "steps"

// Join returns one log with the runs of logs, in order, without modifying them. Runs keep their IDs, which may then repeat.
func Join(logs ...*runlog.Log) *runlog.Log {
	var parts []*part
	for _, log := range logs {
		copied := &runlog.Log{Runs: slices.Clone(log.Runs)}
		for i := range copied.Runs {
			copied.Runs[i].Spans = slices.Clone(copied.Runs[i].Spans)
		}
		for _, s := range log.Streams {
			stream := *s
			stream.Columns = nil
			// A single table is named after its file, which would prevent it from being joined with the others.
			if s.IsTable && len(log.Streams) == 1 {
				stream.Name = defaultTableName
			}
			for _, c := range s.Columns {
				stream.Columns = append(stream.Columns, new(*c))
			}
			copied.Streams = append(copied.Streams, &stream)
		}
		parts = append(parts, &part{Log: copied})
	}
	joined := joinStreams(parts)
	nameSignals(joined, nil)
	return joined
}

func concatenateParts(parts []*part) *runlog.Log {
	makeRunIDsUnique(parts)
	log := joinStreams(parts)
	tableName := defaultTableName
	if len(parts) == 1 {
		tableName = parts[0].input.getStem()
	}
	for _, s := range log.Streams {
		if s.IsTable && s.Name == "" {
			s.Name = tableName
		}
	}
	return log
}

// makeRunIDsUnique qualifies the run IDs until they are distinct: with the file name, the directory name, the full path, and finally a
// counter.
func makeRunIDsUnique(parts []*part) {
	qualifiers := []func(p *part, id string) string{
		func(p *part, id string) string {
			if p.hasRunIDs {
				return p.input.getStem() + "/" + id
			}
			return id
		},
		func(p *part, id string) string { return p.input.getDirectoryName() + "/" + id },
		func(p *part, id string) string {
			if !p.hasRunIDs {
				return filepath.ToSlash(p.input.Path)
			}
			_, name, _ := strings.CutLast(id, "/") // the previous qualifier added a slash
			return filepath.ToSlash(p.input.Path) + "/" + name
		},
	}
	for attempt := 0; ; attempt++ {
		idCounts, hasDuplicate := map[string]int{}, false
		for _, p := range parts {
			for i, run := range p.Runs {
				idCounts[run.ID]++
				hasDuplicate = hasDuplicate || idCounts[run.ID] > 1
				if idCounts[run.ID] > 1 && attempt == len(qualifiers) {
					p.Runs[i].ID += "#" + strconv.Itoa(idCounts[run.ID])
				}
			}
		}
		if !hasDuplicate || attempt == len(qualifiers) {
			return
		}
		for _, p := range parts {
			for i := range p.Runs {
				p.Runs[i].ID = qualifiers[attempt](p, p.Runs[i].ID)
			}
		}
	}
}

// joinStreams concatenates the parts' runs, joining streams of the same name.
func joinStreams(parts []*part) *runlog.Log {
	if len(parts) == 1 {
		return parts[0].Log
	}
	type joinedStream struct {
		*runlog.Stream
		pieces         []columns.Part
		canonicalNames map[string]string // see canonicalizeFieldNames
	}
	log, streams := &runlog.Log{}, map[string]*joinedStream{}
	padBounds := func(s *runlog.Stream) {
		for len(s.RunBounds) <= len(log.Runs) {
			s.RunBounds = append(s.RunBounds, len(s.Times))
		}
	}
	rowCounts := map[string]int{}
	for _, p := range parts {
		for _, s := range p.Streams {
			rowCounts[s.Name] += len(s.Times)
		}
	}
	for _, p := range parts {
		for _, s := range p.Streams {
			joined := streams[s.Name]
			if joined == nil {
				joined = &joinedStream{Stream: &runlog.Stream{Name: s.Name, IsTable: s.IsTable, Times: slices.Grow([]int64(nil), rowCounts[s.Name])}, canonicalNames: map[string]string{}}
				streams[s.Name] = joined
				log.Streams = append(log.Streams, joined.Stream)
			}
			joined.Type = cmp.Or(joined.Type, s.Type)
			joined.UndecodedReason = cmp.Or(joined.UndecodedReason, s.UndecodedReason)
			joined.IsLatched = joined.IsLatched || s.IsLatched
			padBounds(joined.Stream)
			for run, bound := range s.RunBounds[1:] {
				joined.RunBounds = append(joined.RunBounds, len(joined.Times)+bound)
				for i := 0; i < len(p.Runs[run].Spans) && s.IsTable; i++ {
					span := &p.Runs[run].Spans[i]
					span.From, span.To = span.From+len(joined.Times), span.To+len(joined.Times)
				}
			}
			if s.IsTable {
				canonicalizeFieldNames(s, joined.canonicalNames)
			}
			joined.Times = append(joined.Times, s.Times...)
			joined.pieces = append(joined.pieces, columns.Part{RowCount: len(s.Times), Columns: s.Columns})
			s.Times = nil
		}
		log.Runs = append(log.Runs, p.Runs...)
		log.Warnings = append(log.Warnings, p.Warnings...)
	}
	for _, s := range log.Streams {
		padBounds(s)
		joinedColumns, mixedFields := columns.Join(streams[s.Name].pieces)
		s.Columns = joinedColumns
		if mixedFields != nil {
			log.Warnings = append(log.Warnings, fmt.Sprintf("%s: numbers in some files and words in others, so all are read as words; make the files agree to compare them as numbers",
				words.FormatTruncatedList(mixedFields, 5)))
		}
	}
	return log
}

// canonicalizeFieldNames renames each field of s to that of an earlier file if the two differ only in case or have the same purpose: t and
// time, action and command. canonicalNames is keyed by lowercase name or by role.
func canonicalizeFieldNames(s *runlog.Stream, canonicalNames map[string]string) {
	action, hasRole := FindActionColumn(s.Columns), map[runlog.Role]bool{}
	for _, c := range s.Columns {
		key := strings.ToLower(c.Field)
		if (c == action || c.Role != runlog.SignalRole) && !hasRole[c.Role] {
			key, hasRole[c.Role] = string(rune(c.Role)), true
		}
		if canonical, ok := canonicalNames[key]; !ok {
			canonicalNames[key] = c.Field
		} else if canonical != c.Field && s.FindColumn(canonical) == nil {
			c.Field = canonical
		}
	}
}
