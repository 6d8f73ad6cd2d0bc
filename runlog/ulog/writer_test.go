package ulog_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/ulog"
)

var le = binary.LittleEndian

const (
	ms                      = uint64(1000)
	second                  = 1000 * ms
	bootStamp               = 100 * second           // the start of most test logs
	epochStamp              = 1_700_000_000 * second // a stamp relative to the Unix epoch
	incompatibleFlagsOffset = 16 + 3 + 8
	sampleFormat            = "uint64_t timestamp;float x;" // the format of most topics
)

// A logWriter writes a ULog file for a test.
type logWriter struct {
	bytes      []byte
	topicCount uint16
}

func newLogWriter(headerStamp uint64) *logWriter {
	w := &logWriter{bytes: le.AppendUint64([]byte("ULog\x01\x12\x35\x01"), headerStamp)}
	w.writeMessage('B', make([]byte, 40))
	return w
}

func pack[T any](values ...T) []byte {
	b, err := binary.Append(nil, le, values)
	if err != nil {
		panic(err)
	}
	return b
}

func (w *logWriter) writeMessage(kind byte, parts ...[]byte) {
	payload := slices.Concat(parts...)
	w.bytes = append(append(le.AppendUint16(w.bytes, uint16(len(payload))), kind), payload...)
}

func (w *logWriter) writeFormat(name, fields string) { w.writeMessage('F', []byte(name+":"+fields)) }

func (w *logWriter) writeKeyValue(kind byte, key string, value []byte) {
	w.writeMessage(kind, []byte{byte(len(key))}, []byte(key), value)
}

func (w *logWriter) subscribe(name string, instance byte) uint16 {
	w.topicCount++
	w.writeMessage('A', []byte{instance}, pack(w.topicCount), []byte(name))
	return w.topicCount
}

func (w *logWriter) addTopic(name, fields string) uint16 {
	w.writeFormat(name, fields)
	return w.subscribe(name, 0)
}

func (w *logWriter) writeData(id uint16, stamp uint64, fields ...[]byte) {
	w.writeMessage('D', pack(id), pack(stamp), slices.Concat(fields...))
}

func (w *logWriter) writeSample(id uint16, stamp uint64, x float32) { w.writeData(id, stamp, pack(x)) }

func (w *logWriter) writeLine(level byte, stamp uint64, text string) {
	w.writeMessage('L', []byte{level}, pack(stamp), []byte(text))
}

// startAppending marks what is written next as appended data.
func (w *logWriter) startAppending() {
	w.bytes[incompatibleFlagsOffset] = 1
	le.PutUint64(w.bytes[incompatibleFlagsOffset+8:], uint64(len(w.bytes)))
}

const commandFormat = "uint64_t timestamp;float param1;float param2;float param3;uint32_t command;" +
	"uint8_t source_system;uint8_t source_component;bool from_external;"

type command struct {
	Params            [3]float32
	Number            uint32
	System, Component uint8
	External          bool
}

// generateFlight writes a log with PX4's mix of topics: a few at high rates with few fields, many at low rates with many fields.
func generateFlight(tickCount int) *logWriter {
	w := newLogWriter(bootStamp)
	w.writeKeyValue('I', "char[4] ver_hw", []byte("FMU6"))
	w.writeKeyValue('P', "float MPC_XY_P", pack[float32](0.95))
	w.writeFormat("esc", "uint32_t rpm;float current;char[4] name;uint8_t[4] _padding0;")
	type schedule struct {
		id                      uint16
		periodTicks, floatCount int
	}
	var topics []schedule
	for i, s := range []schedule{{0, 1, 11}, {0, 4, 7}, {0, 4, 5}, {0, 10, 12}, {0, 20, 50}, {0, 40, 30}, {0, 100, 80}} {
		s.id = w.addTopic(fmt.Sprint("topic_", i), fmt.Sprintf("uint64_t timestamp;float[%d] v;uint8_t state;bool valid;", s.floatCount))
		topics = append(topics, s)
	}
	escs, commands := w.addTopic("esc_status", "uint64_t timestamp;esc[2] esc;"), w.addTopic("vehicle_command", commandFormat)
	for tick := range tickCount {
		now := bootStamp + uint64(tick)*5*ms
		for _, s := range topics {
			if tick%s.periodTicks == 0 {
				w.writeData(s.id, now, bytes.Repeat(pack(float32(tick%977)/8), s.floatCount), []byte{byte(tick / 50), 1})
			}
		}
		if tick%50 == 0 {
			w.writeData(escs, now, bytes.Repeat(slices.Concat(pack(uint32(tick)), pack[float32](2), []byte("m1\x00\x00....")), 2))
			w.writeMessage('S', []byte("\x2f\x73\x13\x20\x25\x0c\xbb\x12"))
		}
		if tick%2000 == 3 {
			w.writeLine('6', now, "[commander] Takeoff detected\t")
			w.writeData(commands, now, pack(command{Number: 20}))
		}
	}
	return w
}

func readBytes(file []byte, opts runlog.ReadOptions) (*runlog.Recording, error) {
	return ulog.Read(context.Background(), runlog.File{Path: "flight.ulg", Data: bytes.NewReader(file), SizeBytes: int64(len(file))}, opts)
}

// A testingT is a testing.T or a rapid.T.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustRead(t testingT, file []byte, opts runlog.ReadOptions) *runlog.Recording {
	t.Helper()
	r, err := readBytes(file, opts)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return r
}

func (w *logWriter) readBytes(t testingT) *runlog.Recording {
	t.Helper()
	return mustRead(t, w.bytes, runlog.ReadOptions{})
}

func assertEqual[T any](t testingT, label string, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-expected +actual):\n%s", label, diff)
	}
}

// assertSingleWarning checks that r has exactly one warning, which contains all substrings.
func assertSingleWarning(t testingT, r *runlog.Recording, substrings ...string) {
	t.Helper()
	for _, substring := range append(substrings, "flight.ulg") {
		if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], substring) {
			t.Fatalf("expected one warning containing %q, actual %q", substring, r.Warnings)
		}
	}
}

func countMessages(r *runlog.Recording) (n int) {
	for _, s := range r.Streams {
		n += len(s.Times)
	}
	return n
}

func convertToNanos(stamps ...uint64) (times []int64) {
	for _, stamp := range stamps {
		times = append(times, int64(stamp)*1000)
	}
	return times
}
