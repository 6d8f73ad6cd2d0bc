package ulog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A releaseVersion is PX4's packed version: one byte each for major, minor, patch and release type.
type releaseVersion uint32

func (r releaseVersion) isBefore(major, minor releaseVersion) bool {
	return r != 0 && r>>16 < major<<8|minor
}

func (r releaseVersion) String() string {
	version := fmt.Sprintf("v%d.%d.%d", uint8(r>>24), uint8(r>>16), uint8(r>>8))
	if releaseType := uint8(r); releaseType != 255 {
		version += [...]string{"-dev", "-alpha", "-beta", "-rc"}[releaseType/64]
	}
	return version
}

// splitKeyValue splits payload into the declaration of its value and the value's bytes.
func splitKeyValue(payload []byte) (key member, value []byte, ok bool) {
	end := 1 + int(payload[0])
	key, ok = parseMember(decodeText(payload[1:end]))
	value = payload[end:]
	return key, value, ok && key.scalar != notScalar && (key.scalar == typeChar || len(value) >= key.count*key.scalar.getSize())
}

func formatValue(key member, value []byte) string {
	if key.scalar == typeChar {
		return words.StripControlChars(decodeText(value))
	}
	numbers := make([]string, key.count)
	for i := range numbers {
		v := key.scalar.decodeValue(value[i*key.scalar.getSize():])
		if key.scalar == typeFloat {
			// Use the shortest float32 decimal, so that a gain of 0.15 is not printed as 0.15000000596046448.
			v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
		}
		numbers[i] = runlog.FormatNumber(v)
	}
	return strings.Join(numbers, " ")
}

func (p *parser) addParam(payload []byte) {
	key, value, ok := splitKeyValue(payload)
	if !ok {
		return
	}
	// The initial values precede the first subscription or log line.
	isChanged := len(p.topics) > 0 || len(p.eventTrack.times) > 0
	if isChanged {
		p.timeline.addStamp(p.paramChangeTrack, noStamp)
	}
	p.out.Params = append(p.out.Params, runlog.Param{Name: key.name, Value: formatValue(key, value), IsChanged: isChanged})
}

func (p *parser) addInfo(payload []byte) {
	const maxAttributeCount = 1000
	key, value, ok := splitKeyValue(payload)
	// Older loggers write their performance counters here, one line per key.
	if !ok || strings.HasPrefix(key.name, "perf_") {
		return
	}
	attribute := runlog.Attribute{Name: key.name, Value: formatValue(key, value)}
	switch {
	case key.name == "ver_hw":
		attribute.Name = "hardware"
	case strings.HasSuffix(key.name, "_release") && key.scalar == typeUint32 && !key.isArray:
		version := releaseVersion(le.Uint32(value))
		attribute.Value = version.String()
		if key.name == "ver_sw_release" {
			attribute.Name, p.version = "software", version
		}
	}
	if i := slices.IndexFunc(p.out.Attributes, func(a runlog.Attribute) bool { return a.Name == attribute.Name }); i >= 0 {
		p.out.Attributes[i] = attribute
	} else if len(p.out.Attributes) < maxAttributeCount {
		p.out.Attributes = append(p.out.Attributes, attribute)
	}
}

// addMultiInfo adds an event for a crash dump. The other multi-part values are console output and counters.
func (p *parser) addMultiInfo(payload []byte) {
	if key, _, ok := splitKeyValue(payload); ok && key.name == "hardfault_plain" && !p.hasCrashDump {
		p.hasCrashDump = true
		p.addEvent(noStamp, runlog.Event{Source: "hardfault", Level: "fatal", Text: "the autopilot crashed, and appended a crash dump to this log"})
	}
}
