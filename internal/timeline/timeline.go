// Package timeline computes what screens and reports show of a run at a cursor.
package timeline

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/handler/forecast"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
)

// Timelines computes what screens and reports draw of each run. It needs no action, outcomes or assumptions.
// It is safe for concurrent use, and caches what all runs share, so load it once.
type Timelines struct {
	// Runs are in the order of the logs. The methods take an index into it.
	Runs []answer.RunSummary

	session         *session.Session
	rules           *rules.Handler
	forecast        *forecast.Handler
	tasks           *tasks.Handler
	dataset         *session.Dataset
	formatter       phrase.Formatter
	alignmentScores map[string][]float64 // by assumption, at every step
	forecaster      session.Lazy[forecaster]
}

// Load reads the logs and evaluates each run.
func Load(ctx context.Context, s *session.Session, rulesHandler *rules.Handler, tasksHandler *tasks.Handler, forecastHandler *forecast.Handler) (*Timelines, error) {
	dataset, err := s.LoadDataset(ctx)
	if err != nil {
		return nil, err
	}
	t := &Timelines{session: s, rules: rulesHandler, tasks: tasksHandler, forecast: forecastHandler, dataset: dataset, alignmentScores: map[string][]float64{}}
	t.formatter = phrase.NewFormatter(s).WithSteps(dataset.Spec, dataset.Scope.Steps)
	for run, o := range dataset.Outcomes {
		from, to := dataset.Scope.Steps.Source.GetRowRange(run)
		t.Runs = append(t.Runs, answer.RunSummary{Run: o.Run, Result: string(o.Result), Seconds: o.Seconds, HasFailed: o.Result.IsFailure(), StepCount: to - from})
	}
	for _, c := range dataset.Checkers {
		if c.IsProgress {
			continue
		} else if t.alignmentScores[c.Name], err = c.Evaluate(dataset.Scope); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// FindRun returns the index of the run that id names, as --run does.
func (t *Timelines) FindRun(id string) (int, error) {
	return session.FindRun(t.dataset.Scope.Steps.Log, id)
}

// BuildTimeline returns a run's actions, assumption violations and events.
func (t *Timelines) BuildTimeline(run int) *answer.Timeline {
	steps := t.dataset.Scope.Steps
	r := &steps.Log.Runs[run]
	from, to := steps.Source.GetRowRange(run)
	result := &answer.Timeline{RunSummary: t.Runs[run], TimeRange: t.GetTimeRange(run),
		Unit: getTimeUnit(r.Clock), Times: toDisplayTimes(r, steps.Source.Times[from:to])}
	if r.Clock.Kind == runlog.Epoch {
		result.StartDate = time.Unix(0, r.Start).In(cmp.Or(t.session.Options.Zone, time.UTC))
	}
	toRange := func(first, end int) answer.TimeRange {
		if end == len(result.Times) && steps.Source.ComputeStaleTimeout(run) > time.Duration(r.End-steps.Source.Times[to-1]) {
			return answer.TimeRange{From: result.Times[first], To: result.To} // the last step is not stale at the run's end
		}
		return answer.TimeRange{From: result.Times[first], To: result.Times[min(end, len(result.Times)-1)]}
	}
	if steps.Action != nil {
		result.Actions = steps.Action.Labels
		for _, span := range steps.FindActionSpans(run) {
			result.ActionSpans = append(result.ActionSpans, answer.ActionSpan{TimeRange: toRange(span.From-from, span.To-from), ActionIndex: int(steps.Action.At(span.From))})
		}
	}
	for _, a := range t.session.Project.Assumptions {
		violations, values := answer.ViolationSpans{Name: a.Name, Text: t.formatter.FormatViolation(a.Name)}, t.alignmentScores[a.Name][from:to]
		for step := 0; step < len(values); step++ {
			if first := step; aat.IsViolated(values[step]) {
				for step < len(values) && aat.IsViolated(values[step]) {
					step++
				}
				violations.Spans = append(violations.Spans, toRange(first, step))
			}
		}
		result.Assumptions = append(result.Assumptions, violations)
	}
	for _, e := range r.Events {
		e.Level = phrase.Choose(e.Kind == runlog.Command, "command", e.Level)
		result.Events = append(result.Events, answer.Event{Run: r.ID, At: r.ToDisplayTime(e.Time), Level: e.Level, Source: e.Source, Text: e.Text})
	}
	return result
}

func getTimeUnit(c runlog.Clock) string {
	if c.Kind == runlog.RowNumber {
		return "step"
	} else if c.Kind == runlog.RawTime && c.Unit != 0 && c.Unit < time.Second {
		return c.Unit.String()[1:]
	}
	return "s"
}

func toDisplayTimes(r *runlog.Run, times []int64) []float64 {
	out := make([]float64, len(times))
	for i, t := range times {
		out[i] = r.ToDisplayTime(t)
	}
	return out
}

// ReadSeries returns a signal over a run at its recorded rate, or a concept or expression at the run's steps.
func (t *Timelines) ReadSeries(run int, source string) (*answer.Series, error) {
	steps := t.dataset.Scope.Steps
	r := &steps.Log.Runs[run]
	signal, isRecorded := steps.LookupSignal(source)
	if !isRecorded {
		e, err := expr.Parse(source)
		if err != nil {
			return nil, err
		}
		signal.Stream = steps.Source
		if signal.Column, err = t.dataset.Scope.EvaluateColumn(e); err != nil {
			return nil, err
		}
	}
	from, to := signal.Stream.GetRowRange(run)
	times, values := signal.Stream.Times[from:to], signal.ReadRange(from, to)
	if isRecorded && signal.MinValid != nil {
		values = runlog.NewSteps(steps.Log, signal.Stream).GetColumn(source).ReadRange(from, to)
	}
	s := &answer.Series{Name: source, Unit: signal.Unit, FormatValue: signal.Format}
	if signal.Stream.IsTable {
		s.Times, s.Values = toDisplayTimes(r, times), values
		return s, nil
	}
	staleAfter := int64(signal.Stream.ComputeStaleTimeout(run))
	for i, at := range times {
		s.Times, s.Values = append(s.Times, r.ToDisplayTime(at)), append(s.Values, values[i])
		next := r.End
		if i+1 < len(times) {
			next = times[i+1]
		}
		if next-at > staleAfter {
			s.Times, s.Values = append(s.Times, r.ToDisplayTime(at+staleAfter)), append(s.Values, runlog.Missing())
		}
	}
	return s, nil
}

// A forecaster has a nil Model if the logs cannot predict success.
type forecaster struct {
	*aat.Model
	observed *aat.Observations
}

// Forecast returns the probability of success at up to maxPointCount steps of a run. It uses the saved model or, as a diagnosis does,
// the other runs. It is nil if those are too few, or do not include both a success and a failure.
func (t *Timelines) Forecast(ctx context.Context, run, maxPointCount int) (*answer.Series, error) {
	f, err := t.forecaster.Load(ctx, t.buildForecaster)
	if err != nil || f.Model == nil {
		return nil, err
	}
	tracker, steps := f.NewTracker(), t.dataset.Scope.Steps
	if trainingIndex := slices.Index(f.Runs, t.dataset.Outcomes[run]); trainingIndex >= 0 && t.forecast.GetSavedModel() == nil {
		tracker = f.NewHeldOutTracker(trainingIndex)
	}
	s := &answer.Series{Name: "chance of success", FormatValue: formatProbability}
	from, to := steps.Source.GetRowRange(run)
	next := from
	for _, offset := range numeric.SubsampleIndexes(to-from, maxPointCount) {
		for ; next <= from+offset && ctx.Err() == nil; next++ {
			tracker.Advance(f.observed, next)
		}
		s.Times = append(s.Times, steps.Log.Runs[run].ToDisplayTime(steps.Source.Times[from+offset]))
		s.Values = append(s.Values, tracker.Forecast().Success)
	}
	return s, ctx.Err()
}

// canForecast reports whether there is a saved model, or both a success and a failure to train one on.
func (t *Timelines) canForecast() bool {
	return t.forecast.GetSavedModel() != nil || slices.ContainsFunc(t.Runs, func(r answer.RunSummary) bool { return r.HasFailed }) &&
		slices.ContainsFunc(t.Runs, func(r answer.RunSummary) bool { return r.Result == string(aat.Succeeded) })
}

func (t *Timelines) buildForecaster(ctx context.Context) (f forecaster, err error) {
	f.Model = t.forecast.GetSavedModel()
	if f.Model == nil && t.canForecast() {
		f.Model, err = aat.Train(ctx, t.dataset.Dataset, aat.Options{Seed: t.session.Seed})
	}
	if _, lacksRuns := errors.AsType[*aat.InsufficientRunsError](err); err != nil && !lacksRuns {
		return f, err
	} else if lacksRuns || f.Model == nil || !f.HasOutcomes() {
		return forecaster{}, nil
	}
	f.observed, err = f.Observe(t.dataset.Scope)
	return f, t.session.LocateError(project.Expression{}, err)
}

// GetTimeRange returns the range from a run's first record to its last.
func (t *Timelines) GetTimeRange(run int) answer.TimeRange {
	r := &t.dataset.Scope.Steps.Log.Runs[run]
	return answer.TimeRange{From: r.ToDisplayTime(r.Start), To: r.ToDisplayTime(r.End)}
}

// formatProbability returns "" for NaN.
func formatProbability(p float64) string {
	if math.IsNaN(p) {
		return ""
	}
	return phrase.FormatProbability(p)
}

// A Cursor is an index into [Timelines.Runs] and a display time in that run.
type Cursor struct {
	Run int
	At  float64
}

// ParseCursor parses the arguments of --run and --at. If at is empty, the cursor is at the run's first step.
func (t *Timelines) ParseCursor(run, at string) (Cursor, error) {
	step, _, err := session.SelectSteps(t.dataset.Scope.Steps, run, at, t.session.Options.Zone)
	if err != nil {
		return Cursor{}, err
	}
	c := t.getStepCursor(step)
	if r := &t.dataset.Scope.Steps.Log.Runs[c.Run]; at != "" {
		exact, _ := session.ParseTime(r, at, t.session.Options.Zone)
		c.At = max(c.At, r.ToDisplayTime(exact))
	}
	return c, nil
}

func (t *Timelines) getStepCursor(step int) Cursor {
	steps := t.dataset.Scope.Steps
	run := steps.Source.FindRunByRow(step)
	return Cursor{run, steps.Log.Runs[run].ToDisplayTime(steps.Source.Times[step])}
}

// findStep returns the latest step at or before c, or -1.
func (t *Timelines) findStep(c Cursor) int {
	steps := t.dataset.Scope.Steps
	return steps.FindStepAt(c.Run, steps.Log.Runs[c.Run].FromDisplayTime(c.At))
}

// FormatCursor returns the step at c as --run and --at take it.
func (t *Timelines) FormatCursor(c Cursor) (run, at string) {
	if first, end := t.dataset.Scope.Steps.Source.GetRowRange(c.Run); first < end {
		c = t.getStepCursor(max(first, t.findStep(c)))
	}
	return t.Runs[c.Run].Run, runlog.FormatNumber(c.At)
}

// ShowTask draws the progress of the task at c.
func (t *Timelines) ShowTask(ctx context.Context, c Cursor) (answer.Blocks, error) {
	run, at := t.FormatCursor(c)
	return t.tasks.ShowProgress(ctx, tasks.Position{Run: run, At: at}, t.dataset.Outcomes[c.Run].IsFinal())
}

// Compare orders cursors by run, and then by time.
func (c Cursor) Compare(other Cursor) int {
	return cmp.Or(cmp.Compare(c.Run, other.Run), cmp.Compare(c.At, other.At))
}
