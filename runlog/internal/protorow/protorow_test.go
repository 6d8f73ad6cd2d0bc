package protorow_test

import (
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

const stateDescriptorText = `name: "state.proto" package: "demo" syntax: "proto3"
enum_type { name: "DriveMode" value { name: "DRIVE_MODE_MANUAL" number: 0 } value { name: "DRIVE_MODE_AUTO" number: 2 } }
message_type {
	name: "State"
	field { name: "speed" number: 1 type: TYPE_DOUBLE }
	field { name: "mode" number: 2 type: TYPE_ENUM type_name: ".demo.DriveMode" }
	field { name: "ranges" number: 3 type: TYPE_SINT32 label: LABEL_REPEATED }
	field { name: "trailer" number: 4 type: TYPE_MESSAGE type_name: ".demo.State" }
	field { name: "image" number: 5 type: TYPE_BYTES }
	field { name: "place" number: 6 type: TYPE_STRING }
	field { name: "docked" number: 7 type: TYPE_BOOL }
	field { name: "loads" number: 8 type: TYPE_MESSAGE type_name: ".demo.State.LoadsEntry" label: LABEL_REPEATED }
	nested_type {
		name: "LoadsEntry" options { map_entry: true }
		field { name: "key" number: 1 type: TYPE_STRING }
		field { name: "value" number: 2 type: TYPE_UINT64 }
	}
}`

// newStateRecording returns a recording with one demo.State message for each of texts, which are in protobuf's text format.
func newStateRecording(t testing.TB, texts ...string) rostest.Recording {
	requireNoError := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	file := new(descriptorpb.FileDescriptorProto)
	requireNoError(prototext.Unmarshal([]byte(stateDescriptorText), file))
	schema, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{file, file}})
	requireNoError(err)
	descriptor, err := protodesc.NewFile(file, nil)
	requireNoError(err)
	var payloads [][]byte
	for _, text := range texts {
		message := dynamicpb.NewMessage(descriptor.Messages().Get(0))
		requireNoError(prototext.Unmarshal([]byte(text), message))
		payload, err := proto.Marshal(message)
		requireNoError(err)
		payloads = append(payloads, payload)
	}
	return rostest.NewRecording(rostest.Topic{Name: "/state", Type: "demo.State", Encoding: "protobuf", Definition: string(schema)}, payloads...)
}

const fullStateText = `speed: 1.5 mode: DRIVE_MODE_AUTO ranges: [4, -5] trailer { speed: 2 } image: "xx" place: "lab" docked: true loads { key: "arm" value: 7 }`

func TestDecodeFieldKinds(t *testing.T) {
	r := newStateRecording(t, fullStateText, "", "")
	r.Messages[2].Data = []byte{0x2a, 0xff, 0xff, 0xff, 0xff, 0x07}
	actual := r.Load(t)
	rostest.AssertFields(t, actual.Streams[0], "speed: 1.5 0 -", "mode: auto manual -", "ranges[1]: -5 - -", "trailer.speed: 2 - -",
		"trailer.trailer.speed: absent", "image: absent", "place: lab  -", "docked: true false -", "loads.arm: 7 - -")
	rostest.AssertWarnings(t, actual, "/state (1 of 3", "/state (image)")
}

func TestDecodeMapKeyWithWrongWireType(t *testing.T) {
	r := newStateRecording(t, "")
	r.Messages[0].Data = []byte("\x42\x05\x0a\x01k\x08\x01")
	rostest.AssertWarnings(t, r.Load(t), "not as the protobuf schema says")
}

func TestCompileTruncatedSchema(t *testing.T) {
	r := newStateRecording(t, "")
	r.Topics[0].Definition = r.Topics[0].Definition[:40]
	rostest.AssertWarnings(t, r.Load(t), "the protobuf schema of demo.State is missing or damaged")
}

func FuzzDecode(f *testing.F) {
	seed := newStateRecording(f, fullStateText)
	f.Add(seed.Topics[0].Definition, seed.Messages[0].Data)
	f.Fuzz(func(t *testing.T, schema string, data []byte) {
		topic := seed.Topics[0]
		rostest.NewRecording(topic, data).Load(t)
		topic.Definition = schema
		rostest.NewRecording(topic, data).Load(t)
	})
}
