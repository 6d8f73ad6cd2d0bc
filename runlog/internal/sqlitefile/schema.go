package sqlitefile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
)

// A Table is a table's root page and column names.
type Table struct {
	root    PageNumber
	columns []string
}

// FindColumn returns the index of the named column, or -1.
func (t Table) FindColumn(name string) int { return slices.Index(t.columns, name) }

// ReadTables returns the tables by name. On error it also returns the tables that it could read.
func (f *File) ReadTables() (map[string]Table, error) {
	const typeColumn, nameColumn, rootPageColumn, sqlColumn = 0, 1, 3, 4
	tables := map[string]Table{}
	err := f.VisitAllRows(Table{root: 1}, func(r *Row) {
		if r.ReadText(typeColumn) == "table" {
			tables[r.ReadText(nameColumn)] = Table{PageNumber(r.ReadInt(rootPageColumn)), parseColumnNames(r.ReadText(sqlColumn))}
		}
	})
	return tables, err
}

// VisitAllRows calls visit for each readable row of t, which should be small, and returns the first error.
func (f *File) VisitAllRows(t Table, visit func(*Row)) error {
	leaves, firstErr := f.FindLeaves(t)
	f.VisitRows(leaves, new(region.Arena), visit, func(_ PageNumber, err error) { firstErr = cmp.Or(firstErr, err) })
	return firstErr
}

// parseColumnNames parses a CREATE TABLE statement whose column definitions contain no commas.
func parseColumnNames(sql string) (names []string) {
	_, list, _ := strings.Cut(sql, "(")
	for definition := range strings.SplitSeq(list, ",") {
		if words := strings.Fields(definition); len(words) > 0 {
			names = append(names, strings.ToLower(strings.Trim(words[0], "\"'`[])")))
		}
	}
	return names
}
