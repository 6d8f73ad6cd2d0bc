package ulog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// getLevelName returns the name of a syslog level, or "". PX4 writes the level as an ASCII digit, other writers as a number.
func getLevelName(level byte) string {
	names := [...]string{"fatal", "fatal", "fatal", "error", "warning", "info", "info", "debug"}
	if level >= '0' {
		level -= '0'
	}
	if int(level) < len(names) {
		return names[level]
	}
	return ""
}

// addLine parses line as a timestamp followed by text. A "[module] " prefix in the text overrides source.
func (p *parser) addLine(level byte, source string, line []byte) {
	text := words.StripControlChars(decodeText(line[8:]))
	if inner, ok := strings.CutPrefix(text, "["); ok {
		if module, rest, ok := strings.Cut(inner, "] "); ok && module != "" && isName([]byte(module)) {
			source, text = module, strings.TrimPrefix(rest, "["+module+"] ")
		}
	}
	p.addEvent(sanitizeStamp(le.Uint64(line)), runlog.Event{Kind: runlog.LogLine, Source: source, Level: getLevelName(level), Text: text})
}

func (p *parser) addEvent(stampMicros int64, e runlog.Event) {
	p.timeline.addStamp(p.eventTrack, stampMicros)
	p.out.Events = append(p.out.Events, e)
}

// buildEvents assigns the resolved times to log lines and parameter changes, and adds the command events.
func (p *parser) buildEvents(enums versionEnums) {
	for i, time := range p.eventTrack.times {
		p.out.Events[i].Time = time
	}
	changed := p.out.Params[len(p.out.Params)-len(p.paramChangeTrack.times):]
	for i, time := range p.paramChangeTrack.times {
		changed[i].Time = time
	}
	for _, t := range p.topics {
		for i := range t.commands {
			p.out.Events = append(p.out.Events, p.buildCommandEvent(t, i, enums))
		}
	}
	slices.SortStableFunc(p.out.Events, func(a, b runlog.Event) int { return cmp.Compare(a.Time, b.Time) })
}

// A message is one sample of a topic. Its fields vary between PX4 versions.
type message struct {
	format *format
	data   []byte
}

// getNumber returns the value of the named field, or a missing value if m has no such field.
func (m message) getNumber(name string) float64 {
	if f, ok := m.format.findScalarMember(name); ok {
		return f.scalar.decodeValue(m.data[f.offset:])
	}
	return runlog.Missing()
}

// A describeFunc returns the text of a command message, and its sender if known.
type describeFunc func(message, versionEnums) (text, sender string)

var describeFuncsByType = map[string]describeFunc{"vehicle_command": describeCommand, "action_request": describeRequest}

func (p *parser) buildCommandEvent(t *topic, row int, enums versionEnums) runlog.Event {
	m, time := message{t.format, t.commands[row]}, t.track.times[row]
	text, sender := t.describe(m, enums)
	var notes []string
	if sender != "" {
		notes = append(notes, "sent by "+sender)
	}
	if stampMicros := m.getNumber("timestamp"); time == p.timeline.earliest*1000 && stampMicros > 0 {
		if ageSeconds := (float64(p.timeline.earliest) - stampMicros) / float64(microsPerSecond); ageSeconds >= 0.1 {
			notes = append(notes, fmt.Sprintf("%.1f s before the log began", ageSeconds))
		}
	}
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return runlog.Event{Time: time, Kind: runlog.Command, Source: t.name, Text: text}
}

// describeCommand describes a MAVLink command, whether internal or external to the autopilot.
func describeCommand(m message, enums versionEnums) (text, sender string) {
	command, param1 := m.getNumber("command"), m.getNumber("param1")
	text = formatEnumValue(commandNames, command, "command")
	switch command {
	case commandArm:
		const forceMagicNumber = 21196
		text = selectByFlag(param1, "arm", "disarm")
		if m.getNumber("param2") == forceMagicNumber {
			text = "force " + text
		}
	case commandSetMode:
		const customModeEnabled = 1
		if mode := findCustomModeName(m.getNumber("param2"), m.getNumber("param3")); mode != "" && param1 >= 0 && int(param1)&customModeEnabled != 0 {
			text += ": " + mode
		}
	case commandSetNavState:
		text = "set mode: " + formatEnumValue(enums.modes, param1, "mode")
	case commandPause:
		text = selectByFlag(param1, "continue", "pause")
	case commandTerminate:
		text = selectByFlag(param1, text, "cancel flight termination")
	case commandTransition:
		const multicopter, fixedWing = 3, 4
		switch param1 {
		case multicopter:
			text = toMulticopterText
		case fixedWing:
			text = toFixedWingText
		}
	}
	return text, describeSender(m)
}

func selectByFlag(flag float64, ifSet, ifClear string) string {
	if flag > 0.5 {
		return ifSet
	}
	return ifClear
}

// describeSender assumes MAVLink's conventional system and component IDs.
func describeSender(m message) string {
	const (
		groundSystem, groundComponent = 255, 190
		firstComputer, lastComputer   = 191, 194
		firstModeExecutor             = 1000
	)
	system, component := m.getNumber("source_system"), m.getNumber("source_component")
	switch {
	case component >= firstModeExecutor:
		return "an external flight mode"
	case m.getNumber("from_external") == 0:
		return "the autopilot"
	case component >= firstComputer && component <= lastComputer:
		return "the onboard computer"
	case system == groundSystem || component == groundComponent:
		return "the ground station"
	case system > 0 && component >= 0:
		return fmt.Sprintf("system %.0f, component %.0f", system, component)
	}
	return ""
}

// describeRequest describes a request that the pilot made with the sticks or switches.
func describeRequest(m message, enums versionEnums) (text, sender string) {
	action := m.getNumber("action")
	text = formatEnumValue(requestNames, action, "request")
	if action == requestSetMode {
		text += ": " + formatEnumValue(enums.requestedModes, m.getNumber("mode"), "mode")
	}
	return text, "the remote control"
}
