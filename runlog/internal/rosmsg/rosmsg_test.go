package rosmsg_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/fields"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

var newCDR, newROS1 = rostest.NewCDREncoder, rostest.NewROS1Encoder

func newRecording(encoding, definition string, messages ...*rostest.Encoder) rostest.Recording {
	var payloads [][]byte
	for _, m := range messages {
		payloads = append(payloads, m.Data)
	}
	return rostest.NewRecording(rostest.Topic{Name: "/t", Type: "a/A", Encoding: encoding, Definition: definition}, payloads...)
}

func setTypeName(typeName string, r rostest.Recording) rostest.Recording {
	r.Topics[0].Type = typeName
	return r
}

const (
	emptyDependency = "\n===\nMSG: a/E\nint8 ONLY_A_CONSTANT=1"
	pointDependency = "\n===\nMSG: a/P\nint16 x"
)

var decodeCases = []struct {
	name      string
	recording rostest.Recording
	fields    []string
	warnings  []string
}{
	{"ROS 1 time and byte", newRecording("ros1", "time t\nduration d\nbyte b\nchar c", newROS1().PutInt(4, -1, 2, -3, -4).PutInt(1, -1, -1)),
		[]string{"t.sec: 4294967295", "t.nanosec: 2", "d.sec: -3", "d.nanosec: -4", "b: -1", "c: 255"}, nil},
	{"ROS 2 byte", newRecording("cdr", "byte b\nbool on", newCDR().PutInt(1, -1, 7)), []string{"b: 255", "on: true"}, nil},
	{"short sequences", newRecording("cdr", "float64[] v\nint8 z",
		newCDR().PutLen(1).PutFloat64(1).PutInt(1, 5), newCDR().PutLen(2).PutFloat64(2, 3).PutInt(1, 6), newCDR().PutLen(0).PutInt(1, 7)),
		[]string{"v[0]: 1 2 -", "v[1]: - 3 -", "z: 5 6 7"}, nil},
	{"strings", newRecording("cdr", "string<=9 s\nstring[] more", newCDR().PutString("a\xffb").PutLen(2).PutString("x", "y"), newCDR().PutLen(0).PutLen(0)),
		[]string{"s: a\ufffdb ", "more[1]: y -"}, nil},
	{"wide strings", newRecording("cdr", "wstring w\nint8 z",
		newCDR().PutLen(3).PutInt(4, 'é', 0xd83e, 0xdd16).PutInt(1, 1), newCDR().PutLen(3).PutInt(2, 'a', 'b', 'c').PutInt(1, 2),
		rostest.NewBigEndianCDREncoder().PutLen(1).PutInt(4, 'x').PutInt(1, 3)),
		[]string{"w: é🤖 abc x", "z: 1 2 3"}, nil},
	{"trailing padding", newRecording("cdr", "int8 x", newCDR().PutInt(1, 1, 9, 9, 9), newCDR().PutInt(1, 2).PutBytes(make([]byte, 40))),
		[]string{"x: 1 2"}, nil},
	{"empty message", setTypeName("std_msgs/msg/Empty", newRecording("cdr", "", newCDR(), newCDR().PutInt(1, 0), newCDR().PutLen(0), newROS1())), nil, nil},
	{"empty nested type in CDR", newRecording("cdr", "E e\nE[2] es\nint8 x"+emptyDependency, newCDR().PutInt(1, 0, 0, 0, 4)),
		[]string{"x: 4", "e: absent"}, nil},
	{"empty nested type in ROS 1", newRecording("ros1", "E e\nE[] es\nint8 x"+emptyDependency, newROS1().PutInt(4, -1).PutInt(1, 4)),
		[]string{"x: 4"}, nil},
	{"stub", setTypeName("geometry_msgs/msg/Point", newRecording("cdr", "float64 x", newCDR().PutFloat64(1, 0, 0))), []string{"x: 1", "z: 0"}, nil},
	{"stub with no fields", setTypeName("std_msgs/msg/Bool", newRecording("cdr", "# none", newCDR().PutInt(1, 1))), []string{"data: true"}, nil},
	{"both built-in variants", setTypeName("sensor_msgs/msg/Range", newRecording("cdr", "",
		newCDR().PutHeader(0, "").PutInt(1, 1).PutFloat32(0, 0, 9, 2), newCDR().PutHeader(0, "").PutInt(1, 0).PutFloat32(0, 0, 9, 3, 0))),
		[]string{"range: 2 3", "variance: - 0", "radiation_type: infrared ultrasound"}, nil},
	{"length mismatches", newRecording("cdr", "int32 x\nP[] ps"+pointDependency, newCDR().PutInt(4, 1).PutLen(1), newCDR().PutInt(4, 2, 0),
		newCDR().PutInt(4, 3, -1), newCDR().PutInt(4, 4, 0, 4), newROS1()),
		[]string{"x: - 2 - - -"}, []string{"/t (4 of 5, the first: shorter than the definition)"}},
	{"parameter list", newRecording("cdr", "int8 x", newROS1().PutInt(1, 0, 3, 0, 0, 1)), nil, []string{"not decoded: /t (not in plain CDR)"}},
	{"bulk", newRecording("ros1", "uint8[] few\nuint8[] many\nfloat32[] grid\nstring blob\nint8 z",
		newROS1().PutString("ab", strings.Repeat("x", fields.MaxByteArrayLength+1)).PutLen(fields.MaxNumberArrayLength+1).PutFloat32(make([]float64, fields.MaxNumberArrayLength+1)...).
			PutString(strings.Repeat("x", fields.MaxStringBytes+1)).PutInt(1, 3)),
		[]string{"few[1]: 98", "many[0]: absent", "grid[0]: absent", "blob: absent", "z: 3"}, []string{"/t (blob, grid and many)"}},
	{"maximum array length", newRecording("ros1", "float32[] r", newROS1().PutLen(fields.MaxNumberArrayLength).PutFloat32(make([]float64, fields.MaxNumberArrayLength)...)),
		[]string{"r[8191]: 0"}, nil},
	{"long path", newRecording("cdr", "P[] ps\nint8 z"+pointDependency, newCDR().PutLen(100).PutInt(2, make([]int64, 100)...).PutInt(1, 3)),
		[]string{"ps[63].x: 0", "ps[64].x: absent", "z: 3"}, []string{"/t (ps[64:])"}},
}

func TestDecodeCases(t *testing.T) {
	for _, c := range decodeCases {
		t.Run(c.name, func(t *testing.T) {
			actual := c.recording.Load(t)
			rostest.AssertFields(t, actual.Streams[0], c.fields...)
			rostest.AssertWarnings(t, actual, c.warnings...)
		})
	}
}

func TestCompileRejectsExponentialDefinition(t *testing.T) {
	text := "T1 a\nT1 b"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("\n===\nMSG: a/T%d\nT%d a\nT%[2]d b", i, i+1)
	}
	rostest.AssertWarnings(t, newRecording("ros1", text+"\n===\nMSG: a/T30\n", newROS1()).Load(t), "more than 10000 fields")
}

// A randomType is a definition and a function that writes a conforming message.
type randomType struct {
	text  string
	write func(e *rostest.Encoder, prefix string, expected *[]string)
}

func newRandomType(random *rand.Rand, depth int, dependencies *[]string) randomType {
	var lines []string
	var writers []func(*rostest.Encoder, string, *[]string)
	for i := range 1 + random.IntN(5) {
		typeName, writeElement := generateElementType(random, depth, dependencies)
		name, cardinality := fmt.Sprint("f", i), []string{"", "", "[3]", "[]"}[random.IntN(4)]
		lines = append(lines, typeName+cardinality+" "+name)
		writers = append(writers, func(e *rostest.Encoder, prefix string, expected *[]string) {
			n := 3
			switch cardinality {
			case "":
				writeElement(e, prefix+name, expected)
				return
			case "[]":
				n = random.IntN(3)
				e.PutLen(n)
			}
			for j := range n {
				writeElement(e, fmt.Sprintf("%s%s[%d]", prefix, name, j), expected)
			}
		})
	}
	return randomType{strings.Join(lines, "\n"), func(e *rostest.Encoder, prefix string, expected *[]string) {
		for _, write := range writers {
			write(e, prefix, expected)
		}
	}}
}

func generateElementType(random *rand.Rand, depth int, dependencies *[]string) (string, func(*rostest.Encoder, string, *[]string)) {
	if depth < 2 && random.IntN(4) == 0 {
		inner := newRandomType(random, depth+1, dependencies)
		name := fmt.Sprint("a/T", len(*dependencies))
		*dependencies = append(*dependencies, "\n===\nMSG: "+name+"\n"+inner.text)
		return name, func(e *rostest.Encoder, path string, expected *[]string) { inner.write(e, path+".", expected) }
	}
	size := 1 << random.IntN(4)
	typeName := []string{fmt.Sprint("int", 8*size), fmt.Sprint("uint", 8*size), "float32", "float64", "string"}[random.IntN(5)]
	return typeName, func(e *rostest.Encoder, path string, expected *[]string) {
		v := random.Int64N(256) - 128
		switch typeName[0] {
		case 'u':
			v += 128
			fallthrough
		case 'i':
			e.PutInt(size, v)
		case 's':
			e.PutString(fmt.Sprint(v))
		default:
			if typeName == "float32" {
				e.PutFloat32(float64(v))
			} else {
				e.PutFloat64(float64(v))
			}
		}
		*expected = append(*expected, fmt.Sprint(path, ": ", v))
	}
}

func TestDecodeRandomTypesRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 600 {
		var dependencies, expected []string
		typ := newRandomType(random, 0, &dependencies)
		e := []func() *rostest.Encoder{newROS1, newCDR, rostest.NewBigEndianCDREncoder}[i%3]()
		typ.write(e, "", &expected)
		s := newRecording([]string{"ros1", "cdr", "cdr"}[i%3], typ.text+strings.Join(dependencies, ""), e).Load(t).Streams[0]
		rostest.AssertFields(t, s, expected...)
		if len(s.Columns) != len(expected) || t.Failed() {
			t.Fatalf("actual %d columns, expected %d, for\n%s%s", len(s.Columns), len(expected), typ.text, dependencies)
		}
	}
}

// FuzzDecode also checks that the depths Values and Extremes give equal extents.
func FuzzDecode(f *testing.F) {
	for _, c := range decodeCases {
		if topic, data := c.recording.Topics[0], c.recording.Messages[0].Data; len(data) < 1000 {
			f.Add(topic.Type, topic.Definition, data)
		}
	}
	f.Fuzz(func(t *testing.T, typeName, definition string, data []byte) {
		for _, encoding := range []string{"ros1", "cdr"} {
			r := rostest.NewRecording(rostest.Topic{Type: typeName, Encoding: encoding, Definition: definition}, data, data[:len(data)/2])
			extremes, _ := r.Collect(runlog.ReadOptions{Depth: runlog.DepthExtents})
			for _, c := range slices.DeleteFunc(r.Load(t).Streams[0].Columns, func(c *runlog.Column) bool { return c.IsDerived || c.Kind.HasLabels() }) {
				if extentColumn := extremes.Streams[0].FindColumn(c.Field); extentColumn == nil || extentColumn.ComputeExtent() != c.ComputeExtent() {
					t.Fatalf("%s: expected extent %v, actual column at depth Extremes %v", c.Field, c.ComputeExtent(), extentColumn)
				}
			}
		}
	})
}
