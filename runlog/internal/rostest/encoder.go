// Package rostest writes ROS messages and recordings for tests, and provides the conformance tests for container readers.
package rostest

import (
	"encoding/binary"
	"math"
	"slices"
)

// An Encoder serializes one message, field by field.
type Encoder struct {
	Data               []byte
	isCDR, isBigEndian bool
}

func NewROS1Encoder() *Encoder { return &Encoder{} }

// NewCDREncoder starts a little-endian ROS 2 message.
func NewCDREncoder() *Encoder { return &Encoder{Data: []byte{0, 1, 0, 0}, isCDR: true} }

func NewBigEndianCDREncoder() *Encoder {
	return &Encoder{Data: []byte{0, 0, 0, 0}, isCDR: true, isBigEndian: true}
}

// PutInt appends integers of size bytes each.
func (e *Encoder) PutInt(size int, values ...int64) *Encoder {
	for _, v := range values {
		for e.isCDR && (len(e.Data)-4)%size != 0 {
			e.Data = append(e.Data, 0xaa)
		}
		number := binary.LittleEndian.AppendUint64(nil, uint64(v))[:size]
		if e.isBigEndian {
			slices.Reverse(number)
		}
		e.Data = append(e.Data, number...)
	}
	return e
}

func (e *Encoder) PutLen(n int) *Encoder { return e.PutInt(4, int64(n)) }

func (e *Encoder) PutFloat32(values ...float64) *Encoder {
	for _, v := range values {
		e.PutInt(4, int64(math.Float32bits(float32(v))))
	}
	return e
}

func (e *Encoder) PutFloat64(values ...float64) *Encoder {
	for _, v := range values {
		e.PutInt(8, int64(math.Float64bits(v)))
	}
	return e
}

func (e *Encoder) PutString(values ...string) *Encoder {
	for _, v := range values {
		if e.isCDR {
			v += "\x00"
		}
		e.PutLen(len(v)).PutBytes([]byte(v))
	}
	return e
}

// PutBytes appends data with no length prefix or alignment.
func (e *Encoder) PutBytes(data []byte) *Encoder {
	e.Data = append(e.Data, data...)
	return e
}

// PutHeader appends a std_msgs/Header.
func (e *Encoder) PutHeader(sec int64, frame string) *Encoder {
	if !e.isCDR {
		e.PutInt(4, 0)
	}
	return e.PutInt(4, sec, 0).PutString(frame)
}
