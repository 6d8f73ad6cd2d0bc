// Package sqlitefile reads the tables of an SQLite database page by page.
//
// The SQLite library rejects a truncated file, and cannot read a write-ahead log (WAL) without creating a file beside it. Reading the
// pages directly supports both cases, lets several cores read one table, and leaves large values unread.
//
// The format is specified at https://www.sqlite.org/fileformat2.html.
package sqlitefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
)

const (
	magic      = "SQLite format 3\x00"
	headerSize = 100
)

// HasMagic reports whether head starts an SQLite database.
func HasMagic(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// A PageNumber identifies a page. The first page is 1.
type PageNumber uint32

// A File is a database. Once opened it is safe for concurrent use.
type File struct {
	data                 io.ReaderAt
	pageSize, usableSize int
	storedPageCount      PageNumber // complete pages in data
	declaredPageCount    PageNumber // from the header or the last WAL commit
	wal                  writeAheadLog
}

// Open reads the header of the database in data and indexes its write-ahead log wal, which may be nil.
func Open(data, wal *io.SectionReader) (*File, error) {
	var header [headerSize]byte
	if err := region.ReadFull(data, header[:], 0); err != nil || !HasMagic(header[:]) {
		return nil, fmt.Errorf("expected a %d-byte header that starts with %q", headerSize, magic)
	}
	f := &File{data: data, pageSize: int(binary.BigEndian.Uint16(header[16:]))}
	if f.pageSize == 1 {
		f.pageSize = 65536
	}
	const minUsableSize, utf8Encoding = 480, 1
	f.usableSize = f.pageSize - int(header[20])
	if f.usableSize < minUsableSize || f.pageSize&(f.pageSize-1) != 0 {
		return nil, fmt.Errorf("page size is %d (%d usable), expected a power of 2 with at least %d usable",
			f.pageSize, f.usableSize, minUsableSize)
	}
	if encoding := binary.BigEndian.Uint32(header[56:]); encoding > utf8Encoding {
		return nil, fmt.Errorf("text encoding is %d, expected %d (UTF-8)", encoding, utf8Encoding)
	}
	f.storedPageCount = PageNumber(min(data.Size()/int64(f.pageSize), math.MaxInt32))
	f.declaredPageCount = PageNumber(binary.BigEndian.Uint32(header[28:]))
	if wal != nil {
		f.wal = readWAL(wal, f.pageSize)
		if f.wal.pageCount > 0 {
			f.declaredPageCount = f.wal.pageCount
		}
	}
	return f, nil
}

// IsTruncated reports whether pages are missing from the end of the file.
func (f *File) IsTruncated() bool {
	return f.declaredPageCount > f.storedPageCount && !f.hasPage(f.storedPageCount+1) || f.declaredPageCount > f.countReadablePages()
}

// IsWALIncomplete reports whether the write-ahead log ends in uncommitted or corrupt frames.
func (f *File) IsWALIncomplete() bool { return f.wal.isIncomplete }

// PageSize returns the size of a page in bytes.
func (f *File) PageSize() int { return f.pageSize }

// GetPageOffset returns the byte offset of p in the database file.
func (f *File) GetPageOffset(p PageNumber) int64 { return int64(p-1) * int64(f.pageSize) }

// countReadablePages returns an upper bound on the number of readable pages.
func (f *File) countReadablePages() PageNumber {
	return f.storedPageCount + PageNumber(len(f.wal.offsetByPage))
}

func (f *File) hasPage(p PageNumber) bool {
	return p >= 1 && p <= f.storedPageCount || f.wal.offsetByPage[p] > 0
}

// readPages fills buffer from the start of page p.
func (f *File) readPages(buffer []byte, p PageNumber) error {
	if offset := f.wal.offsetByPage[p]; offset > 0 {
		return region.ReadFull(f.wal.data, buffer, offset)
	}
	if !f.hasPage(p) {
		return region.ErrPastEnd
	}
	return region.ReadFull(f.data, buffer, f.GetPageOffset(p))
}

// countContiguousPages returns the length of the longest prefix of pages that one read can cover.
func (f *File) countContiguousPages(pages []PageNumber) int {
	isInDatabaseFile := func(p PageNumber) bool { return p <= f.storedPageCount && f.wal.offsetByPage[p] == 0 }
	n := 1
	for n < len(pages) && pages[n] == pages[n-1]+1 && isInDatabaseFile(pages[n-1]) && isInDatabaseFile(pages[n]) {
		n++
	}
	return n
}
