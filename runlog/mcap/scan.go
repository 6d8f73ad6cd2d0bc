package mcap

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/topics"
)

// A scanner divides the top-level records into blocks: one for each chunk, and one for each sequence of other records.
type scanner struct {
	file                 runlog.File
	data                 *region.Region
	yield                func(topics.BlockReader) bool
	isStopped            bool
	hasFooter            bool
	pendingStart         int64 // offset of the first record that is in no block yet; 0 for none
	hasUncheckedMessages bool  // some messages are not covered by a chunk CRC
}

func splitIntoBlocks(f runlog.File) iter.Seq[topics.BlockReader] {
	return func(yield func(topics.BlockReader) bool) {
		s := scanner{file: f, data: region.NewFromFile(f.Data, f.SizeBytes, nil), yield: yield}
		if offset, err := s.scan(s.readSummary()); err != nil {
			s.emit(func(b *topics.Batch) { b.ReportScanError(offset, f.SizeBytes, s.hasFooter, err) })
		}
	}
}

func (s *scanner) emit(block topics.BlockReader) { s.isStopped = s.isStopped || !s.yield(block) }

// readSummary declares the channels that the summary repeats, so that a corrupt chunk does not lose the channels declared in it. It
// returns the offset at which to stop scanning.
func (s *scanner) readSummary() (end int64) {
	const footerBodySize, crcSize = 8 + 8 + 4, 4
	const trailerSize = int64(recordHeaderSize + footerBodySize + len(magic))
	footerOffset := s.file.SizeBytes - trailerSize
	footer, err := s.data.ReadBytes(footerOffset, trailerSize)
	s.hasFooter = err == nil && footer[0] == opFooter && string(footer[recordHeaderSize+footerBodySize:]) == magic
	if !s.hasFooter {
		return s.file.SizeBytes
	}
	p := fieldParser{rest: footer[recordHeaderSize:]}
	start, _, crc := p.readUint(8), p.readUint(8), uint32(p.readUint(crcSize))
	if start < int64(len(magic)) || start > footerOffset {
		return footerOffset
	}
	if err := s.verifyCRC(start, footerOffset+recordHeaderSize+footerBodySize-crcSize, crc); err != nil {
		s.emit(func(b *topics.Batch) { b.ReportCorruption(start, "the summary", err) })
		return footerOffset
	}
	s.emit(func(b *topics.Batch) {
		if offset, err := readRecords(b, b.NewRegion(s.file.Data, footerOffset), start); err != nil {
			b.ReportCorruption(offset, "the summary", err)
		}
		b.Messages = b.Messages[:0] // The summary has no messages, unless start is corrupt.
	})
	return footerOffset
}

// scan emits the blocks before end. If the records stop early, it returns the offset and the cause.
func (s *scanner) scan(end int64) (offset int64, _ error) {
	offset = int64(len(magic))
	for offset < end && !s.isStopped {
		r, err := readRecord(s.data, offset)
		if err != nil || r.op == opChunk || r.op == opDataEnd || offset-s.pendingStart >= topics.TargetBlockBytes {
			s.emitPendingRecords(offset)
		}
		if r.op == opChunk {
			s.emitChunk(r, err != nil)
		}
		switch {
		case err != nil:
			return offset, err
		case r.op == opDataEnd:
			s.verifyDataCRC(r)
			if s.hasFooter {
				return offset, nil
			}
		case s.pendingStart == 0 && (r.op == opMessage || r.op == opSchema || r.op == opChannel):
			s.pendingStart = offset
		}
		s.hasUncheckedMessages = s.hasUncheckedMessages || r.op == opMessage
		offset = r.getEnd()
		if r.op == opFooter {
			s.hasFooter = true
			break
		}
	}
	s.emitPendingRecords(offset)
	if !s.hasFooter {
		return offset, region.ErrPastEnd
	}
	return offset, nil
}

func (s *scanner) emitPendingRecords(end int64) {
	if start := s.pendingStart; start > 0 {
		s.emit(func(b *topics.Batch) {
			if offset, err := readRecords(b, b.NewRegion(s.file.Data, end), start); err != nil {
				b.ReportCorruption(offset, "a record", err)
			}
		})
	}
	s.pendingStart = 0
}

func (s *scanner) emitChunk(r record, isTruncated bool) {
	c, err := parseChunk(s.data, r, isTruncated)
	if err == nil {
		s.hasUncheckedMessages = s.hasUncheckedMessages || c.crc == 0
		s.emit(func(b *topics.Batch) { c.read(b, s.file) })
	} else if !isTruncated {
		s.emit(func(b *topics.Batch) { b.ReportCorruption(r.getStart(), "a chunk", err) })
	}
}

// verifyDataCRC verifies the CRC of all bytes before r, unless chunk CRCs cover every message.
func (s *scanner) verifyDataCRC(r record) {
	body, err := s.data.ReadBytes(r.bodyOffset, min(r.bodySize, 4))
	if err != nil || len(body) < 4 || !s.hasUncheckedMessages {
		return
	}
	crc := binary.LittleEndian.Uint32(body)
	s.emit(func(b *topics.Batch) {
		if err := s.verifyCRC(0, r.getStart(), crc); err != nil {
			b.Defects = append(b.Defects, topics.Defect{
				Problem: "the data is damaged somewhere (" + err.Error() + ")",
				Effect:  "some values may be false",
				Hint:    topics.CopyAgainHint,
			})
		}
	})
}

// verifyCRC compares the file range [start, end) with crc. A crc of 0 means none.
func (s *scanner) verifyCRC(start, end int64, crc uint32) error {
	if crc == 0 {
		return nil
	}
	sum := crc32.NewIEEE()
	_, err := io.CopyBuffer(sum, io.NewSectionReader(s.file.Data, start, end-start), make([]byte, 256<<10))
	if err == nil && sum.Sum32() != crc {
		return errChecksum
	}
	return err
}
