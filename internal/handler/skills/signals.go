package skills

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/activity/skill"
	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// selectSignals returns the numeric and discrete signals that match patterns, or all plausible ones if patterns is nil.
// It excludes the logged action.
func (h *Handler) selectSignals(log *runlog.Log, patterns []string) (signals []skill.Signal, err error) {
	const maxSignalCount, maxArrayLength = 512, 64
	steps, isNamed, isIgnored := runlog.NewSteps(log, log.FindLargestStream()), project.NewMatcher(patterns), project.NewMatcher(h.session.Project.IgnorePatterns)
	actionSignal := ""
	if spec, _, err := h.session.LabelSteps(log, false); err == nil && !spec.IsInferred && spec.Cases == nil {
		actionSignal = spec.Signal
	}
	isCandidate := func(s runlog.Signal) bool {
		isLabelColumn := slices.ContainsFunc(h.session.Labelings, func(l session.Labeling) bool { return l.Name == s.Name })
		return s.Role == runlog.SignalRole && s.Name != actionSignal && !isLabelColumn && (isNamed(s.Name) || patterns == nil && !isIgnored(s.Name))
	}
	body := motion.InferBody(steps, h.session.Project.Objects, isCandidate)
	for _, o := range body.Objects {
		for _, i := range o.Signals {
			s, _ := steps.LookupSignal(body.Signals[i])
			array, _, _ := runlog.SplitIndex(s.Name)
			if isPose := slices.Contains(o.Position, i) || slices.Contains(o.Rotation, i); isPose {
				signals = append(signals, skill.Signal{Name: s.Name, Object: o.Name})
			} else if patterns != nil || concepts.IsMeasurement(steps, s) && !isCounter(s) && len(steps.ListArrayElements(array)) <= maxArrayLength {
				signals = append(signals, skill.Signal{Name: s.Name, Object: o.Name, Values: listDiscreteValues(s.Column)})
			}
		}
	}
	for _, s := range steps.Signals() {
		if s.Kind == runlog.Category && isCandidate(s) && concepts.IsMeasurement(steps, s) && listDiscreteValues(s.Column) != nil {
			signals = append(signals, skill.Signal{Name: s.Name, Object: s.Name, Values: listDiscreteValues(s.Column)})
		}
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(listNames(signals), project.NewMatcher([]string{pattern})) {
			return nil, session.UsageError("--signals " + pattern + " matches no number or switch that changes; `debrief info --signals` lists the names")
		}
	}
	if signals == nil {
		return nil, errors.New("no signal changes within a run, apart from clocks, ids and the action; check the logs with `debrief info --signals`")
	} else if len(signals) > maxSignalCount {
		return nil, session.UsageError(fmt.Sprintf("there are %s, and skills can be found in at most %d; name those of the robot's motion with --signals",
			words.FormatCount(len(signals), "signal"), maxSignalCount))
	}
	return signals, nil
}

// splitPersonSignals separates the signals that are named after a person, unless fewer than 3 continuous ones would remain.
// A skeleton has more signals than most robots, so it would otherwise dominate discovery.
func splitPersonSignals(signals []skill.Signal) (robotSignals []skill.Signal, personNames []string) {
	personWords, continuousCount := []string{"worker", "coworker", "person", "human", "operator", "pedestrian", "user"}, 0
	for _, s := range signals {
		if parts := words.SplitLower(s.Name); len(parts) > 0 && slices.Contains(personWords, parts[0]) {
			personNames = append(personNames, s.Name)
		} else {
			robotSignals = append(robotSignals, s)
			continuousCount += phrase.Choose(s.Values == nil, 1, 0)
		}
	}
	if continuousCount < 3 {
		return signals, nil
	}
	return robotSignals, personNames
}

// isCounter reports whether s is a non-decreasing integer, which measures a run's progress and not its current skill.
func isCounter(s runlog.Signal) bool {
	for row, v := range s.ReadAll() {
		if v > math.Floor(v) || row > 0 && v < s.At(row-1) && !slices.Contains(s.Stream.RunBounds, row) {
			return false
		}
	}
	return !s.IsFlag()
}

// listDiscreteValues formats the values of a flag, a category, or an integer with few values or changes. Otherwise it returns nil.
func listDiscreteValues(c *runlog.Column) []string {
	const maxUnconditionalCount, maxValueCount, minRowsPerChange = 8, 32, 20
	var values []float64
	changeCount := 0
	for i, v := range c.ReadAll() {
		if runlog.IsMissing(v) || i > 0 && v == c.At(i-1) {
			continue
		} else if !slices.Contains(values, v) {
			values = append(values, v)
		}
		changeCount++
		if v != math.Floor(v) || len(values) > maxValueCount {
			return nil
		}
	}
	if c.Kind == runlog.Number && c.Constants == nil && len(values) > maxUnconditionalCount && minRowsPerChange*changeCount > c.Len() {
		return nil
	}
	slices.Sort(values)
	return phrase.Map(values, c.Format)
}

func listNames(signals []skill.Signal) []string {
	return phrase.Map(signals, func(s skill.Signal) string { return s.Name })
}

// A skillMotion is a motion whose frames also contain discrete signals, each as the index of its value.
type skillMotion struct {
	*session.Motion
	signals []skill.Signal
}

func readSkillMotion(log *runlog.Log, signals []skill.Signal) (*skillMotion, error) {
	m, _ := session.ReadMotion(log, motion.Body{Signals: listNames(signals)}) // its error would count a category as absent
	var absent []string
	for _, s := range signals {
		if signal, ok := m.LookupSignalIgnoreCase(s.Name); !ok || s.Values == nil && signal.Kind.HasLabels() {
			absent = append(absent, s.Name)
		}
	}
	if absent != nil {
		return nil, &motion.MissingSignalsError{Signals: absent}
	}
	return &skillMotion{m, signals}, nil
}

func (m *skillMotion) readFrames(run int) motion.Frames {
	f := m.Motion.ReadFrames(run)
	for i, s := range m.signals {
		if s.Values == nil {
			continue
		}
		signal, _ := m.LookupSignalIgnoreCase(s.Name)
		column := m.GetColumn(signal.Name)
		values, code := column.ReadAll()[m.Source.RunBounds[run]:], 0
		for frame := range f.Len() {
			if v := values[frame]; frame == 0 || v != values[frame-1] {
				code = slices.IndexFunc(s.Values, func(value string) bool { return matchesText(column, v, value) })
			}
			f.Row(frame)[i] = float64(code)
		}
	}
	return f
}

// matchesText reports whether v is written as text. 1 matches true and 0 false, because logs differ in how they store flags.
func matchesText(c *runlog.Column, v float64, text string) bool {
	if c.Kind.HasLabels() || runlog.IsMissing(v) {
		return strings.EqualFold(c.Format(v), text)
	}
	return text == c.Format(v) || text == runlog.FormatNumber(v) || text == strconv.FormatBool(v != 0)
}

// findPositionedObjects returns the objects that have a position and are not ignored.
func (h *Handler) findPositionedObjects(steps *runlog.Steps) motion.Body {
	isIgnored := project.NewMatcher(h.session.Project.IgnorePatterns)
	all, isPositioned := motion.InferBody(steps, h.session.Project.Objects, func(s runlog.Signal) bool { return !isIgnored(s.Name) }), map[string]bool{}
	for _, o := range all.Objects {
		for _, i := range slices.Concat(o.Position, o.Rotation) {
			isPositioned[all.Signals[i]] = o.Position != nil
		}
	}
	return motion.InferBody(steps, h.session.Project.Objects, func(s runlog.Signal) bool { return isPositioned[s.Name] })
}

// findObject returns the index of the positioned object called name, or -1 if name is empty. flag is for the error message.
func findObject(body motion.Body, name, flag string) (int, error) {
	if i := body.FindObject(name); name == "" {
		return -1, nil
	} else if i >= 0 && body.Objects[i].Position != nil {
		return i, nil
	}
	hint := "none has one: name its signals as in cup.x, cup.y and cup.z"
	if positioned := slices.DeleteFunc(slices.Clone(body.Objects), func(o motion.Object) bool { return o.Position == nil }); len(positioned) > 0 {
		hint = words.FormatSuggestion(name, phrase.Map(positioned, func(o motion.Object) string { return o.Name }))
	}
	return -1, session.UsageError(fmt.Sprintf("%s %s is not an object with a position in the logs; %s", flag, name, hint))
}

// restrictEffectors clears the position of each object without a candidate signal, so that it cannot become the effector.
func restrictEffectors(body motion.Body, isCandidate func(signal string) bool) motion.Body {
	body.Objects = slices.Clone(body.Objects)
	for i, o := range body.Objects {
		if !slices.ContainsFunc(o.Position, func(signal int) bool { return isCandidate(body.Signals[signal]) }) {
			body.Objects[i].Position = nil
		}
	}
	return body
}
