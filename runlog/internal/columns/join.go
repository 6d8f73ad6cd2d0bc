package columns

import (
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/debrief-workbench/debrief/runlog"
)

// A Part is a range of consecutive rows of a stream.
type Part struct {
	RowCount int
	Columns  []*runlog.Column
}

// Join concatenates parts, matching columns by Field; a column that a part lacks is missing in its rows. It empties the parts' columns
// so that their memory can be reused. mixedFields had numbers in one part and labels in another, and become categories.
func Join(parts []Part) (joined []*runlog.Column, mixedFields []string) {
	if len(parts) == 1 {
		return parts[0].Columns, nil
	}
	var ordered []*joinedColumn
	byField, rowCount := map[string]*joinedColumn{}, 0
	for _, part := range parts {
		for _, c := range part.Columns {
			j := byField[c.Field]
			if j == nil {
				j = &joinedColumn{}
				byField[c.Field] = j
				ordered = append(ordered, j)
			}
			j.pieces = append(j.pieces, c)
		}
		rowCount += part.RowCount
	}
	for _, j := range ordered {
		if j.allocate(rowCount) {
			mixedFields = append(mixedFields, j.Field)
		}
		joined = append(joined, j.Column)
	}
	// A part's columns are adjacent in memory, so copying one part at a time frees entire pages.
	releaser, firstRow := NewMemoryReleaser(rowCount*len(ordered)), 0
	for _, part := range parts {
		for _, c := range part.Columns {
			releaser.AddCopiedCells(byField[c.Field].movePiece(c, firstRow))
		}
		firstRow += part.RowCount
	}
	for _, j := range ordered {
		runlog.FillMissing(j.Storage[j.filledRowCount:])
	}
	return joined, mixedFields
}

type joinedColumn struct {
	*runlog.Column
	pieces         []*runlog.Column
	codes          LabelCodes
	filledRowCount int
}

func hasValue(c *runlog.Column) bool {
	isPresent := func(v float64) bool { return !runlog.IsMissing(v) }
	return slices.ContainsFunc(c.Storage, isPresent) || c.Extent != nil && c.Extent.Count > 0
}

func findCommonKind(pieces []*runlog.Column) (kind runlog.Kind, hasConflict bool) {
	kind, hasKind := pieces[0].Kind, false
	for _, p := range pieces {
		switch {
		case !hasValue(p):
		case !hasKind:
			kind, hasKind = p.Kind, true
		case p.Kind.HasLabels() != kind.HasLabels():
			kind, hasConflict = runlog.Category, true
		case p.Kind != kind && kind.HasLabels():
			kind = runlog.Text
		case p.Kind != kind:
			kind = runlog.Number
		}
	}
	return kind, hasConflict
}

// allocate chooses the column's kind and allocates its values, or merges the extents of its pieces.
func (j *joinedColumn) allocate(rowCount int) (hasConflict bool) {
	j.Column = new(*j.pieces[0])
	j.Kind, hasConflict = findCommonKind(j.pieces)
	j.Labels = nil
	if j.Extent == nil {
		j.Storage = make([]float64, rowCount)
		return hasConflict
	}
	extent := runlog.NewExtent()
	for _, p := range j.pieces {
		extent.Merge(p.ComputeExtent())
	}
	j.Extent = &extent
	return hasConflict
}

// movePiece moves the values of piece to the rows from firstRow on, and returns their count.
func (j *joinedColumn) movePiece(piece *runlog.Column, firstRow int) int {
	if j.Extent != nil {
		return 0
	}
	runlog.FillMissing(j.Storage[j.filledRowCount:firstRow])
	j.filledRowCount = firstRow + copy(j.Storage[firstRow:], piece.Storage)
	if j.Kind.HasLabels() {
		j.codes.relabel(&j.Labels, piece, j.Storage[firstRow:j.filledRowCount])
	}
	piece.Storage = nil
	return j.filledRowCount - firstRow
}

// LabelCodes maps each of a list of labels to its index. The zero value is ready to use.
type LabelCodes map[string]float64

// Encode returns the index of label in *labels, appending it if it is new. It allocates only for a new label.
func (codes *LabelCodes) Encode[Text string | []byte](labels *[]string, label Text) float64 {
	code, ok := (*codes)[string(label)]
	if !ok {
		if *codes == nil {
			*codes = LabelCodes{}
		}
		code = float64(len(*labels))
		*labels = append(*labels, string(label))
		(*codes)[(*labels)[int(code)]] = code
	}
	return code
}

// relabel replaces values, which come from source, with the codes of their text in *labels.
func (codes *LabelCodes) relabel(labels *[]string, source *runlog.Column, values []float64) {
	newCodes := make([]float64, len(source.Labels))
	for i, label := range source.Labels {
		newCodes[i] = codes.Encode(labels, label)
	}
	for i, v := range values {
		switch {
		case runlog.IsMissing(v):
		case source.Kind.HasLabels():
			values[i] = newCodes[int(v)]
		default:
			values[i] = codes.Encode(labels, source.Format(v))
		}
	}
}

// A MemoryReleaser returns memory to the OS while a large table is copied from small pieces into full columns. The columns do not fit
// in the freed spans, so the table would otherwise be resident twice.
type MemoryReleaser struct {
	intervalCells int64
	copiedCells   atomic.Int64
}

func NewMemoryReleaser(cellCount int) *MemoryReleaser {
	return &MemoryReleaser{intervalCells: max(int64(cellCount)/8, 4<<20)}
}

// AddCopiedCells records that the source memory of cellCount cells is no longer in use. It is safe for concurrent use.
func (r *MemoryReleaser) AddCopiedCells(cellCount int) {
	if total := r.copiedCells.Add(int64(cellCount)); total/r.intervalCells != (total-int64(cellCount))/r.intervalCells {
		debug.FreeOSMemory()
	}
}
