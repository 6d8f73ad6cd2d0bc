package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/activity/skill"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
)

// savedMovements is the content of a file of learned skills.
type savedMovements struct {
	Skills []*skill.Primitive `json:"skills"`
}

var movementsFile = modelfile.Format[savedMovements]{Kind: "set of movements", Version: 1, SaveCommand: "debrief skill learn"}

// LearnOptions has one field for each flag of `skill learn`. Only Output is required.
type LearnOptions struct {
	Skill         string
	Runs          []string
	UseFullRuns   bool
	Object, Frame string
	Signals       []string
	UseKeyframes  bool
	Output, Plot  string
}

// Learn fits one movement to the spans of each action, or a single one to the full runs if the logs have no action.
func (h *Handler) Learn(ctx context.Context, options LearnOptions) (*answer.Movements, error) {
	const maxKeyframeCount, maxSkillCount = 200, 200
	if err := errors.Join(movementsFile.CheckTarget(options.Output), checkPlotPath(options.Plot, options.Output)); err != nil {
		return nil, err
	}
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	m, err := h.session.FindMotion(log, nil)
	if err != nil {
		return nil, err
	}
	names, demos, err := h.collectDemonstrations(m, options)
	if err != nil {
		return nil, err
	} else if len(names) > maxSkillCount {
		return nil, session.UsageError(fmt.Sprintf("there are %s, and at most %d can be learned at once; pick one with --skill, or add --whole-runs", words.FormatCount(len(names), "action"), maxSkillCount))
	}
	allDemos := slices.Concat(demos...)
	if options.UseKeyframes && slices.ContainsFunc(allDemos, func(f motion.Frames) bool { return f.Len() > maxKeyframeCount }) {
		return nil, session.UsageError(fmt.Sprintf("a demonstration has more than %d steps, and so is a trajectory; leave out --keyframes", maxKeyframeCount))
	}
	set, err := options.buildTrainingSet(m.Body, allDemos)
	if err != nil {
		return nil, err
	}
	for _, signal := range set.ExtraSignals {
		extent := m.GetColumn(m.Body.Signals[signal]).ComputeExtent()
		set.ExtraRanges = append(set.ExtraRanges, max(0, extent.Max-extent.Min))
	}
	var movements []fittedMovement
	var saved savedMovements
	for i := 0; i < len(names) && ctx.Err() == nil; i++ {
		h.session.ReportProgress("learning", i, len(names))
		set.Name, set.Demonstrations = names[i], demos[i]
		p, fit, err := skill.Learn(set)
		if err != nil && (len(names) == 1 || movements == nil && i == len(names)-1) {
			return nil, fmt.Errorf("cannot learn %s: %w", names[i], err)
		} else if err != nil {
			h.session.Warn(fmt.Sprintf("%s is left out: %v", names[i], err))
			continue
		}
		movements, saved.Skills = append(movements, fittedMovement{Primitive: p, Fit: fit}), append(saved.Skills, p)
	}
	if err = ctx.Err(); err == nil {
		err = movementsFile.Write(ctx, options.Output, &saved)
	}
	if err == nil && options.Plot != "" {
		err = writePlot(ctx, options.Plot, plotMovements(saved.Skills))
	}
	if err != nil {
		return nil, err
	}
	return formatter{Steps: m.Steps}.describeMovements(movements), nil
}

// collectDemonstrations returns each skill's demonstrations. Each includes the step after its span, which has the final pose.
func (h *Handler) collectDemonstrations(m *session.Motion, options LearnOptions) (names []string, demos [][]motion.Frames, err error) {
	var runs []int
	for _, id := range options.Runs {
		run, err := session.FindRun(m.Log, id)
		if err != nil {
			return nil, nil, err
		}
		runs = append(runs, run)
	}
	spec, scope, err := h.session.LabelSteps(m.Log, false)
	if err != nil && !action.IsNotFound(err) {
		return nil, nil, err
	}
	useFullRuns := options.UseFullRuns || err != nil || spec.IsInferred || spec.Mapping == action.Sign || spec.Mapping == action.MedianSplit
	var otherLabels []string
	for run := range m.Log.Runs {
		if runs != nil && !slices.Contains(runs, run) {
			continue
		}
		f := m.ReadFrames(run)
		spans := []motion.Segment{{Label: cmp.Or(options.Skill, strings.TrimSuffix(filepath.Base(options.Output), filepath.Ext(options.Output)), "skill"), To: f.Len()}}
		if !useFullRuns {
			spans = m.ListLabeledSegments(scope.Steps, run)
		}
		for _, span := range spans {
			if options.Skill != "" && words.Normalize(span.Label) != words.Normalize(options.Skill) {
				otherLabels = append(otherLabels, span.Label)
				continue
			} else if !slices.Contains(names, span.Label) {
				names, demos = append(names, span.Label), append(demos, nil)
			}
			if i := slices.Index(names, span.Label); span.From < span.To {
				demos[i] = append(demos[i], f.Slice(span.From, min(span.To+1, f.Len())))
			}
		}
	}
	if names == nil && otherLabels != nil {
		return nil, nil, session.UsageError(fmt.Sprintf("there is no action %s; %s", options.Skill, words.FormatSuggestion(options.Skill, slices.Compact(slices.Sorted(slices.Values(otherLabels))))))
	} else if names == nil {
		return nil, nil, errors.New("no step has an action; add --whole-runs to use each run as one demonstration")
	}
	return names, demos, nil
}

// buildTrainingSet selects what all skills share: the effector, the other signals and the reference frame.
func (options LearnOptions) buildTrainingSet(body motion.Body, demos []motion.Frames) (skill.TrainingSet, error) {
	const maxSignalCount = 128
	set := skill.TrainingSet{HasKeyframes: options.UseKeyframes}
	effector, err := findObject(body, options.Object, "--object")
	if err != nil {
		return set, err
	}
	for _, pattern := range options.Signals {
		if !slices.ContainsFunc(body.Signals, project.NewMatcher([]string{pattern})) {
			return set, session.UsageError(fmt.Sprintf("--signals %s matches no number that changes; %s", pattern, words.FormatSuggestion(pattern, body.Signals)))
		}
	}
	isNamed := project.NewMatcher(options.Signals)
	if effector < 0 {
		effector = skill.NewScene(restrictEffectors(body, func(signal string) bool { return options.Signals == nil || isNamed(signal) }), -1, demos).Effector
	}
	hasEffector := effector >= 0
	set.Scene = skill.NewScene(body, effector, demos)
	if !hasEffector {
		set.Scene.Effector = slices.IndexFunc(body.Objects, func(o motion.Object) bool {
			return o.Position == nil && o.Rotation != nil && (options.Signals == nil || isNamed(body.Signals[o.Rotation[0]]))
		})
	}
	for i, o := range body.Objects {
		isEffector := i == set.Scene.Effector
		for _, signal := range o.Signals {
			isGripper := o.Position == nil && slices.ContainsFunc(words.SplitLower(body.Signals[signal]), func(word string) bool { return slices.Contains(gripperWords, word) })
			isDefault := options.Signals == nil && (isEffector || isGripper || !hasEffector)
			if (isDefault || isNamed(body.Signals[signal])) && !(isEffector && slices.Contains(slices.Concat(o.Position, o.Rotation), signal)) {
				set.ExtraSignals = append(set.ExtraSignals, signal)
			}
		}
	}
	if len(set.ExtraSignals) > maxSignalCount {
		return set, session.UsageError(fmt.Sprintf("a movement may have at most %d signals, and this has %d; name the robot's with --signals", maxSignalCount, len(set.ExtraSignals)))
	} else if options.Frame == worldFrame && body.FindObject(options.Frame) < 0 {
		set.Frame = &skill.Reference{}
	} else if frame, err := findObject(body, options.Frame, "--frame"); err != nil {
		return set, err
	} else if frame >= 0 && (frame == set.Scene.Effector || !hasEffector) {
		return set, session.UsageError("--frame needs one object that moves and another that it moves relative to; name the first with --object")
	} else if frame >= 0 {
		set.Frame = &skill.Reference{Object: body.Objects[frame].Name}
	}
	return set, nil
}

var gripperWords = []string{"gripper", "grip", "finger", "fingers", "jaw", "jaws", "suction"}
