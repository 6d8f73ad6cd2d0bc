package rostest

import (
	"bytes"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var getZstdEncoder = sync.OnceValue(func() *zstd.Encoder { return must(zstd.NewWriter(nil)) })

// Compress compresses data with method zstd, lz4 or bz2. For any other method it returns data unchanged.
func Compress(method string, data []byte) []byte {
	switch method {
	case "zstd":
		return getZstdEncoder().EncodeAll(data, nil)
	case "lz4":
		var out bytes.Buffer
		w := lz4.NewWriter(&out)
		must(w.Write(data))
		must(0, w.Close())
		return out.Bytes()
	case "bz2":
		return compressBzip2(data)
	}
	return data
}

// compressBzip2 writes one valid block with fixed Huffman tables. The standard library has no bzip2 writer.
func compressBzip2(data []byte) []byte {
	var out []byte
	bitCount := 0
	putBits := func(width int, v uint64) {
		for i := width - 1; i >= 0; i-- {
			if bitCount%8 == 0 {
				out = append(out, 0)
			}
			out[bitCount/8] |= byte(v>>i&1) << (7 - bitCount%8)
			bitCount++
		}
	}
	bitReversed := slices.Clone(data)
	for i, b := range bitReversed {
		bitReversed[i] = bits.Reverse8(b)
	}
	crc := uint64(bits.Reverse32(crc32.ChecksumIEEE(bitReversed)))
	lastColumn, origin := transformBurrowsWheeler(encodeRunLengths(data))
	symbols := encodeMoveToFront(lastColumn)

	putBits(32, 'B'<<24|'Z'<<16|'h'<<8|'9')
	putBits(48, 0x314159265359)
	putBits(32, crc)
	putBits(1+24, uint64(origin))
	for range 1 + 16 {
		putBits(16, 0xffff) // The symbol map marks every byte value as used.
	}
	const tableCount, symbolsPerSelector, shortCodeCount = 2, 50, 254
	selectorCount := (len(symbols) + symbolsPerSelector - 1) / symbolsPerSelector
	putBits(3, tableCount)
	putBits(15, uint64(selectorCount))
	putBits(selectorCount, 0)
	for range tableCount { // The first 254 symbols have 8 bits, and the last four have 9.
		putBits(5, 8)
		putBits(shortCodeCount, 0)
		putBits(2+4, 0b10_0000)
	}
	for _, s := range symbols {
		if s < shortCodeCount {
			putBits(8, s)
		} else {
			putBits(9, s+shortCodeCount)
		}
	}
	putBits(48, 0x177245385090)
	putBits(32, crc)
	return out
}

func encodeRunLengths(data []byte) (out []byte) {
	for len(data) > 0 {
		n := 1
		for n < min(len(data), 255) && data[n] == data[0] {
			n++
		}
		out = append(out, data[:min(n, 4)]...)
		if n >= 4 {
			out = append(out, byte(n-4))
		}
		data = data[n:]
	}
	return out
}

func transformBurrowsWheeler(data []byte) (lastColumn []byte, origin int) {
	n, doubled := len(data), slices.Concat(data, data)
	rotations := make([]int, n)
	for i := range rotations {
		rotations[i] = i
	}
	slices.SortFunc(rotations, func(a, b int) int { return bytes.Compare(doubled[a:a+n], doubled[b:b+n]) })
	for _, start := range rotations {
		lastColumn = append(lastColumn, doubled[start+n-1])
	}
	return lastColumn, slices.Index(rotations, 0)
}

func encodeMoveToFront(data []byte) (symbols []uint64) {
	const endOfBlock = 257
	recent := make([]byte, 256)
	for i := range recent {
		recent[i] = byte(i)
	}
	runLength := uint64(0)
	flushRun := func() {
		for ; runLength > 0; runLength = (runLength - 1) / 2 {
			symbols = append(symbols, (runLength-1)%2)
		}
	}
	for _, b := range data {
		index := bytes.IndexByte(recent, b)
		if index == 0 {
			runLength++
			continue
		}
		flushRun()
		symbols = append(symbols, uint64(index+1))
		copy(recent[1:], recent[:index])
		recent[0] = b
	}
	flushRun()
	return append(symbols, endOfBlock)
}
