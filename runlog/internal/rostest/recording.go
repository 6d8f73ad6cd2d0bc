package rostest

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/topics"
)

// StartNanos is the Unix time at which test recordings start.
const StartNanos int64 = 1_700_000_000e9

// A Topic is the metadata that a recording declares for a group of messages.
type Topic struct {
	Name, Type string
	Encoding   string // cdr, ros1, json or protobuf
	Definition string
	IsLatched  bool
}

var rosSchemaEncodings = map[string]string{"cdr": "ros2msg", "ros1": "ros1msg"}

func (t Topic) getSchemaEncoding() string { return cmp.Or(rosSchemaEncodings[t.Encoding], t.Encoding) }

func (t Topic) formatQoSProfiles() string {
	if t.IsLatched {
		return "- history: 3\n  durability: 1\n- history: keep_last\n  durability: transient_local"
	}
	return "- history: 3\n  durability: 1\n- history: 3\n  durability: 2"
}

// A Message is one record. Topic indexes the recording's topics.
type Message struct {
	Topic     int
	TimeNanos int64
	Data      []byte
}

// A Recording is the content of a test file, independent of its container format.
type Recording struct {
	Topics   []Topic
	Messages []Message
}

// NewRecording returns a recording of one topic, with one message per second from StartNanos.
func NewRecording(topic Topic, messages ...[]byte) Recording {
	r := Recording{Topics: []Topic{topic}}
	for i, data := range messages {
		r.Messages = append(r.Messages, Message{0, StartNanos + int64(i)*1e9, data})
	}
	return r
}

// The topic indexes of NewRobotRecording.
const (
	CommandTopic = iota
	ScanTopic
	MapTopic
	CameraTopic
)

var encoderConstructors = map[string]func() *Encoder{"ros1": NewROS1Encoder, "cdr": NewCDREncoder}

// NewRobotRecording returns a recording in the encoding ros1 or cdr, with a command and a scan at each step, a latched map, and a
// camera topic with no messages. The command at step i has linear.x = i.
func NewRobotRecording(encoding string, stepCount, rayCount int) Recording {
	newEncoder := encoderConstructors[encoding]
	const twistDefinition = "Vector3 linear\nVector3 angular\n===\nMSG: geometry_msgs/Vector3\nfloat64 x\nfloat64 y\nfloat64 z"
	r := Recording{Topics: []Topic{
		CommandTopic: {"/cmd_vel", "geometry_msgs/Twist", encoding, twistDefinition, false},
		ScanTopic:    {"/scan", "sensor_msgs/LaserScan", encoding, "", false},
		MapTopic:     {"/map_name", "std_msgs/String", encoding, "string data", true},
		CameraTopic:  {"/cloud", "demo/Cloud", encoding, "uint32 width\nuint8[] data\nbool is_dense", false},
	}}
	r.Messages = append(r.Messages, Message{MapTopic, StartNanos, newEncoder().PutString("lab").Data})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range stepCount {
		time := StartNanos + int64(i)*1e8
		scan := newEncoder().PutHeader(time/1e9, "laser").PutFloat32(0, 6, 0.1, 0, 0.1, 0.2, 9).PutLen(rayCount)
		for range rayCount {
			scan.PutFloat32(math.Round(random.Float64()*64) / 8)
		}
		r.Messages = append(r.Messages,
			Message{CommandTopic, time, newEncoder().PutFloat64(float64(i), 0, 0, 0, 0, random.NormFloat64()).Data},
			Message{ScanTopic, time + 1, scan.PutLen(0).Data})
	}
	return r
}

// AddPointClouds returns a copy of r, a result of NewRobotRecording, with a point cloud of size bytes after each scan.
func (r Recording) AddPointClouds(size int) Recording {
	cloud := encoderConstructors[r.Topics[CameraTopic].Encoding]()
	cloud.PutInt(4, 640).PutLen(size).PutBytes(make([]byte, size)).PutInt(1, 1)
	out := Recording{Topics: r.Topics}
	for _, m := range r.Messages {
		out.Messages = append(out.Messages, m)
		if m.Topic == ScanTopic {
			out.Messages = append(out.Messages, Message{CameraTopic, m.TimeNanos + 1, cloud.Data})
		}
	}
	return out
}

// Collect passes r to topics.Collect as the file test.bag, with 7 messages per block.
func (r Recording) Collect(opts runlog.ReadOptions) (*runlog.Recording, error) {
	blocks := []topics.BlockReader{func(b *topics.Batch) {
		for i, t := range r.Topics {
			id := int64(i)
			b.Schemas = append(b.Schemas, topics.Schema{ID: id, Name: t.Type, Encoding: t.getSchemaEncoding(), Definition: t.Definition})
			b.Channels = append(b.Channels, topics.Channel{ID: id, SchemaID: id, Topic: t.Name, Encoding: t.Encoding, IsLatched: t.IsLatched})
		}
	}}
	for messages := range slices.Chunk(r.Messages, 7) {
		blocks = append(blocks, func(b *topics.Batch) {
			for _, m := range messages {
				b.AddMessage(int64(m.Topic), m.TimeNanos, region.Payload{Head: m.Data})
			}
		})
	}
	return topics.Collect(context.Background(), "test.bag", opts, slices.Values(blocks))
}

// NewFile returns data as a file named test.bag.
func NewFile(data []byte) runlog.File {
	return runlog.File{Path: "test.bag", Data: bytes.NewReader(data), SizeBytes: int64(len(data))}
}
