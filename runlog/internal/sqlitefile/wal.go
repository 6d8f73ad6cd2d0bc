package sqlitefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"maps"
)

// A writeAheadLog indexes the pages that were committed but not yet checkpointed into the database.
type writeAheadLog struct {
	data         io.ReaderAt
	offsetByPage map[PageNumber]int64 // offset in data of each page's latest content
	pageCount    PageNumber           // the size of the database at the last commit
	isIncomplete bool
}

const (
	walMagic        = 0x377f0682 // plus 1 if checksums use big-endian words
	walHeaderSize   = 32
	frameHeaderSize = 24
)

func readWAL(data *io.SectionReader, pageSize int) writeAheadLog {
	wal := writeAheadLog{data: data, offsetByPage: map[PageNumber]int64{}}
	reader := bufio.NewReaderSize(io.NewSectionReader(data, 0, data.Size()), 256<<10)
	var header [walHeaderSize]byte
	if _, err := io.ReadFull(reader, header[:]); err != nil {
		return wal
	}
	fileMagic := binary.BigEndian.Uint32(header[:])
	sum := checksum{isBigEndian: fileMagic&1 == 1}
	sum.add(header[:24])
	if fileMagic&^1 != walMagic || int(binary.BigEndian.Uint32(header[8:])) != pageSize || !sum.equals(header[24:]) {
		wal.isIncomplete = true
		return wal
	}
	salt, frame, uncommitted := header[16:24], make([]byte, frameHeaderSize+pageSize), map[PageNumber]int64{}
	for offset := int64(walHeaderSize); ; offset += int64(len(frame)) {
		n, err := io.ReadFull(reader, frame)
		if n < frameHeaderSize || !bytes.Equal(frame[8:16], salt) {
			return wal // Frames with another salt predate the last checkpoint.
		}
		wal.isIncomplete = true
		sum.add(frame[:8])
		sum.add(frame[frameHeaderSize:])
		if err != nil || !sum.equals(frame[16:]) {
			return wal
		}
		uncommitted[PageNumber(binary.BigEndian.Uint32(frame))] = offset + frameHeaderSize
		if committedPageCount := PageNumber(binary.BigEndian.Uint32(frame[4:])); committedPageCount > 0 {
			maps.Copy(wal.offsetByPage, uncommitted)
			clear(uncommitted)
			wal.pageCount, wal.isIncomplete = committedPageCount, false
		}
	}
}

// A checksum accumulates over the WAL header and all frames.
type checksum struct {
	isBigEndian bool
	a, b        uint32
}

func (c *checksum) add(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		x, y := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if c.isBigEndian {
			x, y = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		}
		c.a += x + c.b
		c.b += y + c.a
	}
}

func (c *checksum) equals(stored []byte) bool {
	return c.a == binary.BigEndian.Uint32(stored) && c.b == binary.BigEndian.Uint32(stored[4:])
}
