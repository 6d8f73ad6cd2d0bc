package parquet

import (
	"bufio"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/debrief-workbench/debrief/runlog"
)

// The library allocates whatever a header declares, so every count and length is first checked against the others and against the file
// size.
const (
	// Run-length encoding stores repeated values in very few bytes, so these limits are loose.
	baseValueLimit, maxValuesPerByte = 1 << 24, 1 << 13
	basePageBytes, maxExpansion      = 1 << 26, 1 << 10
)

func checkMagic(f runlog.File) error {
	const minFileBytes = 12 // the magic at each end, and the footer's length
	readErr := &runlog.ReadError{Path: f.Path}
	head, tail := make([]byte, len(magic)), make([]byte, len(magic))
	n, err := f.Data.ReadAt(head, 0)
	if n == len(head) && f.SizeBytes >= minFileBytes {
		n, err = f.Data.ReadAt(tail, f.SizeBytes-int64(len(tail)))
	}
	switch {
	case n < len(head) && err != io.EOF:
		readErr.Problem, readErr.Hint = "cannot read the file: "+err.Error(), "check that it is not being moved or changed"
	case string(head) == encryptedMagic:
		readErr.Problem, readErr.Hint = "the file is encrypted", "export it without encryption"
	case string(head) != magic:
		readErr.Problem, readErr.Hint = "not a Parquet file", "give a .parquet file"
	case string(tail) != magic:
		readErr.Problem = "the Parquet file has no footer, so it was cut off or is still being written"
		readErr.Hint = "let its writer finish, or " + copyAgainHint
	default:
		return nil
	}
	return readErr
}

func countRows(footer *format.FileMetaData, fileBytes int64) (int, error) {
	maxValueCount := baseValueLimit + maxValuesPerByte*fileBytes
	var rowCount, valueCount int64
	for _, group := range footer.RowGroups {
		if group.NumRows < 0 || group.NumRows > maxValueCount-rowCount {
			return 0, fmt.Errorf("a row group declares %d rows, expected 0 to %d in a file of %d bytes", group.NumRows, maxValueCount-rowCount, fileBytes)
		}
		rowCount += group.NumRows
		for i := range group.Columns {
			n := group.Columns[i].MetaData.NumValues
			if n < 0 || n > maxValueCount-valueCount {
				return 0, fmt.Errorf("a column chunk declares %d values, expected 0 to %d in a file of %d bytes", n, maxValueCount-valueCount, fileBytes)
			}
			valueCount += n
		}
	}
	return int(rowCount), nil
}

// checkChunk validates the page headers of one column in one row group.
func checkChunk(f runlog.File, chunk *format.ColumnMetaData, rowCount int64, isList bool) error {
	if chunk.NumValues < rowCount || chunk.NumValues > rowCount && (!isList || rowCount == 0) {
		return fmt.Errorf("the column chunk declares %d values for %d rows", chunk.NumValues, rowCount)
	}
	if rowCount == 0 {
		return nil
	}
	offset := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		offset = chunk.DictionaryPageOffset
	}
	if offset < 0 || offset > f.SizeBytes || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > f.SizeBytes-offset {
		return fmt.Errorf("the column chunk of %d bytes at byte %d is outside the file", chunk.TotalCompressedSize, offset)
	}
	buffered, valueCount := bufio.NewReaderSize(nil, 256), int64(0)
	for end := offset + chunk.TotalCompressedSize; offset < end; {
		buffered.Reset(io.NewSectionReader(f.Data, offset, end-offset))
		var header format.PageHeader
		source := new(thrift.CompactProtocol).NewReader(buffered)
		if err := thrift.NewDecoder(source).Decode(&header); err != nil {
			return fmt.Errorf("the page header at byte %d is corrupt", offset)
		}
		bodyOffset := offset + int64(source.BytesRead())
		n, ok := countPageValues(&header, end-bodyOffset)
		if !ok {
			return fmt.Errorf("the page at byte %d declares an invalid size or value count", offset)
		}
		offset, valueCount = bodyOffset+int64(header.CompressedPageSize), valueCount+n
	}
	if valueCount != chunk.NumValues {
		return fmt.Errorf("the pages contain %d values, expected %d", valueCount, chunk.NumValues)
	}
	return nil
}

// countPageValues returns the number of values that a page adds to its column, and whether its sizes are plausible for availableBytes.
func countPageValues(header *format.PageHeader, availableBytes int64) (n int64, ok bool) {
	compressedBytes, uncompressedBytes := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
	ok = compressedBytes >= 0 && compressedBytes <= availableBytes && uncompressedBytes >= 0 && uncompressedBytes <= basePageBytes+maxExpansion*compressedBytes
	switch header.Type {
	case format.DataPage:
		n = int64(header.DataPageHeader.V.NumValues)
	case format.DataPageV2:
		n = int64(header.DataPageHeaderV2.V.NumValues)
	case format.DictionaryPage:
		ok = ok && int64(header.DictionaryPageHeader.V.NumValues) <= 8*uncompressedBytes
	}
	return n, ok && n >= 0
}
