package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/recognition"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
)

type activityOptions struct {
	commonOptions
	train    recognition.TrainOptions
	classify recognition.ClassifyOptions
	runID    string
}

func newActivityCommand(o activityOptions) *cobra.Command {
	return newGroupCommand("activity", "Recognize activities in motion data", newActivityTrainCommand(o), newActivityClassifyCommand(o), newActivitySegmentCommand(o), newActivityEvalCommand(o))
}

func (o *activityOptions) addTrainFlags(cmd *cobra.Command) {
	o.addLabelModelFlag(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&o.train.Signals, "signals", nil, "learn only from signals that match `PATTERN`, such as 'worker.*'")
	f.StringVar(&o.train.GroupColumn, "by", "", "`COLUMN` that groups examples into cross-validation folds (default: a column such as subject, else the run)")
	f.Float64Var(&o.train.Width, "width", 0, "width of a temporal segment, as a `FRACTION` of the clip (default 0.33)")
	f.Float64Var(&o.train.Stride, "stride", 0, "offset between consecutive segments, as a `FRACTION` of their width (default 0.5)")
}

func (o *activityOptions) addRecognizerFlags(cmd *cobra.Command) {
	o.addModelFlag(cmd, "model `FILE` from activity train (default: the project's)")
	o.input.ModelUse = session.AsRecognizer
}

func newActivityTrainCommand(o activityOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|seedFlag|jsonFlag|outputFlag, &cobra.Command{
		Use:   "train [LOG...] -o FILE",
		Short: "Learn activities from labeled spans of motion",
		Long: `Learn to recognize activities. Each span with one label is an example, and frames with no label are background.
The labels are a column such as label or activity, or a table with start, end and label.`,
		Example: `  debrief activity train skeletons.csv -o activities.json
  debrief activity train runs/ --action-column worker.activity -o worker.json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.printSaved(w.Recognition.Train(cmd.Context(), o.train, o.output))
		}),
	})
	o.addTrainFlags(cmd)
	return cmd
}

func newActivityEvalCommand(o activityOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|seedFlag|jsonFlag, &cobra.Command{
		Use:     "eval [LOG...]",
		Short:   "Evaluate recognition on held-out runs",
		Long:    "Cross-validate, and print the accuracy on the first 25%, 50%, 75% and 100% of each clip, a confusion matrix and, for streams, segmental F1.",
		Example: `  debrief activity eval skeletons.csv --by subject`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.print(w.Recognition.Evaluate(cmd.Context(), o.train))
		}),
	})
	o.addTrainFlags(cmd)
	return cmd
}

func newActivityClassifyCommand(o activityOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|jsonFlag, &cobra.Command{
		Use:   "classify [LOG...] -m FILE",
		Short: "Classify each clip's activity, and list its anomalies",
		Long:  "A clip is one run or, if the logs have labels, one labeled span. --from and --to select a clip from a stream.",
		Example: `  debrief activity classify clips/ -m activities.json
  debrief activity classify live.csv -m activities.json --from 120 --partial
  debrief activity classify clip.csv -m activities.json --as carry`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.print(w.Recognition.Classify(cmd.Context(), o.classify))
		}),
	})
	o.addRecognizerFlags(cmd)
	f := cmd.Flags()
	f.StringVar(&o.classify.Run, "run", "", "only the run with this `ID`")
	f.StringVar(&o.classify.From, "from", "", "the clip starts at this `TIME`")
	f.StringVar(&o.classify.To, "to", "", "the clip ends at this `TIME`")
	f.BoolVar(&o.classify.IsPartial, "partial", false, "treat the motion as incomplete")
	f.StringVar(&o.classify.ReferenceLabel, "as", "", "report how each clip deviates from the examples of this `LABEL`")
	f.BoolVar(&o.classify.IncludeEvidence, "evidence", false, "in JSON, break every decision down by object and time")
	return cmd
}

func newActivitySegmentCommand(o activityOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|jsonFlag, &cobra.Command{
		Use:   "segment [LOG...] -m FILE",
		Short: "Segment a log or a live stream into activities",
		Long: `Print each activity's run, start, end and label as CSV, or as JSON. Background is omitted.
JSON Lines on standard input are processed as they arrive, with one line per segment. With --json, a segment with no end
is a provisional estimate of the current activity.`,
		Example: `  debrief activity segment shift.csv -m activities.json > steps.csv
  tracker | debrief activity segment - -m activities.json --json`,
		RunE: o.runWithWorkbench(o.runSegment),
	})
	o.addRecognizerFlags(cmd)
	cmd.Flags().StringVar(&o.runID, "run", "", "only the run with this `ID`")
	return cmd
}

func (o *activityOptions) runSegment(cmd *cobra.Command, w *explain.Workbench) error {
	emit := o.newStreamPrinter([]string{"run", "start", "end", "label"}, func(s answer.LiveSegment) []string {
		return []string{output.EscapeCell(s.Run), runlog.FormatNumber(s.Start), formatOptionalNumber(s.End), output.EscapeCell(s.Label)}
	})
	timelines, err := w.Recognition.Segment(cmd.Context(), o.runID, func(updates []answer.LiveSegment) error {
		// CSV omits provisional segments, which have no End: other commands would read each as one more step.
		return emit(slices.DeleteFunc(updates, func(s answer.LiveSegment) bool { return s.End == nil && !o.json }))
	})
	if err != nil || timelines == nil {
		return err
	} else if o.json {
		return o.printJSON(timelines)
	}
	var rows []answer.LiveSegment
	for _, r := range timelines.Runs {
		for _, s := range r.Segments {
			rows = append(rows, answer.LiveSegment{Run: r.Run, Label: s.Label, Start: s.Start, End: &s.End})
		}
	}
	if rows == nil {
		o.printNote("no activity was found")
	}
	return emit(rows)
}
