package ulog

import (
	"context"
	"fmt"
	"io"
	"slices"
)

const (
	kindFlags         = 'B'
	kindFormat        = 'F'
	kindInfo          = 'I'
	kindMultiInfo     = 'M'
	kindParam         = 'P'
	kindParamDefault  = 'Q'
	kindSubscribe     = 'A'
	kindUnsubscribe   = 'R'
	kindData          = 'D'
	kindLogLine       = 'L'
	kindTaggedLogLine = 'C'
	kindSync          = 'S'
	kindDropout       = 'O'
)

const (
	messageHeaderSize = 3 // uint16 length and kind byte
	maxPayloadSize    = 1<<16 - 1
	// lookaheadSize covers two messages, because a message is validated by the one after it.
	lookaheadSize = 2 * (messageHeaderSize + maxPayloadSize)
	bufferSize    = 1 << 20
	syncMagic     = "\x2f\x73\x13\x20\x25\x0c\xbb\x12"
)

// A window is a sliding buffer over one section of a file, so that memory use is independent of the file size.
type window struct {
	data       io.ReaderAt
	buffer     []byte
	unread     []byte // a suffix of the data in buffer
	readOffset int64  // the file offset just past unread
	end        int64
}

func (w *window) getOffset() int64 { return w.readOffset - int64(len(w.unread)) }

func (w *window) needsRefill() bool { return len(w.unread) < lookaheadSize && w.readOffset < w.end }

func (w *window) fill() error {
	unreadCount := copy(w.buffer, w.unread)
	target := w.buffer[unreadCount:][:min(int64(len(w.buffer)-unreadCount), w.end-w.readOffset)]
	if n, err := w.data.ReadAt(target, w.readOffset); n < len(target) {
		return err
	}
	w.unread, w.readOffset = w.buffer[:unreadCount+len(target)], w.readOffset+int64(len(target))
	return nil
}

// splitMessage splits the first message from b. isComplete is false if b ends within it.
func splitMessage(b []byte) (kind byte, payload, rest []byte, isComplete bool) {
	if len(b) < messageHeaderSize {
		return 0, nil, nil, false
	}
	end := messageHeaderSize + int(le.Uint16(b))
	if end > len(b) {
		return 0, nil, nil, false
	}
	return b[2], b[messageHeaderSize:end], b[end:], true
}

func isKindByte(b byte) bool { return 'A' <= b && b <= 'Z' }

// readFile reads the main section and then each appended section.
func (p *parser) readFile(ctx context.Context) error {
	w := &window{data: p.file.Data, buffer: make([]byte, min(bufferSize, p.file.SizeBytes)), end: p.file.SizeBytes}
	if err := p.refill(ctx, w); err != nil {
		return err
	}
	if !Sniff(w.unread) {
		return p.newReadError(0, "not a ULog file", "give a .ulg file that PX4 wrote")
	}
	if len(w.unread) < fileHeaderSize {
		return p.newReadError(0, fmt.Sprintf("the file ends within its header: %d bytes, expected %d", len(w.unread), fileHeaderSize), copyAgainHint)
	}
	p.timeline.headerStamp = sanitizeStamp(le.Uint64(w.unread[8:]))
	appendedOffsets, err := p.parseAppendedOffsets(w.unread[fileHeaderSize:])
	if err != nil {
		return err
	}
	start := int64(fileHeaderSize)
	for _, end := range append(appendedOffsets, p.file.SizeBytes) {
		w.unread, w.readOffset, w.end = nil, start, end
		if err := p.readSection(ctx, w); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func (p *parser) refill(ctx context.Context, w *window) error {
	if err := w.fill(); err != nil {
		return p.newReadError(w.readOffset, "cannot read the file: "+err.Error(), "check that it is not being moved or changed")
	}
	return ctx.Err()
}

// parseAppendedOffsets returns the offsets of the appended sections, from the flags message at the start of b.
func (p *parser) parseAppendedOffsets(b []byte) ([]int64, error) {
	const dataAppendedFlag = 1
	kind, payload, _, _ := splitMessage(b)
	if kind != kindFlags || !p.isValidMessage(kind, payload) {
		return nil, nil
	}
	incompatibleFlags := le.Uint64(payload[8:])
	if incompatibleFlags&^dataAppendedFlag != 0 {
		return nil, p.newReadError(fileHeaderSize, fmt.Sprintf("unsupported ULog incompat_flags %#x, expected 0 or 1", incompatibleFlags), "try a newer debrief")
	}
	var starts []int64
	previous := uint64(fileHeaderSize)
	for fieldOffset := 16; fieldOffset < 40 && incompatibleFlags == dataAppendedFlag; fieldOffset += 8 {
		switch start := le.Uint64(payload[fieldOffset:]); {
		case start > uint64(p.file.SizeBytes):
			p.defects.truncationOffset = p.file.SizeBytes
		case start > previous:
			starts = append(starts, int64(start))
			previous = start
		}
	}
	return starts, nil
}

func (p *parser) readSection(ctx context.Context, w *window) error {
	for {
		if w.needsRefill() {
			if err := p.refill(ctx, w); err != nil {
				return err
			}
		}
		if len(w.unread) == 0 {
			return nil
		}
		kind, payload, rest, isComplete := splitMessage(w.unread)
		// ULog has no checksums. Corruption that starts inside a message is detected in the next message's header.
		isIntact := isComplete && (len(rest) < messageHeaderSize || isKindByte(rest[2]))
		switch {
		case isIntact && p.isValidMessage(kind, payload):
			if err := p.handleMessage(kind, payload, w.getOffset()); err != nil {
				return err
			}
			w.unread = rest
		case isIntact && p.isUnknownMessage(kind, payload):
			p.defects.unknownMessageCount++
			w.unread = rest
		default:
			if err := p.skipCorruptBytes(ctx, w); err != nil {
				return err
			}
		}
	}
}

// skipCorruptBytes advances w to the next valid message, or to the end of the section.
func (p *parser) skipCorruptBytes(ctx context.Context, w *window) error {
	startOffset := w.getOffset()
	for w.unread = w.unread[1:]; len(w.unread) > 0 && !p.canResumeAt(w.unread); w.unread = w.unread[1:] {
		if w.needsRefill() {
			if err := p.refill(ctx, w); err != nil {
				return err
			}
		}
	}
	skippedBytes, isAtEnd := w.getOffset()-startOffset, len(w.unread) == 0
	switch {
	case isAtEnd && w.end == p.file.SizeBytes:
		p.defects.truncationOffset = startOffset
	case isAtEnd && skippedBytes < messageHeaderSize+maxPayloadSize:
		// Data is appended at the offset where the logger stopped, even within a message.
	default:
		if p.defects.corruptByteCount == 0 {
			p.defects.firstCorruptOffset = startOffset
		}
		p.defects.corruptByteCount += skippedBytes
	}
	return nil
}

// canResumeAt reports whether b starts with valid messages that are unlikely to occur in random data. Waiting for a sync message
// instead would lose up to 0.5 s more, and older logs have none.
func (p *parser) canResumeAt(b []byte) bool {
	kind, payload, rest, isComplete := splitMessage(b)
	if !isComplete || !p.isValidMessage(kind, payload) {
		return false
	}
	if kind == kindSync || kind == kindSubscribe || len(rest) == 0 {
		return true
	}
	kind, payload, _, isComplete = splitMessage(rest)
	return isComplete && p.isValidMessage(kind, payload)
}

// isValidMessage reports whether payload has the structure that kind requires. The handlers rely on this check.
func (p *parser) isValidMessage(kind byte, payload []byte) bool {
	size := len(payload)
	switch kind {
	case kindData:
		t := p.findTopic(payload)
		return t != nil && t.acceptsSize(size-2)
	case kindFlags:
		return size >= 40 && size < 256
	case kindFormat:
		return size > 1 && isName(payload[:1]) && (payload[size-1] == ';' || payload[size-1] == ':' || isName(payload[size-1:]))
	case kindInfo, kindParam:
		return hasKey(payload)
	case kindMultiInfo, kindParamDefault:
		return size > 0 && hasKey(payload[1:])
	case kindSubscribe:
		return size > 3 && size < 3+maxNameLength && isName(payload[3:])
	case kindUnsubscribe, kindDropout:
		return size == 2
	case kindLogLine:
		return size >= 9 && getLevelName(payload[0]) != ""
	case kindTaggedLogLine:
		return size >= 11 && getLevelName(payload[0]) != ""
	case kindSync:
		return string(payload) == syncMagic
	}
	return false
}

// isUnknownMessage reports whether a message is well formed but unusable: its kind is from a later version of the format, or its topic
// has no subscription.
func (p *parser) isUnknownMessage(kind byte, payload []byte) bool {
	switch kind {
	case kindData:
		return len(payload) >= 2 && p.findTopic(payload) == nil
	case kindFlags, kindFormat, kindInfo, kindMultiInfo, kindParam, kindParamDefault,
		kindSubscribe, kindUnsubscribe, kindLogLine, kindTaggedLogLine, kindSync, kindDropout:
		return false
	}
	return isKindByte(kind)
}

func isName(b []byte) bool {
	return !slices.ContainsFunc(b, func(c byte) bool { return c <= ' ' || c > '~' })
}

// hasKey reports whether b starts with a length-prefixed "type name".
func hasKey(b []byte) bool {
	const minKeyLength = len("bool x")
	return len(b) > minKeyLength && int(b[0]) >= minKeyLength && int(b[0]) < len(b) && isName(b[1:5])
}

func (p *parser) handleMessage(kind byte, payload []byte, offset int64) error {
	switch kind {
	case kindData:
		p.addData(p.findTopic(payload), payload[2:])
	case kindFormat:
		p.formats.define(string(payload))
	case kindSubscribe:
		return p.subscribe(payload, offset)
	case kindInfo:
		p.addInfo(payload)
	case kindMultiInfo:
		p.addMultiInfo(payload[1:])
	case kindParam:
		p.addParam(payload)
	case kindLogLine:
		p.addLine(payload[0], "", payload[1:])
	case kindTaggedLogLine:
		p.addLine(payload[0], fmt.Sprintf("tag %d", le.Uint16(payload[1:])), payload[3:])
	case kindDropout:
		p.defects.dropoutCount++
		p.defects.droppedMillis += int(le.Uint16(payload))
	}
	return nil
}
