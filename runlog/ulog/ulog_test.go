package ulog_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/ulog"
)

func TestSniffChecksMagic(t *testing.T) {
	if !ulog.Sniff(newLogWriter(0).bytes) || ulog.Sniff([]byte("ULog,x\n1,2")) || ulog.Sniff(nil) {
		t.Error("expected Sniff to accept only the ULog magic")
	}
}

func TestReadFlattensAllTypes(t *testing.T) {
	w := newLogWriter(bootStamp)
	w.writeFormat("point", "int8_t[2] v;uint8_t _padding0;")
	id := w.addTopic("all", "uint64_t timestamp;int64_t a;double b;int32_t c;uint32_t d;float e;int16_t f;uint16_t g;"+
		"uint8_t h;bool ok;char[6] name;point[2] path;point home;uint8_t[3] _padding0;")
	fields := slices.Concat(pack[int64](-5), pack(0.25), pack[int32](-7), pack[uint32](4e9), pack(float32(math.Inf(1))),
		pack[int16](-9), pack[uint16](6e4), []byte("\xff\x02ab\x00xyz"), pack[int8](1, -2, 0, 3, 4, 0, 5, 6, 0))
	w.writeData(id, bootStamp, fields)
	w.writeData(id, bootStamp+ms, fields, []byte("pad"))
	r := w.readBytes(t)
	var actual []string
	for _, c := range r.Streams[0].Columns {
		actual = append(actual, c.Field+"="+c.Format(c.Storage[1]))
	}
	assertEqual(t, "fields", strings.Join(actual, " "), "timestamp=100001000 a=-5 b=0.25 c=-7 d=4000000000 e=inf f=-9 g=60000 h=255 ok=true name=ab "+
		"path[0].v[0]=1 path[0].v[1]=-2 path[1].v[0]=3 path[1].v[1]=4 home.v[0]=5 home.v[1]=6")
	assertEqual(t, "warnings", r.Warnings, nil)
	assertEqual(t, "clock", r.Clock, runlog.Uptime)
}

func TestReadInstancesAndSubscriptions(t *testing.T) {
	w := newLogWriter(bootStamp)
	first := w.addTopic("gyro", sampleFormat)
	other := w.subscribe("gyro", 1)
	w.addTopic("home_position", sampleFormat)
	w.writeSample(first, bootStamp, 1)
	w.writeSample(other, bootStamp, 2)
	w.writeMessage('R', pack(first))
	w.writeSample(w.subscribe("gyro", 0), bootStamp+ms, 3)
	s := w.readBytes(t).Streams
	assertEqual(t, "names", []string{s[0].Name, s[1].Name, s[1].Type, s[2].Name}, []string{"gyro", "gyro/1", "gyro", "home_position"})
	assertEqual(t, "values", s[0].FindColumn("x").Storage, []float64{1, 3})
	assertEqual(t, "latched", []bool{s[0].IsLatched, s[2].IsLatched}, []bool{false, true})
}

func TestReadParametersAndAttributes(t *testing.T) {
	w := newLogWriter(bootStamp)
	w.writeKeyValue('I', "char[4] ver_hw", []byte("FMU6"))
	w.writeKeyValue('I', "uint32_t ver_sw_release", pack[uint32](0x010e02ff))
	w.writeKeyValue('I', "char[1] perf_top_preflight-00", []byte("x"))
	w.writeKeyValue('I', "int32_t time_ref_utc", pack[int32](-60))
	w.writeKeyValue('P', "float GAIN", pack[float32](0.15))
	w.writeKeyValue('P', "int32_t MODE", pack[int32](-1))
	w.writeMessage('Q', []byte{1, 12}, []byte("int32_t MODE"), pack[int32](7))
	w.writeSample(w.addTopic("a", sampleFormat), bootStamp+5*ms, 0)
	w.writeKeyValue('P', "int32_t MODE", pack[int32](2))
	r := w.readBytes(t)
	assertEqual(t, "attributes", r.Attributes, []runlog.Attribute{
		{Name: "hardware", Value: "FMU6"}, {Name: "software", Value: "v1.14.2"}, {Name: "time_ref_utc", Value: "-60"},
	})
	assertEqual(t, "parameters", r.Params, []runlog.Param{
		{Name: "GAIN", Value: "0.15"}, {Name: "MODE", Value: "-1"}, {Name: "MODE", Value: "2", IsChanged: true, Time: 100_005e6},
	})
}

func TestReadLogLines(t *testing.T) {
	w := newLogWriter(bootStamp)
	w.writeLine('6', bootStamp, "[commander] \x1b[32mReady for takeoff!\x1b[0m\t")
	w.writeLine('3', bootStamp+ms, "no module [here] \xff")
	w.writeMessage('C', []byte{'4'}, pack[uint16](7), pack(bootStamp+2*ms), []byte("tagged"))
	assertEqual(t, "events", w.readBytes(t).Events, []runlog.Event{
		{Time: 100_000e6, Source: "commander", Level: "info", Text: "Ready for takeoff!"},
		{Time: 100_001e6, Level: "error", Text: "no module [here] \uFFFD"},
		{Time: 100_002e6, Source: "tag 7", Level: "warning", Text: "tagged"},
	})
}

func TestReadCommands(t *testing.T) {
	for expected, c := range map[string]command{
		"return to launch (sent by the autopilot)":      {Number: 20, System: 1, Component: 1},
		"arm (sent by the ground station)":              {[3]float32{1}, 400, 255, 190, true},
		"force disarm (sent by the onboard computer)":   {[3]float32{0, 21196}, 400, 1, 191, true},
		"set mode: return (sent by the ground station)": {[3]float32{157, 4, 5}, 176, 255, 0, true},
		"set mode: position":                            {[3]float32{1, 3}, 176, 0, 0, true},
		"set mode":                                      {[3]float32{128, 3}, 176, 0, 0, true},
		"set mode: hold":                                {[3]float32{4}, 100001, 0, 0, true},
		"pause":                                         {Number: 193, External: true},
		"transition to fixed wing":                      {[3]float32{4}, 3000, 0, 0, true},
		"command 9999 (sent by system 2, component 7)":  {Number: 9999, System: 2, Component: 7, External: true},
	} {
		w := newLogWriter(bootStamp)
		w.writeData(w.addTopic("vehicle_command", commandFormat), bootStamp, pack(c))
		r := mustRead(t, w.bytes, runlog.ReadOptions{Depth: runlog.DepthCounts})
		assertEqual(t, expected, r.Events, []runlog.Event{{Time: 100e9, Kind: runlog.Command, Source: "vehicle_command", Text: expected}})
	}
}

func TestReadCommandBeforeLogStart(t *testing.T) {
	w := newLogWriter(bootStamp)
	w.writeData(w.addTopic("vehicle_command", commandFormat), bootStamp-12*second, pack(command{Number: 21}))
	w.writeSample(w.addTopic("a", sampleFormat), bootStamp, 0)
	assertEqual(t, "text", w.readBytes(t).Events[0].Text, "land (sent by the autopilot, 12.0 s before the log began)")
}

func TestReadEnumNamesByVersion(t *testing.T) {
	for _, c := range []struct {
		release               uint32
		extraField            string
		mode, arming, request string
	}{
		{0x010600ff, "spare", "rc recovery", "armed with error", "set mode: acro"},
		{0x010d00ff, "spare", "rc recovery", "disarmed with error", "set mode: acro"},
		{0x010f00ff, "nav_state_user_intention", "position slow", "disarmed with error", "set mode: position slow"},
	} {
		w := newLogWriter(bootStamp)
		w.writeKeyValue('I', "uint32_t ver_sw_release", pack(c.release))
		w.writeData(w.addTopic("vehicle_status", "uint64_t timestamp;uint8_t nav_state;uint8_t arming_state;uint8_t "+c.extraField+";"),
			bootStamp, []byte{6, 3, 0})
		w.writeData(w.addTopic("action_request", "uint64_t timestamp;uint8_t action;uint8_t mode;"), bootStamp, []byte{5, 6})
		r := w.readBytes(t)
		mode := r.Streams[0].FindColumn("nav_state")
		assertEqual(t, "names", []string{mode.Format(6), mode.Format(5), r.Streams[0].FindColumn("arming_state").Format(3), r.Events[0].Text},
			[]string{c.mode, "return", c.arming, c.request + " (sent by the remote control)"})
	}
}

func TestReadDepthsAreConsistent(t *testing.T) {
	file := generateFlight(3000).bytes
	full := mustRead(t, file, runlog.ReadOptions{})
	extremes := mustRead(t, file, runlog.ReadOptions{Depth: runlog.DepthExtents})
	counts := mustRead(t, file, runlog.ReadOptions{Depth: runlog.DepthCounts})
	filtered := mustRead(t, file, runlog.ReadOptions{ShouldDecode: func(name string) bool { return name == "topic_1" }})
	for _, r := range []*runlog.Recording{extremes, counts, filtered} {
		assertEqual(t, "events", r.Events, full.Events)
		assertEqual(t, "parameters", r.Params, full.Params)
	}
	for i, s := range full.Streams {
		assertEqual(t, "times", counts.Streams[i].Times, s.Times)
		assertEqual(t, "columns at depth Counts", counts.Streams[i].Columns, nil)
		assertEqual(t, "decoded", len(filtered.Streams[i].Columns) > 0, s.Name == "topic_1")
		for j, c := range s.Columns {
			actual, expected := extremes.Streams[i].Columns[j], c.ComputeExtent()
			if c.Kind.HasLabels() {
				expected.Min, expected.Max = math.Inf(1), math.Inf(-1)
			}
			assertEqual(t, c.Field, *actual.Extent, expected)
			assertEqual(t, "values at depth Extremes", actual.Storage, nil)
		}
	}
}

func TestReadDeterministicOnAnyNumberOfCores(t *testing.T) {
	const tickCount = 20_000
	w := generateFlight(tickCount)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	singleCore := w.readBytes(t)
	runtime.GOMAXPROCS(4)
	fourCores := w.readBytes(t)
	assertEqual(t, "warnings", singleCore.Warnings, nil)
	assertEqual(t, "last value", singleCore.Streams[0].FindColumn("v[10]").Storage[tickCount-1], float64((tickCount-1)%977)/8)
	for i, s := range singleCore.Streams {
		for j, c := range s.Columns {
			if !slices.Equal(c.Storage, fourCores.Streams[i].Columns[j].Storage) {
				t.Fatalf("%s %s differs", s.Name, c.Field)
			}
		}
	}
}

func TestReadStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	file := generateFlight(1).bytes
	if _, err := ulog.Read(ctx, runlog.File{Data: bytes.NewReader(file), SizeBytes: int64(len(file))}, runlog.ReadOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	file := generateFlight(200_000).bytes
	for depth, name := range []string{runlog.DepthValues: "Values", runlog.DepthExtents: "Extremes", runlog.DepthCounts: "Counts"} {
		b.Run(name, func(b *testing.B) { benchmarkRead(b, file, runlog.Depth(depth)) })
	}
}

func benchmarkRead(b *testing.B, file []byte, depth runlog.Depth) {
	b.SetBytes(int64(len(file)))
	messageCount := 0
	for b.Loop() {
		messageCount += countMessages(mustRead(b, file, runlog.ReadOptions{Depth: depth}))
	}
	b.ReportMetric(float64(messageCount)/b.Elapsed().Seconds(), "messages/s")
}
