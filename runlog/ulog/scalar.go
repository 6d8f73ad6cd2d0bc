package ulog

import (
	"bytes"
	"math"
	"strings"
)

// A scalarType is one of ULog's basic types.
type scalarType uint8

const (
	notScalar scalarType = iota
	typeInt8
	typeUint8
	typeInt16
	typeUint16
	typeInt32
	typeUint32
	typeInt64
	typeUint64
	typeFloat
	typeDouble
	typeBool
	typeChar
)

var scalarTypes = [...]struct {
	name string
	size int
}{
	typeInt8: {"int8_t", 1}, typeUint8: {"uint8_t", 1}, typeInt16: {"int16_t", 2}, typeUint16: {"uint16_t", 2},
	typeInt32: {"int32_t", 4}, typeUint32: {"uint32_t", 4}, typeInt64: {"int64_t", 8}, typeUint64: {"uint64_t", 8},
	typeFloat: {"float", 4}, typeDouble: {"double", 8}, typeBool: {"bool", 1}, typeChar: {"char", 1},
}

func parseScalarType(name string) scalarType {
	for s := range scalarTypes {
		if scalarTypes[s].name == name {
			return scalarType(s)
		}
	}
	return notScalar
}

func (s scalarType) getSize() int { return scalarTypes[s].size }

// decodeStrided fills out with the values at intervals of stride bytes in b. The type switch is outside the loops because this
// function dominates the time of a read.
func (s scalarType) decodeStrided(out []float64, b []byte, stride int) {
	switch s {
	case typeInt8:
		for i := range out {
			out[i] = float64(int8(b[i*stride]))
		}
	case typeUint8:
		for i := range out {
			out[i] = float64(b[i*stride])
		}
	case typeInt16:
		for i := range out {
			out[i] = float64(int16(le.Uint16(b[i*stride:])))
		}
	case typeUint16:
		for i := range out {
			out[i] = float64(le.Uint16(b[i*stride:]))
		}
	case typeInt32:
		for i := range out {
			out[i] = float64(int32(le.Uint32(b[i*stride:])))
		}
	case typeUint32:
		for i := range out {
			out[i] = float64(le.Uint32(b[i*stride:]))
		}
	case typeInt64:
		for i := range out {
			out[i] = float64(int64(le.Uint64(b[i*stride:])))
		}
	case typeUint64:
		for i := range out {
			out[i] = float64(le.Uint64(b[i*stride:]))
		}
	case typeFloat:
		for i := range out {
			out[i] = float64(math.Float32frombits(le.Uint32(b[i*stride:])))
		}
	case typeDouble:
		for i := range out {
			out[i] = math.Float64frombits(le.Uint64(b[i*stride:]))
		}
	case typeBool:
		for i := range out {
			out[i] = float64(min(b[i*stride], 1))
		}
	}
}

// decodeValue returns the number at the start of b.
func (s scalarType) decodeValue(b []byte) float64 {
	var one [1]float64
	s.decodeStrided(one[:], b, 0)
	return one[0]
}

// decodeText returns the text in a char array, which ends at the first zero byte.
func decodeText(chars []byte) string {
	chars, _, _ = bytes.Cut(chars, []byte{0})
	return strings.ToValidUTF8(string(chars), "\uFFFD")
}
