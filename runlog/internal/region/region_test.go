package region_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

var methods = []string{"", "zstd", "lz4", "bz2"}

func generateData(size int) []byte {
	data, random := make([]byte, size), rand.New(rand.NewPCG(1, 1))
	for i := range data {
		data[i] = "aaaaaaab"[random.IntN(8)]
	}
	return data
}

func decompress(method string, compressed []byte, size int64) ([]byte, error) {
	return new(region.Decompressor).Decompress(method, region.Payload{Head: compressed}.NewReader(), size)
}

func TestReadBytesValidUntilArenaReset(t *testing.T) {
	data, random := generateData(1<<20), rand.New(rand.NewPCG(2, 2))
	r := region.NewFromFile(bytes.NewReader(data), int64(len(data)), new(region.Arena))
	slicesByOffset := map[int64][]byte{}
	for range 500 {
		offset := random.Int64N(r.End - 9000)
		slicesByOffset[offset], _ = r.ReadBytes(offset, 1+random.Int64N(9000))
	}
	for offset, actual := range slicesByOffset {
		if len(actual) == 0 || !bytes.HasPrefix(data[offset:], actual) {
			t.Fatalf("the slice read at offset %d differs from the data", offset)
		}
	}
	for _, invalidRange := range [][2]int64{{-1, 1}, {1, -1}, {r.End, 1}, {5, math.MaxInt64}} {
		if _, err := r.ReadBytes(invalidRange[0], invalidRange[1]); !errors.Is(err, region.ErrPastEnd) {
			t.Errorf("range %v: expected ErrPastEnd, actual %v", invalidRange, err)
		}
	}
}

func TestDecompressValidatesSize(t *testing.T) {
	data := generateData(5000)
	for _, method := range methods {
		for size, isValid := range map[int64]bool{5000: true, region.UnknownSize: true, 4999: false, 5001: false, 400 << 20: false, 1 << 40: false, -7: false} {
			if actual, err := decompress(method, rostest.Compress(method, data), size); (err == nil) != isValid || isValid && !bytes.Equal(actual, data) {
				t.Errorf("method %q, size %d: actual %d bytes, error %v", method, size, len(actual), err)
			}
		}
	}
}

func TestDecompressTruncatedLZ4ReturnsPrefix(t *testing.T) {
	data := append(make([]byte, 2000), generateData(2000)...)
	compressed, previousLength := rostest.Compress("lz4", data), 0
	for size := 0; size < len(compressed); size += 3 {
		actual, _ := decompress("lz4", compressed[:size], region.UnknownSize)
		if !bytes.HasPrefix(data, actual) || len(actual) < previousLength {
			t.Fatalf("truncated to %d bytes: expected a prefix of at least %d bytes, actual %d bytes", size, previousLength, len(actual))
		}
		previousLength = len(actual)
	}
}

func FuzzDecompress(f *testing.F) {
	for i, method := range methods {
		f.Add(uint8(i), rostest.Compress(method, generateData(300)), int16(300))
	}
	f.Fuzz(func(t *testing.T, method uint8, compressed []byte, size int16) {
		name := methods[int(method)%len(methods)]
		if actual, err := decompress(name, compressed, int64(size)); err == nil && size != region.UnknownSize && len(actual) != int(size) {
			t.Errorf("actual %d bytes, expected %d", len(actual), size)
		}
		_, _ = decompress(name, compressed, region.UnknownSize)
	})
}
