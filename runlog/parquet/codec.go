package parquet

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

var errPageSize = errors.New("a decompressed page does not match the size in its header")

// A boundedCodec decompresses a page into a buffer of the size that its header declares. The library's codecs grow the buffer to any
// size that the compressed data declares.
type boundedCodec struct {
	compress.Codec
	decode func(page, compressed []byte) ([]byte, error)
}

func (c boundedCodec) Decode(page, compressed []byte) ([]byte, error) {
	if len(page) == 0 {
		return page, nil
	}
	return c.decode(page, compressed)
}

var boundedCodecs = []compress.Codec{
	boundedCodec{&pq.Snappy, decodeSnappy},
	boundedCodec{&pq.Zstd, decodeZstd},
	boundedCodec{&pq.Gzip, decodeGzip},
	boundedCodec{&pq.Brotli, decodeBrotli},
}

func decodeSnappy(page, compressed []byte) ([]byte, error) {
	if n, err := snappy.DecodedLen(compressed); err != nil || n > len(page) {
		return nil, errPageSize
	}
	return snappy.Decode(page, compressed)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func decodeZstd(page, compressed []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(compressed, page[:0])
}

func decodeGzip(page, compressed []byte) ([]byte, error) {
	source, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return readPage(page, source)
}

func decodeBrotli(page, compressed []byte) ([]byte, error) {
	return readPage(page, brotli.NewReader(bytes.NewReader(compressed)))
}

// readPage fills page, or less of it at a clean EOF: the size in a version 2 page header includes the levels, which are not
// compressed.
func readPage(page []byte, source io.Reader) ([]byte, error) {
	for n := 0; ; {
		buffer := page[n:]
		if len(buffer) == 0 {
			buffer = make([]byte, 1) // read past the end to verify the checksum
		}
		readBytes, err := source.Read(buffer)
		n += readBytes
		switch {
		case n > len(page):
			return nil, errPageSize
		case err == io.EOF:
			return page[:n], nil
		case err != nil:
			return nil, err
		}
	}
}
