// Package phrase has the English that several handlers share: conditions, actions, assumptions, counts and times.
// It computes nothing about the logs: every number that it prints comes from a model.
package phrase

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Formatter writes in the first person, in one robot's words. Each handler's formatter embeds one.
type Formatter struct {
	Session  *session.Session // builds the check commands
	Settings project.Settings
	Spec     action.Spec
	// Steps is nil if there is only a saved model.
	Steps *runlog.Steps
	// ActionColumn is the action's name in expressions.
	ActionColumn string
	// All removes the limits on the number of clauses and list items.
	All bool
}

// NewFormatter returns a formatter without steps. With a saved policy, it uses that policy's action.
func NewFormatter(s *session.Session) Formatter {
	f := Formatter{Session: s, Settings: s.Project.Settings}
	if s.ModelKind == session.PolicyModel {
		f.Spec, f.ActionColumn = s.Saved.GetSettings().Action, s.Saved.GetSettings().ActionColumn
	}
	return f
}

// WithSteps returns a copy of f for steps, whose action spec defines.
func (f Formatter) WithSteps(spec action.Spec, steps *runlog.Steps) Formatter {
	f.Spec, f.Steps = spec, steps
	if steps.Action != nil {
		f.ActionColumn = steps.Action.Name
	}
	return f
}

// AddCheck appends the block of [session.Session.BuildCheck].
func (f Formatter) AddCheck(b *answer.Blocks, command, where string, flags ...string) {
	*b = append(*b, f.Session.BuildCheck(command, where, flags...))
}

// AddLogsNote explains the LOG... placeholder, if b has a check with one.
func (f Formatter) AddLogsNote(b *answer.Blocks) {
	if reason := f.Session.ExplainMissingLogs(); reason != "" && b.FindCheckCommand() != "" {
		b.Add(answer.RoleNote, "The check needs the logs in place of LOG..., as "+reason+".")
	}
}

// FormatAction returns the verb phrase for an action, which follows "I".
func (f Formatter) FormatAction(label string) string {
	for _, a := range f.Settings.Actions {
		if (a.Name == label || len(label) > 2 && words.Normalize(a.Name) == words.Normalize(label)) && a.Phrase != "" {
			return a.Phrase
		}
	}
	signal, _ := english.FormatSignal(f.Spec.Signal)
	switch reading := f.Spec.Mapping; {
	case label == policy.Background:
		return "do nothing"
	case reading == action.FlightMode:
		return "use " + label + " mode"
	case reading == action.Boolean:
		return "turn " + f.FormatSwitchName() + Choose(label == "true", " on", " off")
	case reading == action.Levels && strings.EqualFold(signal, "action"):
		return "take action " + label
	case reading == action.Levels, reading == action.Sign && label == "zero":
		return "set " + signal + " to " + label
	case reading == action.Sign, reading == action.MedianSplit:
		return "set " + signal + " " + label
	}
	return english.FormatAction(label)
}

// FormatSwitchName returns the action signal's name without a state suffix: "fan" for fan_on.
func (f Formatter) FormatSwitchName() string {
	name, _ := english.FormatSignal(f.Spec.Signal)
	for _, suffix := range []string{" on", " enabled", " enable", " active"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func (f Formatter) FormatGroup(g policy.Group) string {
	if len(g.Actions) == 1 {
		return f.FormatAction(g.Actions[0])
	}
	if verb := english.FormatAction(g.Name); !strings.HasPrefix(verb, "choose ") && !strings.HasPrefix(verb, "go ") {
		return verb
	}
	return "choose " + words.FormatList(g.Actions, "or")
}

// AddStepsCheck adds the command that lists the steps at which the expression where holds.
func (f Formatter) AddStepsCheck(b *answer.Blocks, where string, flags ...string) {
	f.AddCheck(b, "steps", where, flags...)
}

// AddActionNotes adds the notes on the logs and on the action's source that end every answer about actions.
func (f Formatter) AddActionNotes(b *answer.Blocks) {
	f.AddLogsNote(b)
	if f.isActionLoggedOnChange() {
		b.Add(answer.RoleNote, f.Spec.Signal+" is logged when it changes, so the steps are those moments and not the time between.")
	}
	if assumption := f.DescribeActionSource(); assumption != "" {
		b.Add(answer.RoleNote, assumption)
	}
}

// isActionLoggedOnChange reports whether the action comes from a topic in which under 10% of the records repeat the previous value.
func (f Formatter) isActionLoggedOnChange() bool {
	const minStepCount = 5
	if f.Steps == nil || f.Steps.Source.IsTable || f.Steps.Len() < minStepCount || f.Spec.Cases != nil {
		return false
	}
	values, repeatCount := f.Steps.Action.ReadAll(), 0
	for step := 1; step < len(values); step++ {
		if values[step] == values[step-1] {
			repeatCount++
		}
	}
	return 10*repeatCount < len(values)
}

// DescribeActionSource states how the action was inferred from the logs. It returns "" if the action was declared.
func (f Formatter) DescribeActionSource() string {
	cases := Map(f.Spec.Cases, func(c action.Case) string { return c.Condition.String() })
	switch f.Spec.Mapping {
	case action.Velocity:
		return fmt.Sprintf("Assumed: my actions are the velocity command's; %s is a left turn and %s a right turn.", cases[0], cases[1])
	case action.Sign:
		return fmt.Sprintf("Assumed: %s is a number, so its sign is the action.", f.Spec.Signal)
	case action.MedianSplit:
		return fmt.Sprintf("Assumed: %s is a number, so it is split by level; high is %s.", f.Spec.Signal, cases[0])
	case action.Levels:
		return fmt.Sprintf("Assumed: each level of %s is an action of its own.", f.Spec.Signal)
	}
	if !f.Spec.IsInferred {
		return ""
	}
	return "Assumed: my action is " + Choose(f.Spec.Mapping == action.FlightMode, "the flight mode, ", "") + f.Spec.Signal + "."
}

func (f Formatter) GetRun(step int) *runlog.Run {
	return &f.Steps.Log.Runs[f.Steps.Source.FindRunByRow(step)]
}

func (f Formatter) GetMoment(step int) *answer.Moment {
	return &answer.Moment{Run: f.GetRun(step).ID, At: f.GetRun(step).ToDisplayTime(f.Steps.Source.Times[step])}
}

// FormatInstant formats time t of run as "42.5 s", "t = 42" or "step 42".
func FormatInstant(run *runlog.Run, t int64) string {
	switch displayTime := run.ToDisplayTime(t); run.Clock.Kind {
	case runlog.RowNumber:
		return "step " + runlog.FormatNumber(displayTime)
	case runlog.RawTime:
		return "t = " + runlog.FormatNumber(displayTime)
	default:
		return runlog.FormatNumber(math.Round(displayTime*1e3)/1e3) + " s"
	}
}

func (f Formatter) FormatTime(step int) string {
	return FormatInstant(f.GetRun(step), f.Steps.Source.Times[step])
}

// FormatTimeAndRun is FormatTime, followed by the run if the log has several.
func (f Formatter) FormatTimeAndRun(step int) string {
	return f.FormatTime(step) + f.FormatRunSuffix(f.GetRun(step))
}

func (f Formatter) FormatRunSuffix(run *runlog.Run) string {
	if len(f.Steps.Log.Runs) == 1 {
		return ""
	}
	return " in " + FormatRunName(run.ID)
}

// FormatDuration formats seconds, as a step count if the log has no clock.
func (f Formatter) FormatDuration(seconds float64) string {
	switch {
	case f.Steps != nil && f.Steps.Log.Runs[0].Clock.Kind == runlog.RowNumber:
		return words.FormatCount(int(math.Round(seconds)), "step")
	case seconds < 0.1:
		return words.FormatRounded(seconds*1e3, 2) + " ms"
	}
	return words.FormatRounded(seconds, 3) + " s"
}

// FormatPercent formats count/total. It rounds to 0% or 100% only if the fraction is exactly that.
func FormatPercent(count, total int) string {
	percent := 100 * float64(count) / float64(max(1, total))
	switch {
	case count > 0 && percent < 0.1:
		return "under 0.1%"
	case count < total && percent > 99.9:
		return "over 99.9%"
	case percent < 1 || percent > 95:
		return runlog.FormatNumber(math.Round(percent*10)/10) + "%"
	}
	return runlog.FormatNumber(math.Round(percent)) + "%"
}

// FormatOutOf returns a phrase such as "all 40 steps" or "38 of the 40 steps".
func FormatOutOf(count, total int, noun string) string {
	switch {
	case total == 1 && count == 1:
		return "the one " + noun
	case total == 2 && count == 2:
		return "both " + noun + "s"
	case count == total:
		return "all " + words.FormatCount(total, noun)
	}
	return words.FormatInt(count) + " of the " + words.FormatCount(total, noun)
}

// FormatFrequency returns the adverb for count/total with a trailing space, or "" if none is needed.
func FormatFrequency(count, total int) string {
	switch fraction := float64(count) / float64(max(1, total)); {
	case count == total && total >= 20:
		return "always "
	case fraction >= 0.95:
		return ""
	case fraction >= 0.6:
		return "usually "
	}
	return "sometimes "
}

func FormatTimes(count int) string {
	if count == 1 || count == 2 {
		return [...]string{1: "once", 2: "twice"}[count]
	}
	return words.FormatCount(count, "time")
}

func FormatSentence(text string) string { return words.Capitalize(text) + "." }

// JoinTruncated joins the first maxCount items and the count of the others. It never omits just one item.
func (f Formatter) JoinTruncated(items []string, maxCount int, separator string) string {
	if len(items) > maxCount+1 && !f.All {
		items = append(items[:maxCount:maxCount], fmt.Sprintf("and %d more", len(items)-maxCount))
	}
	return strings.Join(items, separator)
}

// Truncate returns the first maxCount items, or all of them if f.All is set.
func (f Formatter) Truncate[T any](items []T, maxCount int) []T {
	return items[:Choose(f.All, len(items), min(maxCount, len(items)))]
}

// FormatEvent returns the past-tense clause for e. when is a phrase such as "at 4 s".
func FormatEvent(e runlog.Event, when string) string {
	if e.Kind == runlog.Command {
		return fmt.Sprintf(`the command "%s" came %s`, e.Text, when)
	}
	return fmt.Sprintf(`%s logged "%s" %s`, cmp.Or(e.Source, "I"), e.Text, when)
}

func FormatNoneOrOutOf(t numeric.Proportion, noun string) string {
	if t.Count == 0 && t.Total == 1 {
		return "no " + noun
	} else if t.Count == 0 {
		return "none of the " + words.FormatCount(t.Total, noun)
	}
	return FormatOutOf(t.Count, t.Total, noun)
}

// Map returns the result of convert for each item, or nil if there are none.
func Map[In, Out any](items []In, convert func(In) Out) (results []Out) {
	for _, item := range items {
		results = append(results, convert(item))
	}
	return results
}

func FormatLabel(action string) string { return Choose(action == policy.Background, "(none)", action) }

// FormatActivity returns the gerund phrase for label, which follows "was".
func (f Formatter) FormatActivity(label string) string {
	verb := f.FormatAction(label)
	if strings.HasPrefix(verb, "choose ") {
		return `doing "` + label + `"`
	}
	return english.InflectGerund(verb)
}

// DefaultActor is the name of an actor that the project file does not name.
const DefaultActor = "the person"
