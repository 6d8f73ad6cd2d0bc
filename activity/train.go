package activity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	MaxSignals = 1024
	MaxClasses = 200
)

// Training time is cubic in the number of examples, so the clips are subsampled to these counts.
const (
	maxSelectionClips = 400
	maxTrainingClips  = 1600
	maxPrefixClips    = 400
)

// A Recording is a run's frames with their labeled segments. All other frames are background.
type Recording struct {
	motion.Frames
	Segments []motion.Segment
	// Group is shared by correlated recordings, such as those of one person. Cross-validation keeps a group in one fold.
	Group int
}

// Options configure training. The zero value selects the defaults.
type Options struct {
	// WindowWidth is a fraction of the clip (default 1/3), and WindowStride a fraction of that width (default 1/2).
	WindowWidth, WindowStride float64
	Seed                      uint64
	// Progress, if not nil, is called from any goroutine.
	Progress func(done, total int)

	// requiredLabels are trained even from one example, since a fold may contain no more.
	requiredLabels []string
}

// Train fits a model to the labeled segments of recordings.
func Train(ctx context.Context, body motion.Body, recordings []Recording, opts Options) (*Model, error) {
	m, clips, err := fitModel(ctx, body, recordings, opts, true)
	if err != nil {
		return nil, err
	}
	m.params.Templates = m.params.Layout.fitTemplates(subsampleBalanced(clips, len(m.params.Classes), maxTrainingClips), len(m.params.Classes))
	return m, ctx.Err()
}

// collectClips returns the classes that have at least two examples or are in requiredLabels, their clips, and the other labels.
func collectClips(recordings []Recording, requiredLabels ...string) (classes []Class, clips []clip, singletonLabels []string) {
	counts := map[string]int{}
	for _, r := range recordings {
		for _, s := range r.Segments {
			counts[s.Label]++
		}
	}
	classIndexes := map[string]int{}
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		if counts[label] > 1 || slices.Contains(requiredLabels, label) {
			classIndexes[label], classes = len(classes), append(classes, Class{Label: label, ExampleCount: counts[label]})
		} else {
			singletonLabels = append(singletonLabels, label)
		}
	}
	seconds := make([][]float64, len(classes))
	for _, r := range recordings {
		for _, s := range r.Segments {
			if class, ok := classIndexes[s.Label]; ok {
				clips = append(clips, clip{r.Slice(s.From, s.To), class, r.Group})
				seconds[class] = append(seconds[class], clips[len(clips)-1].DurationSeconds())
			}
		}
	}
	for class, durations := range seconds {
		sorted := numeric.SortFinite(durations)
		classes[class].MinSeconds, classes[class].MedianSeconds, classes[class].MaxSeconds = sorted[0], numeric.ComputeQuantile(sorted, 0.5), sorted[len(sorted)-1]
	}
	return classes, clips, singletonLabels
}

func checkSize(body motion.Body, classes []Class, singletonLabels []string) error {
	switch {
	case len(body.Signals) > MaxSignals:
		return fmt.Errorf("there are %s, and the limit is %s; pick those that matter with --signals", words.FormatCount(len(body.Signals), "signal"), words.FormatInt(MaxSignals))
	case len(classes) > MaxClasses:
		return fmt.Errorf("there are %s labels, and the limit is %d; check that the column holds activities, or name another with --action-column", words.FormatInt(len(classes)), MaxClasses)
	case len(classes) < 2 && len(singletonLabels) > 0:
		return fmt.Errorf("two activities with two examples each are needed, and there is only one example of %s; record more", words.FormatTruncatedList(singletonLabels, 5))
	case len(classes) < 2:
		return errors.New("two activities with two examples each are needed; label more of them")
	}
	return nil
}

func fitModel(ctx context.Context, body motion.Body, recordings []Recording, opts Options, withSegmentation bool) (*Model, []clip, error) {
	classes, allClips, singletonLabels := collectClips(recordings, opts.requiredLabels...)
	if err := checkSize(body, classes, singletonLabels); err != nil {
		return nil, nil, err
	}
	clips := subsampleBalanced(allClips, len(classes), maxTrainingClips)
	l, penalty, err := selectHyperparameters(body, subsampleBalanced(clips, len(classes), maxSelectionClips), len(classes))
	if err != nil {
		return nil, nil, err
	}
	m := newModel(parameters{Classes: classes, SingletonLabels: singletonLabels, Layout: l})
	// The segmentation model's training is mostly serial, so the classifiers use the other cores meanwhile.
	parallel.For(1+boolToInt(withSegmentation), func(job int) {
		if job == 0 {
			err = m.params.fitClassifiers(ctx, clips, penalty, opts)
		} else {
			m.params.Segmentation = m.params.fitSegmentation(ctx, recordings, allClips, opts.Seed)
		}
	})
	return m, allClips, err
}

func (m *parameters) fitClassifiers(ctx context.Context, clips []clip, penalty float64, opts Options) (err error) {
	l, classes := m.Layout, m.Classes
	cells := l.makeCells(makeWindows(cmp.Or(opts.WindowWidth, 1.0/3), cmp.Or(opts.WindowStride, 0.5)))
	crops := trimmedCrops
	if len(clips)*len(crops) > maxTrainingClips {
		crops = fullCrops
	}
	var done atomic.Int64
	newProgressCallback := func(work int) func() {
		return func() {
			if completed := done.Add(int64(work)); opts.Progress != nil {
				opts.Progress(int(completed), len(crops)*len(cells)+len(prefixCrops)*min(len(cells), maxSelectedCells))
			}
		}
	}
	m.FullClip, err = l.fitEnsemble(ctx, l.buildExamples(clips, len(classes), crops), cells, penalty, opts.Seed, newProgressCallback(len(crops)))
	if err != nil {
		return err
	}
	prefixExamples := l.buildExamples(subsampleBalanced(clips, len(classes), maxPrefixClips), len(classes), prefixCrops)
	selectedCells := make([]cell, len(m.FullClip.Cells))
	for i, c := range m.FullClip.Cells {
		selectedCells[i] = cell{Part: c.Part, Window: c.Window, Weight: c.Weight, Center: make(packedFloats, len(c.Center))}
	}
	m.Prefix, err = l.fitEnsemble(ctx, prefixExamples, selectedCells, penalty, opts.Seed, newProgressCallback(len(prefixCrops)))
	return err
}

// selectHyperparameters cross-validates the linear classifier to select the ridge penalty and whether to use worldView.
func selectHyperparameters(body motion.Body, clips []clip, classCount int) (best *layout, penalty float64, err error) {
	const defaultPenalty = 0.2
	const requiredLossRatio = 0.85 // for a non-default setting to replace the default, since the held-out loss is noisy
	sample := motion.Frames{Width: len(body.Signals)}
	for _, c := range clips {
		for _, frame := range numeric.SubsampleIndexes(c.Len(), 8) {
			sample.Times, sample.Values = append(sample.Times, 0), append(sample.Values, c.Row(frame)...)
		}
	}
	full := newLayout(body, sample)
	full.estimateNoiseTravel(parallel.Map(clips, func(c clip) motion.Frames { return c.Frames }))
	layouts := []*layout{full}
	if len(full.Positioned) >= minSkeletonPositions {
		layouts = []*layout{full.removeView(worldView), full}
	} else if len(full.Positioned) >= minCenteredPositions {
		layouts = append(layouts, full.removeView(worldView))
	}
	var lossThreshold float64
	for _, l := range layouts {
		r := l.newRegression(l.buildExamples(clips, classCount, fullCrops))
		for _, factor := range []float64{1, 0.2, 5} {
			scores, err := r.crossValidate(defaultPenalty * factor)
			if err != nil {
				return nil, 0, err
			}
			if _, loss := scores.calibrate(); best == nil {
				best, penalty, lossThreshold = l, defaultPenalty, loss*requiredLossRatio-0.01
			} else if loss < lossThreshold {
				best, penalty, lossThreshold = l, defaultPenalty*factor, loss
			}
		}
	}
	return best, penalty, nil
}

func (l *layout) removeView(v view) *layout {
	reduced, newIndexes := *l, make([]int, len(l.Parts))
	reduced.Parts = nil
	for i, p := range l.Parts {
		newIndexes[i] = len(reduced.Parts)
		if p.View != v {
			reduced.Parts = append(reduced.Parts, p)
		}
	}
	for i, p := range reduced.Parts {
		reduced.Parts[i].VelocityPart = newIndexes[p.VelocityPart]
	}
	return &reduced
}
