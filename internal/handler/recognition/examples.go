package recognition

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A trainingSet is the labeled motion in the logs.
type trainingSet struct {
	*session.Motion
	project.ActivitySource
	recordings  []activity.Recording
	groupColumn string
}

var subjectColumns = []string{"subject", "subjectid", "participant", "participantid", "performer", "actor", "person", "user", "userid", "operator"}

// buildTrainingSet reads the labels that entry names, or those of the action if entry is empty.
func (h *Handler) buildTrainingSet(log *runlog.Log, entry project.ActivitySource, options TrainOptions) (*trainingSet, error) {
	labels, err := h.readLabels(log, entry.LabelColumn)
	if err != nil && entry.LabelColumn == "" && h.session.Project.Columns.Action == "" {
		labels = inferLabelsFromPaths(log)
		if labels != nil {
			h.session.Warn("the logs have no labels, so each file is one example of what its path says: " + words.FormatTruncatedList(labels.Action.Labels, 8))
		}
	}
	if labels == nil {
		return nil, err
	}
	set := &trainingSet{ActivitySource: entry}
	set.LabelColumn = labels.Action.Name
	if options.Signals != nil {
		set.SignalPatterns = options.Signals
	}
	// The labels worker.activity apply to the signals worker.*.
	if prefix, _, found := strings.CutLast(set.LabelColumn, "."); set.SignalPatterns == nil && found && prefix != "" {
		set.Motion, _ = h.session.FindMotion(log, []string{prefix}, set.LabelColumn, options.GroupColumn)
	}
	if set.Motion == nil {
		if set.Motion, err = h.session.FindMotion(log, set.SignalPatterns, set.LabelColumn, options.GroupColumn); err != nil {
			return nil, err
		}
	}
	groups, err := set.assignGroups(options.GroupColumn)
	if err != nil {
		return nil, err
	}
	// A run without any label was not annotated, so it is not an example of background.
	var runs []int
	for run := range log.Runs {
		if from, to := labels.Source.GetRowRange(run); slices.ContainsFunc(labels.Action.ReadRange(from, to), func(v float64) bool { return !runlog.IsMissing(v) }) {
			runs = append(runs, run)
		}
	}
	set.recordings = parallel.Map(runs, func(run int) activity.Recording {
		return activity.Recording{Frames: set.ReadFrames(run), Segments: set.ListLabeledSegments(labels, run), Group: groups[run]}
	})
	return set, h.dropEmptyExamples(set)
}

// dropEmptyExamples removes the examples with one frame or no values. It fails if those are the majority.
func (h *Handler) dropEmptyExamples(set *trainingSet) error {
	retainedCount, droppedCount := 0, 0
	for i, r := range set.recordings {
		retained := slices.DeleteFunc(r.Segments, func(s motion.Segment) bool { return s.To-s.From < 2 || motion.IsMostlyMissing(r.Row(s.From)) })
		set.recordings[i].Segments = retained
		retainedCount += len(retained)
		droppedCount += len(r.Segments) - len(retained)
	}
	if droppedCount > retainedCount {
		return fmt.Errorf("%s of the %s have one frame, or none with values; label ranges of frames, and give a table of labels the same runs and clock as the motion",
			words.FormatInt(droppedCount), words.FormatCount(retainedCount+droppedCount, "example"))
	} else if droppedCount > 0 {
		h.session.Warn("left out " + words.FormatCount(droppedCount, "example") + " with one frame, or none with values")
	}
	return nil
}

// readLabels returns steps whose action is column, or the log's action if column is empty.
func (h *Handler) readLabels(log *runlog.Log, column string) (*runlog.Steps, error) {
	spec, err := h.session.FindAction(log)
	if column != "" {
		spec, err = action.FindSpec(log, project.Settings{Columns: project.Columns{Action: column}})
	}
	if notFound, ok := errors.AsType[*action.NotFoundError](err); ok {
		hint := phrase.Choose(len(notFound.Candidates) > 0, " (perhaps "+words.FormatList(notFound.Candidates, "or")+")", "")
		return nil, errors.New("there are no labels to learn from; add a column named label, or a table with start, end and label, or name the column with --action-column" + hint)
	} else if err != nil {
		return nil, err
	}
	scope, err := spec.BuildScope(log, h.session.Project, false)
	if err != nil {
		return nil, err
	} else if spec.Cases == nil {
		scope.Steps.Action = new(*scope.Steps.Action)
		scope.Steps.Action.Name = spec.Signal
	}
	return scope.Steps, nil
}

// findRecordedLabels returns steps whose action is the recorded column of labels, or nil if log has none.
func (h *Handler) findRecordedLabels(log *runlog.Log, column string) *runlog.Steps {
	for _, name := range []string{column + session.LoggedSuffix, column} {
		if steps, err := h.readLabels(log, name); column != "" && err == nil && (name != column || !steps.Action.IsDerived || h.session.FindLabeler(name) == nil) {
			return steps
		}
	}
	return nil
}

// inferLabelsFromPaths labels each run with its file's directory or else its file's name without digits.
// It returns nil unless that gives at least two labels, each with at least two runs.
func inferLabelsFromPaths(log *runlog.Log) *runlog.Steps {
	getDirectory := func(path string) string { return filepath.Base(filepath.Dir(path)) }
	getStem := func(path string) string {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		return strings.Trim(stem, "0123456789_- ()")
	}
	for _, getLabel := range []func(string) string{getDirectory, getStem} {
		steps := runlog.NewSteps(log, log.FindLargestStream())
		column, counts := &runlog.Column{Kind: runlog.Category}, map[string]int{}
		for run, r := range log.Runs {
			label := getLabel(r.Files[0])
			counts[label]++
			if counts[label] == 1 {
				column.Labels = append(column.Labels, label)
			}
			from, to := steps.Source.GetRowRange(run)
			column.Append(slices.Repeat([]float64{float64(slices.Index(column.Labels, label))}, to-from)...)
		}
		steps.Action = column
		if len(counts) > 1 && counts[""] == 0 && slices.Min(slices.Collect(maps.Values(counts))) > 1 {
			return steps
		}
	}
	return nil
}

// assignGroups returns each run's cross-validation group, by its first value of column.
func (set *trainingSet) assignGroups(column string) ([]int, error) {
	groups, groupByValue := make([]int, len(set.Log.Runs)), map[string]int{}
	var names []string
	for _, s := range set.Steps.Signals() {
		names = append(names, s.Name)
		if column == "" && slices.Contains(subjectColumns, words.Normalize(s.Name)) && s.ComputeExtent().Min < s.ComputeExtent().Max {
			set.groupColumn = s.Name
		}
	}
	signal, found := set.LookupSignalIgnoreCase(cmp.Or(column, set.groupColumn))
	set.groupColumn = cmp.Or(column, set.groupColumn, runlog.RunColumnName)
	for run, r := range set.Log.Runs {
		value := r.ID
		if i := slices.IndexFunc(r.Attributes, func(a runlog.Attribute) bool { return strings.EqualFold(a.Name, column) }); i >= 0 {
			value = r.Attributes[i].Value
		} else if found {
			from, to := signal.Stream.GetRowRange(run)
			if at := slices.IndexFunc(signal.ReadRange(from, to), func(v float64) bool { return !math.IsNaN(v) }); at >= 0 {
				first := signal.At(from + at)
				value = signal.Format(first)
				if column != "" && slices.ContainsFunc(signal.ReadRange(from, to), func(v float64) bool { return v != first && !math.IsNaN(v) }) {
					return nil, fmt.Errorf("%s changes within run %s, and cross-validation cannot split a run; add --run-column %[1]s, or pick another column", signal.Name, r.ID)
				}
			}
		} else if set.groupColumn != runlog.RunColumnName {
			return nil, fmt.Errorf("--by: there is no column %s; %s", column, words.FormatSuggestion(column, names))
		}
		if _, seen := groupByValue[value]; !seen {
			groupByValue[value] = len(groupByValue)
		}
		groups[run] = groupByValue[value]
	}
	return groups, nil
}
