package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/activity/skill"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// PlayOptions has one field for each flag of `skill play`. Only Model is required.
type PlayOptions struct {
	Model, Skill string
	// Scene, if not nil, has logs whose last step gives the poses of the robot and the objects.
	Scene *Handler
	// Start, Goal and ObjectPose are comma-separated poses: numbers in the order of the signals, or SIGNAL=VALUE pairs.
	Start, Goal, ObjectPose string
	Frame                   string
	DurationSeconds, RateHz float64
	UseSpline               bool
	CanExtrapolate          bool
	Output, Plot            string
	Force                   bool
}

// Play generates a learned skill's trajectory. If its object is missing, or an endpoint is far from the demonstrations,
// the result explains that and has no Table, and nothing is written.
func Play(ctx context.Context, options PlayOptions) (*answer.Replay, error) {
	p, err := readMovement(options.Model, options.Skill)
	if err = errors.Join(err, checkPlotPath(options.Plot, options.Output)); err != nil {
		return nil, err
	}
	write, err := options.newTableWriter(ctx)
	if err != nil {
		return nil, err
	}
	request, seconds, err := options.buildRequest(p)
	if err != nil {
		return nil, err
	}
	var substitutes []string
	if options.Scene != nil {
		if substitutes, err = options.Scene.applyScene(ctx, p, cmp.Or(options.Frame, p.Frame.Object), &request); err != nil {
			return nil, err
		}
	}
	hasGoal := request.Goal != nil && !floats.HasNaN(p.GetPosition(request.Goal))
	if p.Frame.Object != "" && request.FramePose == nil && (!hasGoal || options.Frame != "") {
		return describeMissingObject(p, cmp.Or(options.Frame, p.Frame.Object), options.Scene != nil, substitutes), nil
	}
	replay := p.Play(request)
	if !numeric.IsFinite(floats.Sum(slices.Concat(replay.Poses...))) {
		return nil, errors.New("the trajectory overflows; check the units of --start, --goal and --place")
	}
	isRefused := len(replay.Extrapolations) > 0 && !options.CanExtrapolate
	result := describeReplay(p, replay, seconds, isRefused)
	if isRefused {
		return result, nil
	}
	result.Times, result.Poses = floats.Span(make([]float64, request.PoseCount), 0, seconds), replay.Poses
	result.Table, result.Blocks = buildReplayTable(result), append(result.Blocks, drawBrailleReplay(p, replay))
	if err = write(result.Table); err == nil && options.Plot != "" {
		err = writePlot(ctx, options.Plot, plotReplay(p, replay, seconds))
	}
	return result, err
}

func readMovement(path, name string) (*skill.Primitive, error) {
	saved, err := movementsFile.Read(path)
	if err != nil {
		return nil, err
	} else if len(saved.Skills) == 0 {
		return nil, movementsFile.WrapContentError(path, errors.New("skills is empty, expected at least 1 entry"))
	}
	var names []string
	for _, p := range saved.Skills {
		if err := p.Validate(); err != nil {
			return nil, movementsFile.WrapContentError(path, err)
		}
		names = append(names, p.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool {
			return words.Normalize(other) == words.Normalize(name) || name == "" && len(names) == 1
		})
	}
	if i < 0 && name == "" {
		return nil, session.UsageError(fmt.Sprintf("%s has %s; pick one with --skill", path, words.FormatTruncatedList(names, 8)))
	} else if i < 0 {
		return nil, session.UsageError(fmt.Sprintf("%s has no skill %s; %s", path, name, words.FormatSuggestion(name, names)))
	}
	return saved.Skills[i], nil
}

func (options PlayOptions) newTableWriter(ctx context.Context) (write func(*runlog.Table) error, err error) {
	var inputs []load.Input
	if options.Output == "" {
		return func(*runlog.Table) error { return nil }, nil
	} else if options.Scene != nil {
		if inputs, err = options.Scene.session.ListInputs(); err != nil {
			return nil, err
		}
	}
	return session.NewLogWriter(ctx, options.Output, options.Force, inputs)
}

func (options PlayOptions) buildRequest(p *skill.Primitive) (r skill.Request, seconds float64, err error) {
	const minStepCount, maxValueCount = 20, 1e7
	if !(options.DurationSeconds >= 0 && options.RateHz >= 0) {
		return r, 0, session.UsageError(fmt.Sprintf("--duration and --rate must be above 0, and are %g and %g", options.DurationSeconds, options.RateHz))
	} else if p.Frame.Object == "" && (options.ObjectPose != "" || options.Frame != "") {
		return r, 0, session.UsageError(p.Name + " has no reference object; move it with --goal, or learn it again with --frame")
	} else if options.Frame != "" && options.Scene == nil {
		return r, 0, session.UsageError("--frame names an object in a scene; give a log that has it, or its pose with --place")
	}
	seconds = cmp.Or(options.DurationSeconds, p.DurationSeconds)
	stepCount := max(minStepCount, math.Round(seconds/p.PeriodSeconds))
	if options.RateHz > 0 {
		stepCount = max(1, math.Round(seconds*options.RateHz))
	}
	if stepCount*float64(len(p.Signals)) > maxValueCount {
		return r, 0, session.UsageError("the trajectory would have more than 10 million values; give a lower --rate, or a shorter --duration")
	}
	r.PoseCount, r.UseSpline = int(stepCount)+1, options.UseSpline
	r.Start, err = parsePose("--start", options.Start, p.Signals, p.AxisCount, p.HasRotation)
	if err == nil {
		r.Goal, err = parsePose("--goal", options.Goal, p.Signals, p.AxisCount, p.HasRotation)
	}
	if names := []string{"x", "y", "z"}[:p.AxisCount]; err == nil {
		if p.Frame.Rotates {
			names = append(names, "qw", "qx", "qy", "qz")
		}
		r.FramePose, err = parsePose("--place", options.ObjectPose, names, p.AxisCount, p.Frame.Rotates)
		if err == nil && floats.HasNaN(r.FramePose) {
			err = session.UsageError("--place needs all of " + strings.Join(names, ","))
		}
	}
	return r, seconds, err
}

// parsePose returns NaN for each signal that text omits, and nil if text is empty.
func parsePose(flag, text string, signals []string, axisCount int, hasRotation bool) ([]float64, error) {
	if text == "" {
		return nil, nil
	}
	newError := func(problem string) error {
		return session.UsageError(fmt.Sprintf("%s %s; write numbers for %s between commas, or pairs such as %s=0.5", flag, problem, words.FormatTruncatedList(signals, 8), signals[0]))
	}
	pose, items := slices.Repeat([]float64{math.NaN()}, len(signals)), strings.Split(strings.Trim(text, "()[] "), ",")
	if n := len(items); !strings.Contains(text, "=") && n != axisCount && n != len(signals) && !(hasRotation && n == axisCount+4) {
		return nil, newError("has " + words.FormatCount(n, "number"))
	}
	for i, item := range items {
		if name, value, isPair := strings.Cut(item, "="); isPair {
			i, item = slices.IndexFunc(signals, func(s string) bool { return strings.EqualFold(s, strings.TrimSpace(name)) }), value
			if i < 0 {
				return nil, newError("names " + name + ", which is not one of its signals")
			}
		}
		v, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil || !numeric.IsFinite(v) || i >= len(pose) {
			return nil, newError(fmt.Sprintf("has the invalid item %q", item))
		}
		pose[i] = v
	}
	if hasRotation && floats.Count(math.IsNaN, pose[axisCount:axisCount+4]) < 4 && !(math.Abs(floats.Norm(pose[axisCount:axisCount+4], 2)-1) < 0.1) {
		return nil, newError("needs all 4 components of a unit quaternion")
	}
	return pose, nil
}

// applyScene fills the unset poses of r from the logs' last step, and returns the objects that could be the reference frame.
func (h *Handler) applyScene(ctx context.Context, p *skill.Primitive, object string, r *skill.Request) (objects []string, err error) {
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	// readLastValues returns each signal's last known value in the last run.
	readLastValues := func(body motion.Body) []float64 {
		if m, _ := session.ReadMotion(log, body); m.Len() > 0 { // an absent signal is NaN
			f := m.ReadFrames(m.Source.FindRunByRow(m.Len() - 1))
			return f.Row(f.Len() - 1)
		}
		return slices.Repeat([]float64{math.NaN()}, len(body.Signals))
	}
	start := readLastValues(motion.Body{Signals: p.Signals})
	for i, given := range r.Start {
		if !math.IsNaN(given) {
			start[i] = given
		}
	}
	r.Start = start
	if floats.HasNaN(p.GetPosition(start)) {
		h.session.Warn("the scene does not tell where " + cmp.Or(p.Effector, "the robot") + " is, so it starts as in the demonstrations")
	}
	body := h.findPositionedObjects(runlog.NewSteps(log, log.FindLargestStream()))
	values := readLastValues(body)
	for i, o := range body.Objects {
		signals := slices.Concat(o.Position[:min(p.AxisCount, len(o.Position))], o.Rotation)
		pose := phrase.Map(signals, func(signal int) float64 { return values[signal] })
		if len(o.Position) < p.AxisCount || p.Frame.Rotates && o.Rotation == nil || floats.HasNaN(pose) || i == body.FindObject(p.Effector) {
			continue
		}
		objects = append(objects, o.Name)
		if i == body.FindObject(object) && r.FramePose == nil && object != "" {
			r.FramePose = pose
		}
	}
	return objects, nil
}

func buildReplayTable(result *answer.Replay) *runlog.Table {
	const digits = 9
	newColumn := func(name string) *runlog.Column {
		return runlog.Column{Name: name, Field: name}.WithValues(make([]float64, len(result.Times)))
	}
	t := &runlog.Table{RowCount: len(result.Times), Columns: phrase.Map(append([]string{runlog.TimeColumnName}, result.Signals...), newColumn)}
	for row, pose := range result.Poses {
		t.Columns[0].Set(row, words.RoundDigits(result.Times[row], digits))
		for i, v := range pose {
			t.Columns[1+i].Set(row, words.RoundDigits(v, digits))
		}
	}
	label := newColumn("action")
	label.Kind, label.Labels = runlog.Category, []string{result.Skill}
	t.Columns = append(t.Columns, label)
	return t
}
