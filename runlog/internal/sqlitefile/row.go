package sqlitefile

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
)

// A Row is one record of a table. A column that is absent or has another storage class reads as zero or empty.
type Row struct {
	ID int64

	file              *File
	local             []byte // the prefix of the record that is stored in its leaf page
	size              int64
	firstOverflowPage PageNumber // 0 for none
	values            []valueLocation
}

// A valueLocation is the type and byte range of one column in a record.
type valueLocation struct {
	serialType   int64
	offset, size int64
}

// A StorageClass is the type of a stored value.
type StorageClass uint8

const (
	Other StorageClass = iota // null, real, or no such column
	Integer
	Text
	Blob
)

var sizeBySerialType = [12]int64{0, 1, 2, 3, 4, 6, 8, 8}

func (f *File) parseRow(r *Row, cell []byte) error {
	r.file, r.firstOverflowPage, r.values = f, 0, r.values[:0]
	r.size, cell = readVarint(cell)
	r.ID, cell = readVarint(cell)
	if r.size <= 0 {
		return errMalformedPage
	}
	if r.size > int64(f.countReadablePages())*int64(f.usableSize) {
		return region.ErrPastEnd
	}
	localSize := f.computeLocalSize(r.size)
	if hasOverflow := localSize < r.size; localSize > int64(len(cell)) || hasOverflow && localSize+4 > int64(len(cell)) {
		return errMalformedPage
	} else if hasOverflow {
		r.firstOverflowPage = PageNumber(binary.BigEndian.Uint32(cell[localSize:]))
	}
	r.local = cell[:localSize]

	offset, serialTypes := readVarint(r.local)
	varintSize := localSize - int64(len(serialTypes))
	if offset < varintSize || offset > localSize {
		return errMalformedPage
	}
	for serialTypes = serialTypes[:offset-varintSize]; len(serialTypes) > 0; {
		v := valueLocation{offset: offset}
		v.serialType, serialTypes = readVarint(serialTypes)
		if v.serialType >= int64(len(sizeBySerialType)) {
			v.size = (v.serialType - int64(len(sizeBySerialType))) / 2
		} else if v.serialType >= 0 {
			v.size = sizeBySerialType[v.serialType]
		}
		offset += v.size
		if v.serialType < 0 || offset > r.size {
			return errMalformedPage
		}
		r.values = append(r.values, v)
	}
	return nil
}

// computeLocalSize returns how many bytes of a record of size bytes SQLite stores in the leaf page.
func (f *File) computeLocalSize(size int64) int64 {
	usableSize := int64(f.usableSize)
	maxLocal, minLocal := usableSize-35, (usableSize-12)*32/255-23
	if size <= maxLocal {
		return size
	}
	if pageFillingSize := minLocal + (size-minLocal)%(usableSize-4); pageFillingSize <= maxLocal {
		return pageFillingSize
	}
	return minLocal
}

// readVarint returns -1 for a truncated number.
func readVarint(data []byte) (n int64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return n<<8 | int64(b), data[9:]
		}
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 {
			return n, data[i+1:]
		}
	}
	return -1, nil
}

// GetStorageClass returns the storage class of column. A column that aliases the row ID is stored as null.
func (r *Row) GetStorageClass(column int) StorageClass {
	if column < 0 || column >= len(r.values) {
		return Other
	}
	switch t := r.values[column].serialType; {
	case t >= 12 && t%2 == 0:
		return Blob
	case t >= 12:
		return Text
	case t >= 1 && t <= 6, t == 8, t == 9:
		return Integer
	}
	return Other
}

func (r *Row) ReadInt(column int) (n int64) {
	if r.GetStorageClass(column) != Integer {
		return 0
	}
	v := r.values[column]
	if v.size == 0 {
		return v.serialType - 8 // Serial types 8 and 9 are the constants 0 and 1.
	}
	for i, b := range r.readBytes(v) {
		n = n<<8 | int64(b)
		if i == 0 {
			n = int64(int8(b))
		}
	}
	return n
}

// ReadText returns a text column, or "" if its overflow pages are missing.
func (r *Row) ReadText(column int) string {
	const maxTextBytes = 16 << 20
	if class := r.GetStorageClass(column); class != Text && class != Blob || r.values[column].size > maxTextBytes {
		return ""
	}
	return string(r.readBytes(r.values[column]))
}

// ReadBlob returns a blob column without reading its overflow pages.
func (r *Row) ReadBlob(column int) region.Payload {
	if class := r.GetStorageClass(column); class != Text && class != Blob {
		return region.Payload{}
	}
	return r.getPayload(r.values[column])
}

// IsComplete reports whether all the pages of the record are present.
func (r *Row) IsComplete() bool {
	return int64(len(r.local)) == r.size || region.ReadFull(r.newOverflowReader(), make([]byte, 1), r.size-1) == nil
}

func (r *Row) getPayload(v valueLocation) region.Payload {
	if end := v.offset + v.size; end <= int64(len(r.local)) {
		return region.Payload{Head: r.local[v.offset:end]}
	}
	return region.Payload{Head: r.local[min(v.offset, int64(len(r.local))):], Source: io.NewSectionReader(r.newOverflowReader(), v.offset, v.size)}
}

func (r *Row) readBytes(v valueLocation) []byte {
	if end := v.offset + v.size; end <= int64(len(r.local)) {
		return r.local[v.offset:end]
	}
	var buffer []byte
	data, err := r.getPayload(v).Load(&buffer)
	if err != nil {
		return nil
	}
	return data
}

// An overflowReader reads a record that continues in overflow pages, each of which starts with the number of the next. It is not safe
// for concurrent use, and is fastest when offsets increase.
type overflowReader struct {
	file       *File
	local      []byte
	firstPage  PageNumber
	page       PageNumber // the current page
	pageOffset int64      // offset of its content in the record; 0 before the first read
}

const nextPointerSize = 4

var pageBuffers = sync.Pool{New: func() any { return new([65536]byte) }}

func (r *Row) newOverflowReader() *overflowReader {
	return &overflowReader{file: r.file, local: r.local, firstPage: r.firstOverflowPage}
}

func (o *overflowReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < int64(len(o.local)) {
		n = copy(p, o.local[offset:])
	}
	if o.pageOffset == 0 || offset+int64(n) < o.pageOffset {
		o.page, o.pageOffset = o.firstPage, int64(len(o.local))
	}
	buffer := pageBuffers.Get().(*[65536]byte)
	defer pageBuffers.Put(buffer)
	capacity := int64(o.file.usableSize - nextPointerSize)
	for n < len(p) {
		content, offsetInPage := buffer[:o.file.usableSize], offset+int64(n)-o.pageOffset
		if offsetInPage >= capacity {
			content = content[:nextPointerSize]
		}
		if err := o.file.readPages(content, o.page); err != nil {
			return n, err
		}
		if offsetInPage < capacity {
			n += copy(p[n:], content[nextPointerSize+offsetInPage:])
		}
		if n < len(p) {
			o.page, o.pageOffset = PageNumber(binary.BigEndian.Uint32(content)), o.pageOffset+capacity
		}
	}
	return n, nil
}
