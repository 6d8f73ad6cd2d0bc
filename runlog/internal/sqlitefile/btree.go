package sqlitefile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
)

const (
	interiorPage = 0x05
	leafPage     = 0x0d
)

var errMalformedPage = errors.New("a page is not as SQLite writes them")

// A node is a page of a table's B-tree.
type node struct {
	content      []byte
	header       []byte
	cellPointers []byte // a two-byte offset into content for each cell
}

func (f *File) parseNode(p PageNumber, content []byte) (node, error) {
	n := node{content: content[:f.usableSize], header: content[:f.usableSize]}
	if p == 1 {
		n.header = n.content[headerSize:]
	}
	start := 8
	if !n.isLeaf() {
		start = 12
	}
	end := start + 2*int(binary.BigEndian.Uint16(n.header[3:]))
	if !n.isLeaf() && n.header[0] != interiorPage || end > len(n.header) {
		return n, errMalformedPage
	}
	n.cellPointers = n.header[start:end]
	return n, nil
}

func (f *File) readNode(p PageNumber, buffer []byte) (node, error) {
	if err := f.readPages(buffer, p); err != nil {
		return node{}, err
	}
	return f.parseNode(p, buffer)
}

func (n node) isLeaf() bool    { return n.header[0] == leafPage }
func (n node) countCells() int { return len(n.cellPointers) / 2 }

// getCell returns the bytes from the start of cell i to the end of the page.
func (n node) getCell(i int) []byte {
	return n.content[min(int(binary.BigEndian.Uint16(n.cellPointers[2*i:])), len(n.content)):]
}

// getChild returns child i of an interior node, which has one more child than cells.
func (n node) getChild(i int) PageNumber {
	pointer := n.header[8:]
	if i < n.countCells() {
		pointer = n.getCell(i)
	}
	if len(pointer) < 4 {
		return 0
	}
	return PageNumber(binary.BigEndian.Uint32(pointer))
}

// FindLeaves returns the leaf pages of t in row order, reading only one of them. On error it also returns the reachable leaves.
func (f *File) FindLeaves(t Table) (_ []PageNumber, firstErr error) {
	buffer, seen := make([]byte, f.pageSize), map[PageNumber]bool{t.root: true}
	for level := []PageNumber{t.root}; len(level) > 0; {
		var nextLevel []PageNumber
		for _, p := range level {
			n, err := f.readNode(p, buffer)
			if err == nil && n.isLeaf() && nextLevel == nil {
				return level, firstErr // All leaves are at the same depth.
			}
			if err != nil || n.isLeaf() {
				firstErr = cmp.Or(firstErr, err, errMalformedPage)
				continue
			}
			for i := range n.countCells() + 1 {
				if child := n.getChild(i); !f.hasPage(child) {
					firstErr = cmp.Or(firstErr, region.ErrPastEnd)
				} else if seen[child] {
					firstErr = cmp.Or(firstErr, errMalformedPage)
				} else {
					seen[child] = true
					nextLevel = append(nextLevel, child)
				}
			}
		}
		level = nextLevel
	}
	return nil, firstErr
}

// ScanForLeaves scans the file for the leaves of a table whose B-tree is corrupt, and returns them in row order. A leaf matches if
// isTableRow accepts its first row. SQLite appends interior pages after the leaves that they point to, so truncation can orphan intact
// leaves.
func (f *File) ScanForLeaves(isTableRow func(*Row) bool) []PageNumber {
	type leaf struct {
		page            PageNumber
		firstID, lastID int64
	}
	var leaves []leaf
	var first, last Row
	buffer := make([]byte, f.pageSize)
	for p := PageNumber(2); p <= f.countReadablePages(); p++ {
		n, err := f.readNode(p, buffer)
		if err == nil && n.isLeaf() && n.countCells() > 0 &&
			f.parseRow(&first, n.getCell(0)) == nil && f.parseRow(&last, n.getCell(n.countCells()-1)) == nil && isTableRow(&first) {
			leaves = append(leaves, leaf{p, first.ID, last.ID})
		}
	}
	// A freed page may contain a stale copy of some rows.
	slices.SortStableFunc(leaves, func(a, b leaf) int { return cmp.Or(cmp.Compare(a.firstID, b.firstID), cmp.Compare(b.lastID, a.lastID)) })
	var pages []PageNumber
	var maxRowID int64
	for i, l := range leaves {
		if i == 0 || l.firstID > maxRowID {
			pages = append(pages, l.page)
			maxRowID = l.lastID
		}
	}
	return pages
}

// VisitRows reads leaves into arena and calls visit for each row. A Row is valid during the call, and the data that it returns until
// arena is reset. If part of a page is unreadable, VisitRows calls onError and continues.
func (f *File) VisitRows(leaves []PageNumber, arena *region.Arena, visit func(*Row), onError func(PageNumber, error)) {
	var row Row
	for len(leaves) > 0 {
		contiguous := leaves[:f.countContiguousPages(leaves)]
		leaves = leaves[len(contiguous):]
		content := arena.Allocate(len(contiguous) * f.pageSize)
		if err := f.readPages(content, contiguous[0]); err != nil {
			onError(contiguous[0], err)
			continue
		}
		for i, p := range contiguous {
			if err := f.visitLeaf(p, content[i*f.pageSize:], &row, visit); err != nil {
				onError(p, err)
			}
		}
	}
}

func (f *File) visitLeaf(p PageNumber, content []byte, row *Row, visit func(*Row)) (lastErr error) {
	n, err := f.parseNode(p, content)
	if err != nil || !n.isLeaf() {
		return errMalformedPage
	}
	remainingBytes := f.usableSize // Without this limit, overlapping cells could expand a small file without bound.
	for i := range n.countCells() {
		if err := f.parseRow(row, n.getCell(i)); err != nil {
			lastErr = err
			continue
		}
		remainingBytes -= len(row.local)
		if remainingBytes < 0 {
			return errMalformedPage
		}
		visit(row)
	}
	return lastErr
}
