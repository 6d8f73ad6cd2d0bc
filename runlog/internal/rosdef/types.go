// Package rosdef resolves the name of a ROS 1 or ROS 2 message type to its layout, using a recording's definitions, the built-in
// definitions, or directories of .msg files.
package rosdef

import "github.com/debrief-workbench/debrief/runlog"

// Version is the major version of ROS that produced a message.
type Version uint8

const (
	ROS1 Version = iota + 1
	ROS2
)

// A Primitive is a type that has no fields.
type Primitive uint8

const (
	Nested Primitive = iota // not a primitive: another message
	Bool
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
	String
	WideString
)

var primitiveSizes = [WideString + 1]int{
	Bool: 1, Int8: 1, Uint8: 1, Int16: 2, Uint16: 2,
	Int32: 4, Uint32: 4, Float32: 4, Int64: 8, Uint64: 8, Float64: 8,
}

// Size returns the size in bytes of a number or Boolean, and 0 for other types.
func (p Primitive) Size() int { return primitiveSizes[p] }

func (p Primitive) isInteger() bool { return p >= Int8 && p <= Uint64 }

// Cardinality specifies how many values a field has.
type Cardinality uint8

const (
	Scalar   Cardinality = iota
	Array                // fixed length, given by the definition
	Sequence             // variable length, given by each message
)

// A Field is one line of a definition.
type Field struct {
	Name        string
	Primitive   Primitive
	Layout      *Layout // of a Nested field
	Cardinality Cardinality
	Length      int // of an Array
	Constants   []runlog.Constant

	typeName string // of a Nested field, as written
}

// A Layout is the fields of a message type, in order.
type Layout struct {
	Fields []Field
}
