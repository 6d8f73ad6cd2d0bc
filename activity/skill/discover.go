package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/activity/internal/check"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

const MaxSkills = 40

// Options configure discovery. The zero value infers everything from the data.
type Options struct {
	// UseAllSignals disables the exclusion of signals that are unrelated to the others.
	UseAllSignals bool
	// PeriodSeconds is the interval over which frames are averaged.
	PeriodSeconds float64
	MaxSkills     int
	Seed          uint64
}

// A Library is a set of skills that can segment runs.
type Library struct {
	Signals    []Signal        `json:"signals"` // the columns of a frame
	Projection Projection      `json:"view"`
	Costs      TransitionCosts `json:"habits"`
	// Names is parallel to Skills. Skills with the same name get one label.
	Names  []string   `json:"names"`
	Skills []Dynamics `json:"skills"`
}

// Discover finds the skills that recur in runs, whose frames hold signals, with NaN for missing values. The library's Signals are the
// subset that it uses, and frames passed to it must hold exactly those.
func Discover(ctx context.Context, signals []Signal, runs []motion.Frames, o Options) (lib *Library, excluded []string, err error) {
	// The autoregression is never exact, so without the cap maxEffectiveSteps the number of skills would grow with the log's length.
	const minSteps, maxSteps, maxEffectiveSteps = 10, 16000, 6000
	runs = slices.DeleteFunc(slices.Clone(runs), func(f motion.Frames) bool { return f.Len() < 2 })
	periodSeconds := o.PeriodSeconds
	if periodSeconds == 0 {
		periodSeconds = selectPeriodSeconds(runs, signals)
	}
	for i, f := range runs {
		runs[i] = downsample(f, signals, periodSeconds)
	}
	runs = subsampleRuns(runs, maxSteps)
	stepCount := countSteps(runs)
	if stepCount < minSteps {
		return nil, nil, fmt.Errorf("skill discovery requires more than %d steps in runs of two or more, and the logs are shorter; give longer logs", minSteps)
	}
	var varying []int
	for i := range signals {
		if _, changes := sampleSteps(runs, i, stepCount); slices.ContainsFunc(changes, func(c float64) bool { return numeric.IsFinite(c) && c != 0 }) {
			varying = append(varying, i)
		}
	}
	if varying == nil {
		return nil, nil, errors.New("no signal changes within a run, so skills cannot be distinguished; check the logs with `debrief info --signals`")
	}
	fitLibrary := func(selected []int) (*Library, *labeling, error) {
		lib := &Library{Signals: signals, Projection: newProjection(runs, signals, selected, periodSeconds)}
		s := &search{emissionModel: lib.Projection.newEmissionModel(signals), stepCount: stepCount, maxSkills: min(MaxSkills, cmp.Or(o.MaxSkills, MaxSkills))}
		s.stepWeight = min(1, maxEffectiveSteps/float64(stepCount))
		for _, f := range runs {
			s.runs = append(s.runs, lib.Projection.newSequence(f, s.emissionModel))
		}
		best, err := s.run(ctx, o.Seed)
		if err == nil {
			lib.copySkills(s, best)
		}
		return lib, best, err
	}
	selected := varying
	if !o.UseAllSignals {
		selected = selectCorrelatedSignals(runs, signals, varying)
	}
	lib, best, err := fitLibrary(selected)
	if err != nil {
		return nil, nil, err
	}
	extended := slices.DeleteFunc(slices.Clone(varying), func(i int) bool { return !slices.Contains(selected, i) && !dependsOnSkill(runs, signals, i, best) })
	if len(extended) > len(selected) {
		lib, _, err = fitLibrary(extended)
		if err != nil {
			return nil, nil, err
		}
	}
	for _, i := range varying {
		if !slices.Contains(extended, i) {
			excluded = append(excluded, signals[i].Name)
		}
	}
	lib.removeUnusedSignals()
	return lib, excluded, nil
}

// selectPeriodSeconds returns 0.1, as in Niekum et al., or more if no signal changes appreciably in that time.
func selectPeriodSeconds(runs []motion.Frames, signals []Signal) float64 {
	const minSeconds, minFrames, maxSampleSteps = 0.1, 30, 4096
	const minRelativeChange = 0.1 // per step, in standard deviations, for at least one signal
	var periods, lengths []float64
	for _, f := range runs {
		periods, lengths = append(periods, estimatePeriodSeconds(f)), append(lengths, float64(f.Len()))
	}
	inputPeriod, maxRelativeChange := numeric.ComputeMedian(periods), 0.0
	for i := range signals {
		values, changes := sampleSteps(runs, i, maxSampleSteps)
		_, stdDev := computeMeanStdDev(values)
		if _, changeStdDev := computeMeanStdDev(changes); stdDev > 0 {
			maxRelativeChange = max(maxRelativeChange, changeStdDev/stdDev)
		}
	}
	if !(inputPeriod > 0 && maxRelativeChange > 0) {
		return 0
	}
	stride := max(minSeconds/inputPeriod, minRelativeChange/maxRelativeChange)
	return inputPeriod * max(1, math.Round(min(stride, numeric.ComputeMedian(lengths)/minFrames)))
}

// subsampleRuns selects evenly spaced runs, or chunks of long ones, with about maxSteps steps in total.
func subsampleRuns(runs []motion.Frames, maxSteps int) (selected []motion.Frames) {
	const chunkSteps = 500
	stepCount := countSteps(runs)
	if stepCount <= maxSteps {
		return runs
	}
	for _, f := range runs {
		for from := 0; from+1 < f.Len(); from += chunkSteps {
			selected = append(selected, f.Slice(from, min(from+chunkSteps+1, f.Len())))
		}
	}
	return numeric.Subsample(selected, max(1, len(selected)*maxSteps/stepCount))
}

// copySkills numbers the skills of l in order of first occurrence.
func (lib *Library) copySkills(s *search, l *labeling) {
	var order []int
	for _, span := range slices.Concat(l.paths...) {
		if !slices.Contains(order, span.skill) {
			order = append(order, span.skill)
			lib.Names = append(lib.Names, fmt.Sprintf("skill_%d", len(order)))
			lib.Skills = append(lib.Skills, s.fit(l.skills[span.skill].sufficientStatistics))
			lib.Costs.Use = append(lib.Costs.Use, l.costs.Use[span.skill])
		}
	}
	lib.Costs.Change = l.costs.Change
}

func (lib *Library) removeUnusedSignals() {
	var used []Signal
	for _, indexes := range [][]int{lib.Projection.Continuous, lib.Projection.Discrete} {
		for i, signal := range indexes {
			indexes[i], used = len(used), append(used, lib.Signals[signal])
		}
	}
	lib.Signals = used
}

// Segment labels a run's frames. A frame belongs to the skill that leads from it to the next frame, as an action belongs to its step.
// A run of one frame has no segments.
func (lib *Library) Segment(f motion.Frames) (segments []motion.Segment) {
	if f.Len() < 2 {
		return nil
	}
	e, downsampled := lib.Projection.newEmissionModel(lib.Signals), downsample(f, lib.Signals, lib.Projection.PeriodSeconds)
	observations := lib.Projection.newSequence(downsampled, e)
	likelihoods := parallel.Map(lib.Skills, func(d Dynamics) []float64 { return e.computeLogLikelihoods(d, observations) })
	for _, s := range lib.Costs.decode(likelihoods) {
		to := int(downsampled.Times[s.to])
		if last := len(segments) - 1; last >= 0 && segments[last].Label == lib.Names[s.skill] {
			segments[last].To = to
		} else {
			segments = append(segments, motion.Segment{Label: lib.Names[s.skill], From: int(downsampled.Times[s.from]), To: to})
		}
	}
	segments[len(segments)-1].To = f.Len()
	return segments
}

func (lib *Library) ListLabels() (labels []string) {
	for _, name := range lib.Names {
		if !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
	}
	return labels
}

func (lib *Library) Validate() error {
	p := lib.Projection
	err := cmp.Or(check.Positive("the length of signals", len(lib.Signals)), check.Positive("the length of skills", len(lib.Skills)),
		check.Range("an index in view.numbers or switches", 0, len(lib.Signals)-1, slices.Concat(p.Continuous, p.Discrete)...),
		check.Length("view.centre", len(p.Continuous), p.Center), check.Length("a row of view.axes", len(p.Continuous), p.Axes...),
		check.Range("view.held", 0, len(p.Axes), p.LevelAxisCount), check.Range("habits.change", 0, math.Inf(1), lib.Costs.Change),
		check.Length("names", len(lib.Skills), lib.Names), check.Length("habits.use", len(lib.Skills), lib.Costs.Use),
		check.That(!slices.Contains(lib.Names, ""), "names contains an empty string, expected a name for each skill"))
	if err != nil {
		return err
	}
	e := p.newEmissionModel(lib.Signals)
	for _, d := range lib.Skills {
		err = cmp.Or(err, check.Length("a skill's whitening", e.dims*e.countColumns(), d.Whitening), check.Length("a skill's outcomes", e.outcomeCount, d.Outcomes))
	}
	return err
}
