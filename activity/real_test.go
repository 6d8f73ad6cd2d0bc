package activity

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// A dataset holds public recordings, each with its subject and its side of the standard split.
type dataset struct {
	body             motion.Body
	recordings       []Recording
	subjects, splits []string
}

func loadDataset(t testing.TB, name string) dataset {
	directory := os.Getenv("DEBRIEF_DATA")
	if directory == "" {
		t.Skip("DEBRIEF_DATA is not set")
	}
	log, err := load.Read(t.Context(), []string{filepath.Join(directory, "motion", name+".csv")}, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	steps := runlog.NewSteps(log, log.Streams[0])
	steps.Action = steps.GetColumn("label")
	d := dataset{body: motion.InferBody(steps, nil, func(runlog.Signal) bool { return true })}
	reader, _ := d.body.NewReader(steps)
	for run := range log.Runs {
		from, to := steps.Source.GetRowRange(run)
		r := Recording{Frames: reader.ReadFrames(from, to), Group: run}
		for _, s := range steps.FindActionSpans(run) {
			r.Segments = append(r.Segments, motion.Segment{Label: s.Label, From: s.From - from, To: s.To - from})
		}
		getText := func(name string) string {
			if c := steps.GetColumn(name); c != nil {
				return c.Format(c.At(from))
			}
			return log.Runs[run].ID
		}
		d.recordings, d.subjects, d.splits = append(d.recordings, r), append(d.subjects, getText("subject")), append(d.splits, getText("split"))
	}
	return d
}

// split uses the dataset's standard split if it has one, and otherwise tests on the last four subjects.
func (d dataset) split() (train, test []Recording) {
	for i, r := range d.recordings {
		if d.splits[i] == "test" || d.splits[i] != "train" && i >= len(d.recordings)*6/10 {
			test = append(test, r)
		} else {
			train = append(train, r)
		}
	}
	return train, test
}

// Each round excludes a quarter of the activities from training.
func TestRealDataNovelActivities(t *testing.T) {
	for _, name := range []string{"utkinect", "msr_action3d", "racketsports"} {
		d := loadDataset(t, name)
		classes, _, _ := collectClips(d.recordings)
		var clipCounts, novelCounts [2]int
		for k := range 4 {
			isUnknown := func(s motion.Segment) bool {
				return slices.IndexFunc(classes, func(c Class) bool { return c.Label == s.Label })%4 == k
			}
			train, test := d.split()
			for i, r := range train {
				train[i].Segments = slices.DeleteFunc(slices.Clone(r.Segments), isUnknown)
			}
			m, _, err := fitModel(t.Context(), d.body, train, Options{Seed: 1}, false)
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range test {
				for _, s := range r.Segments {
					clipCounts[boolToInt(isUnknown(s))]++
					novelCounts[boolToInt(isUnknown(s))] += boolToInt(m.Classify(r.Slice(s.From, s.To), false).IsNovel)
				}
			}
		}
		t.Logf("%s: %d of %d known clips and %d of %d unknown clips are marked as novel", name, novelCounts[0], clipCounts[0], novelCounts[1], clipCounts[1])
		if novelCounts[1]*clipCounts[0] < 3*novelCounts[0]*clipCounts[1] {
			t.Error("expected unknown clips to be marked as novel at least 3 times as often as known ones")
		}
	}
}

// UTKinect's activities always occur in one order, which inflates the score of a model with a transition prior.
func TestRealDataSegmentWithoutTransitionPrior(t *testing.T) {
	d := loadDataset(t, "utkinect")
	var totals, matched [2]int
	for subject := 0; subject < len(d.recordings); subject += 2 {
		train := slices.Delete(slices.Clone(d.recordings), subject, subject+2)
		m := mustTrain(t, d.body, train)
		for variant := range 2 {
			for _, r := range d.recordings[subject : subject+2] {
				segments := m.Segment(r.Frames)
				totals[variant], matched[variant] = totals[variant]+len(segments)+len(r.Segments), matched[variant]+2*countMatches(r.Segments, segments)
			}
			for _, counts := range m.params.Segmentation.TransitionCounts {
				clear(counts)
			}
			m = newModel(m.params)
		}
	}
	t.Logf("F1 %.1f with the transition prior, and %.1f without", 100*float64(matched[0])/float64(totals[0]), 100*float64(matched[1])/float64(totals[1]))
	if 100*matched[1] < 75*totals[1] {
		t.Error("expected an F1 of at least 75 without the transition prior")
	}
}
