package skills

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/activity/skill"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/handler/recognition"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
)

type formatter struct{ phrase.Formatter }

// worldFrame names the frame of the logs' positions.
const worldFrame = "world"

// A discovery is the segmentation of runs into skills.
type discovery struct {
	labels                   []string
	runs                     [][]motion.Segment // frame indexes are relative to the run
	signals, excludedSignals []string
	effector                 string
	// traits and anchors are indexed like labels.
	traits  [][]skill.DistinctiveFeature
	anchors [][]skill.Anchor
	// isNew is set if the skills were discovered in these runs. modelPath is empty if they are not saved.
	isNew     bool
	modelPath string
}

// describeSkills lists the skills and their sequence in each run.
func (f formatter) describeSkills(d discovery) *answer.Skills {
	result := &answer.Skills{Signals: d.signals, ExcludedSignals: d.excludedSignals, Effector: d.effector, Skills: []answer.Skill{}}
	for run, segments := range d.runs {
		result.Runs = append(result.Runs, recognition.ConvertTimeline(f.Steps, run, segments))
	}
	rows := [][]string{{"skill", "occasions", "runs", "lasts", "first at", "stands out by"}}
	for i, label := range d.labels {
		summary, firstStep := f.summarizeSkill(d, i)
		if summary.OccurrenceCount > 0 {
			result.Skills = append(result.Skills, summary)
			rows = append(rows, []string{label, words.FormatInt(summary.OccurrenceCount), words.FormatInt(summary.RunCount),
				f.FormatDuration(summary.MedianSeconds), f.FormatTimeAndRun(firstStep), joinToWidth(summary.DistinctiveFeatures)})
		}
	}
	b := &result.Blocks
	b.Add(answer.RoleSentence, fmt.Sprintf("I %s %s in %s.", phrase.Choose(d.isNew, "found", "recognised"), words.FormatCount(len(result.Skills), "skill"), words.FormatCount(len(d.runs), "run")))
	b.AddTable(rows)
	addAnchors(b, result)
	if len(result.Skills) > 1 {
		addSkillSequences(b, result.Runs)
	} else if d.isNew {
		b.Add(answer.RoleNote, "No part of the runs moves unlike the rest. More runs, fewer --signals or another --period may show a difference.")
	}
	b.Add(answer.RoleNote, "Told apart by "+words.FormatTruncatedList(d.signals, 6)+".")
	if d.excludedSignals != nil {
		b.Add(answer.RoleNote, "Left out, for having little to do with those: "+words.FormatTruncatedList(d.excludedSignals, 6)+". To choose, use --signals.")
	}
	if d.modelPath == "" {
		b.Add(answer.RoleNote, "Add -o FILE to save them; -m FILE then makes them the actions for ask, htn learn and the rest.")
	} else if len(result.Skills) > 0 {
		if d.isNew {
			f.Session = f.Session.WithModelPath(d.modelPath)
		}
		f.AddStepsCheck(b, "skill == "+expr.Quote(result.Skills[0].Label))
		f.AddLogsNote(b)
	}
	return result
}

func (f formatter) summarizeSkill(d discovery, i int) (summary answer.Skill, firstStep int) {
	summary.Label = d.labels[i]
	var durations []float64
	for run, segments := range d.runs {
		from, to := f.Steps.Source.GetRowRange(run)
		times, previousCount := f.Steps.Source.Times[from:to], summary.OccurrenceCount
		for _, segment := range segments {
			if segment.Label != summary.Label {
				continue
			} else if summary.OccurrenceCount == 0 {
				firstStep = from + segment.From
			}
			summary.OccurrenceCount++
			summary.StepCount += segment.To - segment.From
			durations = append(durations, float64(times[min(segment.To, len(times)-1)]-times[segment.From])/1e9)
		}
		summary.RunCount += min(1, summary.OccurrenceCount-previousCount)
	}
	summary.MedianSeconds = numeric.ComputeMedian(durations)
	summary.DistinctiveFeatures = phrase.Map(d.traits[i], formatTrait)
	summary.Anchors = phrase.Map(d.anchors[i], convertAnchor)
	return summary, firstStep
}

func formatTrait(t skill.DistinctiveFeature) string {
	if t.Trend != skill.Constant {
		return t.Signal + " " + string(t.Trend)
	}
	return t.Signal + phrase.Choose(t.Label != "", " is "+t.Label, " near "+words.FormatRounded(t.Value, 2))
}

// joinToWidth joins as many traits as fit in the table's last column.
func joinToWidth(traits []string) string {
	const maxWidth = 70
	for len(traits) > 1 && len(strings.Join(traits, "; ")) > maxWidth {
		traits = traits[:len(traits)-1]
	}
	return strings.Join(traits, "; ")
}

func convertAnchor(a skill.Anchor) answer.Anchor {
	return answer.Anchor{Frame: cmp.Or(a.Object, worldFrame), IsRotating: a.Rotates, Offset: a.Offset, EndpointCount: a.EndCount, StdDev: a.RMSRadius}
}

// formatPoint rounds coordinates to a thousandth of the largest or a tenth of uncertainty, whichever is coarser.
func formatPoint(coordinates []float64, uncertainty float64) string {
	resolution := uncertainty / 10
	for _, c := range coordinates {
		resolution = max(resolution, math.Abs(c)/1000)
	}
	resolution = math.Pow10(int(math.Ceil(math.Log10(cmp.Or(resolution, 1)))))
	parts := phrase.Map(coordinates, func(c float64) string { return words.FormatRounded(math.Round(c/resolution)*resolution+0, 6) })
	return "(" + strings.Join(parts, ", ") + ")"
}

func formatAnchors(anchors []answer.Anchor, occurrenceCount int) string {
	return strings.Join(phrase.Map(anchors, func(a answer.Anchor) string {
		frame := phrase.Choose(a.IsRotating, " in the frame of ", " from ") + a.Frame
		text := "at " + formatPoint(a.Offset, a.StdDev) + phrase.Choose(a.Frame == worldFrame, " in the world", frame)
		if a.StdDev > 1e-9*max(1, floats.Norm(a.Offset, 2)) {
			text += ", give or take " + words.FormatRounded(a.StdDev, 2)
		}
		return fmt.Sprintf("%s (%s of %s)", text, words.FormatInt(a.EndpointCount), words.FormatInt(occurrenceCount))
	}), "; or ")
}

func addAnchors(b *answer.Blocks, result *answer.Skills) {
	if !slices.ContainsFunc(result.Skills, func(summary answer.Skill) bool { return summary.Anchors != nil }) {
		return
	}
	b.Add(answer.RoleSentence, "Where "+result.Effector+" ends up:")
	for _, summary := range result.Skills {
		b.Add(answer.RoleListItem, summary.Label+": "+cmp.Or(formatAnchors(summary.Anchors, summary.OccurrenceCount), "in no one place"))
	}
}

func addSkillSequences(b *answer.Blocks, runs []answer.ActivityTimeline) {
	const maxRunCount, maxSegmentCount = 6, 8
	b.Add(answer.RoleSentence, "In order:")
	for _, r := range runs[:min(maxRunCount, len(runs))] {
		labels := phrase.Map(r.Segments, func(s answer.Segment) string { return s.Label })
		if len(labels) > maxSegmentCount+1 {
			labels = append(labels[:maxSegmentCount], "and "+words.FormatInt(len(labels)-maxSegmentCount)+" more")
		}
		b.Add(answer.RoleListItem, phrase.FormatRunName(r.Run)+": "+cmp.Or(strings.Join(labels, ", "), "too short to tell"))
	}
	if len(runs) > maxRunCount {
		b.Add(answer.RoleListItem, words.FormatCount(len(runs)-maxRunCount, "more run")+"; --json gives every segment, with its times")
	}
}

type fittedMovement struct {
	*skill.Primitive
	skill.Fit
}

func (f formatter) describeMovements(movements []fittedMovement) *answer.Movements {
	const maxRelativeError = 0.08 // fraction of the path's length
	result := &answer.Movements{}
	b := &result.Blocks
	for _, m := range movements {
		a := answer.Movement{Label: m.Name, Signals: m.Signals, DemonstrationCount: m.UsedCount, Frame: cmp.Or(m.Frame.Object, worldFrame), DurationSeconds: m.DurationSeconds,
			Length: m.Fit.MeanLength, PrimitiveError: m.DMPError, KeyframeError: m.SplineError, RotationErrorDegrees: m.RotationErrorDegrees}
		for i, pose := range m.GetKeyframePoses() {
			k := m.Keyframes[i]
			a.Keyframes = append(a.Keyframes, answer.Keyframe{At: k.Phase * m.DurationSeconds, Pose: pose, StdDev: floats.Norm(m.GetPosition(k.StdDev), 2)})
		}
		a.Anchors = phrase.Map(m.Anchors, convertAnchor)
		result.Skills = append(result.Skills, a)

		relative := phrase.Choose(m.Frame.Object != "", " relative to "+m.Frame.Object, "")
		b.Add(answer.RoleSentence, fmt.Sprintf("I learnt %s%s from %s: %s in %s.", m.Name, relative, words.FormatCount(m.UsedCount, "demonstration"), words.FormatCount(len(m.Keyframes), "keyframe"), f.FormatDuration(m.DurationSeconds)))
		if a.Anchors != nil {
			b.Add(answer.RoleEvidence, m.Effector+" ends "+formatAnchors(a.Anchors, m.CompleteCount)+".")
		}
		rotationError := phrase.Choose(m.HasRotation, " and "+words.FormatRounded(m.RotationErrorDegrees, 2)+"°", "")
		b.Add(answer.RoleEvidence, fmt.Sprintf("On a path %s long, the primitive is off by %s%s and the keyframes' spline by %s (root mean square, once aligned).",
			words.FormatRounded(a.Length, 3), words.FormatRounded(m.DMPError, 2), rotationError, words.FormatRounded(m.SplineError, 2)))
		if m.UsedCount > 1 && m.DMPError > maxRelativeError*a.Length && a.Length > 0 {
			b.Add(answer.RoleNote, "The demonstrations have little in common, so their mean may be like none of them; pick some with --run.")
		}
		if m.IncompleteCount > 0 {
			b.Add(answer.RoleNote, "Left out: "+words.FormatCount(m.IncompleteCount, "demonstration")+" with one step, or with no value for a signal.")
		}
	}
	b.Add(answer.RoleNote, "The signals are "+words.FormatTruncatedList(movements[0].Signals, 8)+".")
	return result
}

// describeMissingObject explains that p cannot be played without its reference object.
func describeMissingObject(p *skill.Primitive, object string, hasScene bool, substitutes []string) *answer.Replay {
	result := &answer.Replay{Skill: p.Name, Signals: p.Signals, MissingObject: object, Substitutes: substitutes}
	reason := "I have not been told where that is"
	if hasScene {
		reason = "the scene has no " + phrase.Choose(p.Frame.Rotates, "position and rotation", "position") + " for " + object
	}
	result.Add(answer.RoleSentence, fmt.Sprintf("I cannot play %s: it is relative to %s, and %s.", p.Name, p.Frame.Object, reason))
	if substitutes != nil {
		result.Add(answer.RoleNote, fmt.Sprintf("It has %s. To use one of them instead, add --frame %s.", words.FormatTruncatedList(substitutes, 6), shellescape.Quote(substitutes[0])))
	}
	result.Add(answer.RoleNote, "Give a log that has it, its pose with --place, or a goal with --goal.")
	return result
}

// describeReplay describes the trajectory or, if isRefused is set, the extrapolations that prevent it.
func describeReplay(p *skill.Primitive, r skill.Replay, seconds float64, isRefused bool) *answer.Replay {
	const maxSpeedup = 2
	result := &answer.Replay{Skill: p.Name, Signals: p.Signals}
	b, role := &result.Blocks, phrase.Choose(isRefused, answer.RoleListItem, answer.RoleNote)
	if isRefused {
		b.Add(answer.RoleSentence, "I did not play "+p.Name+", as that would be far outside its demonstrations:")
	} else {
		b.Add(answer.RoleSentence, fmt.Sprintf("I played %s from %s to %s in %s: %s, along a path %s long.", p.Name, formatPoint(p.GetPosition(r.Poses[0]), 0), formatPoint(p.GetPosition(r.Poses[len(r.Poses)-1]), 0),
			formatter{}.FormatDuration(seconds), words.FormatCount(len(r.Poses), "step"), words.FormatRounded(p.ComputeLength(r.Poses), 3)))
	}
	for _, d := range r.Extrapolations {
		extrapolation := answer.Extrapolation{Endpoint: phrase.Choose(d.IsGoal, "goal", "start"), IsRotation: d.IsRotation, Distance: d.Distance, MaxDistance: d.Limit}
		verb, unit := phrase.Choose(d.IsRotation, "is turned", "is"), phrase.Choose(d.IsRotation, "°", "")
		b.Add(role, fmt.Sprintf("The %s %s %s%s from the nearest that I was shown; I trust the skill up to %s%s.",
			extrapolation.Endpoint, verb, words.FormatRounded(d.Distance, 3), unit, words.FormatRounded(d.Limit, 3), unit))
		result.Extrapolations = append(result.Extrapolations, extrapolation)
	}
	if isRefused {
		b.Add(answer.RoleNote, "Demonstrate it there, or add --extrapolate to play it anyway.")
	} else if p.DurationSeconds > maxSpeedup*seconds {
		b.Add(answer.RoleNote, fmt.Sprintf("That is %s times as fast as it was shown.", words.FormatRounded(p.DurationSeconds/seconds, 2)))
	}
	return result
}
