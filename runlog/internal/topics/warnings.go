package topics

import (
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// maxListedCount is the number of defects or topics that warnings list; the remainder is only counted.
const maxListedCount = 8

func (d Defect) newReadError(path string) *runlog.ReadError {
	if d.Effect != "" {
		d.Problem += ", so " + d.Effect
	}
	return &runlog.ReadError{Path: path, Offset: d.Offset, Problem: d.Problem, Hint: d.Hint}
}

func (c *catalog) formatWarnings(path string, repairedTimeCount int) []string {
	defects := c.defects
	if excessCount := len(defects) - maxListedCount; excessCount > 1 {
		last := defects[len(defects)-1]
		problem := fmt.Sprintf("%d more parts from here on are damaged", excessCount)
		summary := Defect{Offset: defects[maxListedCount-1].Offset, Problem: problem, Hint: defects[0].Hint}
		defects = append(slices.Clip(defects[:maxListedCount-1]), summary, last)
	}
	if c.orphanCount > 0 {
		defects = append(defects, Defect{
			Problem: "left out " + words.FormatCount(c.orphanCount, "message") + " whose topic the file never declares",
			Hint:    "look for an undamaged copy of the recording",
		})
	}
	if repairedTimeCount > 0 {
		defects = append(defects, Defect{
			Problem: "placed " + words.FormatCount(repairedTimeCount, "message") + " by position in the file, for being recorded at time zero",
			Hint:    "start the recorder after its clock is set",
		})
	}
	var warnings []string
	for _, d := range append(defects, c.collectDecodeDefects()...) {
		warnings = append(warnings, d.newReadError(path).Error())
	}
	return warnings
}

// A topicList contains the topics that are reported in one warning.
type topicList struct {
	entries     []string
	hasROSTopic bool
}

func (l *topicList) add(t *topic, detail string) {
	l.entries = append(l.entries, fmt.Sprintf("%s (%s)", t.Name, detail))
	l.hasROSTopic = l.hasROSTopic || t.result.failures.isROS
}

// buildDefects returns one defect that lists the topics, if any. rosHint replaces hint if any of them has a ROS type.
func (l *topicList) buildDefects(problem, hint, rosHint string) []Defect {
	if len(l.entries) == 0 {
		return nil
	}
	if l.hasROSTopic {
		hint = rosHint
	}
	return []Defect{{Problem: problem + ": " + words.EscapeControlChars(words.FormatTruncatedList(l.entries, maxListedCount)), Hint: hint}}
}

func (c *catalog) collectDecodeDefects() (defects []Defect) {
	var undecoded, partlyDecoded, withOmittedFields topicList
	for _, t := range c.topics {
		switch failures := t.result.failures; {
		case t.UndecodedReason != "":
			undecoded.add(t, t.UndecodedReason)
		case failures.count > 0:
			partlyDecoded.add(t, fmt.Sprintf("%s of %s, the first: %v", words.FormatInt(failures.count), words.FormatInt(len(t.Times)), failures.firstErr))
		}
		if len(t.result.omittedNames) > 0 {
			withOmittedFields.add(t, words.FormatTruncatedList(t.result.omittedNames, maxListedCount))
		}
	}
	const separateTopicHint = "to ask about such values, publish the ones that matter on a topic of their own"
	defects = append(defects, undecoded.buildDefects("counted but not decoded",
		"record them as ROS messages, JSON, or protobuf with its schema", "name a directory of .msg files with --msgs DIR")...)
	defects = append(defects, partlyDecoded.buildDefects("some messages could not be decoded, and their values are missing",
		"check what published them", "if their type has changed, name its .msg files with --msgs DIR")...)
	return append(defects, withOmittedFields.buildDefects("bulk data was left out", separateTopicHint, separateTopicHint)...)
}
