package region

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// UnknownSize is the size of a chunk whose writer stopped before recording its size.
const UnknownSize = -1

// maxPreallocatedBytes limits allocation based on a length field alone. Beyond it a buffer grows only as data arrives.
const maxPreallocatedBytes = 8 << 20

// A Decompressor decompresses successive chunks into one reused buffer.
type Decompressor struct {
	zstd            *zstd.Decoder
	lz4             *lz4.Reader
	compressed, out []byte
}

// IsZstd reports whether data starts a zstd frame.
func IsZstd(data []byte) bool { return bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")) }

// Decompress returns the decompressed content of src, which must be size bytes unless size is UnknownSize. The method is zstd, lz4,
// bz2, or empty for uncompressed data. On error it also returns the bytes decoded before the error.
func (d *Decompressor) Decompress(method string, src *io.SectionReader, size int64) ([]byte, error) {
	maxBytes := size
	if size == UnknownSize {
		maxBytes = maxInMemoryBytes
	} else if size < 0 || size > maxInMemoryBytes {
		return nil, newTooLargeError(size)
	}
	d.out = slices.Grow(d.out[:0], int(min(max(size, 0), maxPreallocatedBytes))+1)
	err := d.decompressByMethod(method, src, size, maxBytes)
	if actualSize := int64(len(d.out)); err == nil && actualSize > maxBytes {
		err = fmt.Errorf("it holds more than the %d bytes that it claims", maxBytes)
	} else if err == nil && actualSize < size {
		err = fmt.Errorf("it holds %d bytes and claims %d", actualSize, size)
	}
	return d.out, err
}

func (d *Decompressor) decompressByMethod(method string, src *io.SectionReader, size, maxBytes int64) error {
	switch method {
	case "":
		return d.readAllLimited(src, maxBytes)
	case "bz2":
		return d.readAllLimited(bzip2.NewReader(src), maxBytes)
	case "zstd":
		return d.decompressZstd(src, size, maxBytes)
	case "lz4":
		return d.decompressLZ4(src, size, maxBytes)
	}
	return fmt.Errorf("its compression, %.20q, is not zstd, lz4 or bz2", method)
}

func (d *Decompressor) decompressZstd(src *io.SectionReader, size, maxBytes int64) (err error) {
	const maxWindowBytes = 128 << 20 // the window of zstd's highest compression level
	if d.zstd == nil {
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(maxWindowBytes), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return err
		}
	}
	if size == UnknownSize || max(size, src.Size()) > maxPreallocatedBytes {
		if err := d.zstd.Reset(bufio.NewReader(src)); err != nil {
			return err
		}
		return d.readAllLimited(d.zstd, maxBytes)
	}
	compressed, err := Payload{Source: src}.Load(&d.compressed)
	if err != nil {
		return err
	}
	// The capacity is size+1 whatever the buffer's previous use, so that errors are deterministic.
	out, err := d.zstd.DecodeAll(compressed, d.out[:0:size+1])
	d.out = append(d.out[:0], out...)
	return err
}

func (d *Decompressor) decompressLZ4(src *io.SectionReader, size, maxBytes int64) error {
	if d.lz4 == nil {
		d.lz4 = lz4.NewReader(nil)
	}
	d.lz4.Reset(src)
	err := d.readAllLimited(d.lz4, maxBytes)
	if size != UnknownSize {
		return err
	}
	// The lz4 package returns nothing for a truncated block, and a chunk often has only one block.
	compressed, loadErr := Payload{Source: io.NewSectionReader(src, 0, min(src.Size(), maxPreallocatedBytes))}.Load(&d.compressed)
	if recovered := decodeTruncatedLZ4(compressed, 4*maxPreallocatedBytes); loadErr == nil && len(recovered) > len(d.out) {
		d.out = recovered
	}
	return err
}

// readAllLimited appends the content of r to d.out, reading at most maxBytes+1 bytes.
func (d *Decompressor) readAllLimited(r io.Reader, maxBytes int64) error {
	out := bytes.NewBuffer(d.out)
	_, err := out.ReadFrom(io.LimitReader(r, maxBytes+1))
	d.out = out.Bytes()
	return err
}
