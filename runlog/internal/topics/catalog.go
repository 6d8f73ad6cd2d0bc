package topics

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rosdef"
)

// A catalog is the accumulated state of a recording. Batches are added one at a time, in file order.
type catalog struct {
	opts         runlog.ReadOptions
	library      *rosdef.Library
	schemas      map[int64]Schema
	channels     map[int64]*channel
	formats      map[formatKey]*format
	topicsByName map[string]*topic
	topics       []*topic
	clock        clockDetector
	defects      []Defect
	orphanCount  int // messages on channels that were never declared
}

type channel struct {
	Channel
	topic  *topic
	format *format // nil before its first message is decoded
}

type topic struct {
	runlog.Stream
	channels     []*channel
	shouldDecode bool         // false if its messages are only counted
	segments     []*segment   // new messages go to the last one
	result       decodeResult // merged from the segments that precede those
}

func newCatalog(opts runlog.ReadOptions) *catalog {
	return &catalog{
		opts: opts, library: rosdef.NewLibrary(opts.DefinitionDirectories),
		schemas: map[int64]Schema{}, channels: map[int64]*channel{},
		formats: map[formatKey]*format{}, topicsByName: map[string]*topic{},
	}
}

// A decodePlan is the decoding work for one batch.
type decodePlan struct {
	tasks []*decodeTask
	links []messageLink // one for each message
}

// A messageLink is a node in the linked list of a decodeTask's messages.
type messageLink struct {
	format *format
	next   int // index of the task's next message
}

func (c *catalog) addBatch(b *Batch, plan *decodePlan) {
	c.addDeclarations(b)
	c.defects = append(c.defects, b.Defects...)
	plan.tasks = plan.tasks[:0]
	plan.links = slices.Grow(plan.links[:0], len(b.Messages))[:len(b.Messages)]
	for i := range b.Messages {
		m := &b.Messages[i]
		ch := c.channels[m.ChannelID]
		if ch == nil {
			c.orphanCount++
			continue
		}
		c.clock.appendTime(&ch.topic.Stream, m.TimeNanos)
		if ch.topic.shouldDecode {
			if ch.format == nil {
				ch.format = c.getFormat(ch.Channel)
			}
			plan.addMessage(i, ch.format, ch.topic.assignSegment(m.Payload.Size(), c.opts.Depth))
		}
	}
	for _, task := range plan.tasks {
		task.segment.currentTask = nil
	}
}

func (p *decodePlan) addMessage(messageIndex int, format *format, s *segment) {
	if s.currentTask == nil {
		s.currentTask = &decodeTask{segment: s, firstIndex: messageIndex, previousDone: s.lastTaskDone, done: make(chan struct{})}
		s.lastTaskDone = s.currentTask.done
		p.tasks = append(p.tasks, s.currentTask)
	} else {
		p.links[s.currentTask.lastIndex].next = messageIndex
	}
	s.currentTask.lastIndex = messageIndex
	p.links[messageIndex].format = format
}

func (c *catalog) addDeclarations(b *Batch) {
	for _, s := range b.Schemas {
		if _, exists := c.schemas[s.ID]; !exists {
			c.schemas[s.ID] = s
		}
	}
	for _, declared := range b.Channels {
		if c.channels[declared.ID] == nil {
			t := c.getOrCreateTopic(strings.ToValidUTF8(declared.Topic, "\ufffd"))
			c.channels[declared.ID] = &channel{Channel: declared, topic: t}
			t.channels = append(t.channels, c.channels[declared.ID])
		}
	}
}

func (c *catalog) getOrCreateTopic(name string) *topic {
	t := c.topicsByName[name]
	if t == nil {
		t = &topic{Name: name}
		t.shouldDecode = c.opts.Depth != runlog.DepthCounts && (c.opts.ShouldDecode == nil || c.opts.ShouldDecode(name))
		c.topicsByName[name] = t
		c.topics = append(c.topics, t)
	}
	return t
}
