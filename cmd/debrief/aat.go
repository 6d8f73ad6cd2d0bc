package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/forecast"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
)

type aatOptions struct {
	commonOptions
	checkers string
	usePaper bool
	paper    aat.PublishedOptions
	assess   forecast.AssessOptions
}

func newAATCommand(o aatOptions) *cobra.Command {
	return newGroupCommand("aat", "Forecast whether a run will succeed, and when", newAATTrainCommand(o), newAATAssessCommand(o), newAATEvalCommand(o))
}

func (o *aatOptions) addTrainFlags(cmd *cobra.Command) {
	o.paper = aat.NewPublishedOptions()
	f, paper := cmd.Flags(), &o.paper
	f.StringVar(&o.checkers, "checkers", "all", "`KIND` of checkers to use: alignment, progress or all")
	f.BoolVar(&o.usePaper, "paper", false, "use the predictor of Cao et al. (2023) as published; implied by each flag below that is marked \"paper:\"")
	f.IntVar(&paper.NeighborCount, "neighbours", paper.NeighborCount, "paper: the number `K` of nearest steps")
	f.Float64Var(&paper.Smoothing, "smoothing", paper.Smoothing, "paper: `λ` of Eq. 2")
	f.BoolVar(&paper.UsesInverseDistance, "inverse", false, "paper: weight neighbors by inverse distance (Eq. 15) instead of Eq. 14")
	f.Float64Var(&paper.Alpha, "alpha", paper.Alpha, "paper: `α` of Eq. 14")
	f.Float64Var(&paper.Beta, "beta", paper.Beta, "paper: `β` of Eq. 14")
	f.SortFlags = false
}

func (o *aatOptions) buildTrainOptions(cmd *cobra.Command) forecast.TrainOptions {
	options := forecast.TrainOptions{Checkers: o.checkers}
	if o.usePaper || slices.ContainsFunc([]string{"neighbours", "smoothing", "inverse", "alpha", "beta"}, cmd.Flags().Changed) {
		options.Published = &o.paper
	}
	return options
}

func newAATTrainCommand(o aatOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|failedFlag|seedFlag|jsonFlag|outputFlag, &cobra.Command{
		Use:   "train [LOG...] -o FILE",
		Short: "Train a forecast of run outcomes on past runs",
		Example: `  debrief aat train runs/ -o forecast.json
  debrief aat train runs/ -o paper.json --paper --inverse`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.printSaved(w.Forecast.Train(cmd.Context(), o.buildTrainOptions(cmd), o.output))
		}),
	})
	o.addTrainFlags(cmd)
	return cmd
}

func newAATEvalCommand(o aatOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|failedFlag|seedFlag|jsonFlag, &cobra.Command{
		Use:   "eval [LOG...]",
		Short: "Evaluate forecasts on held-out runs",
		Long: `Cross-validate forecasts over the runs: how early they distinguish success from failure, whether their probabilities
and intervals are calibrated, and which groups of checkers improve them. With -m, evaluate that model on these logs.`,
		Example: `  debrief aat eval runs/
  debrief aat eval this_week/ -m forecast.json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			options := o.buildTrainOptions(cmd)
			if o.input.Model != "" && (options.Published != nil || options.Checkers != "all") {
				return explain.UsageError("--checkers and the --paper flags cannot change a saved model; omit them or -m")
			}
			return o.print(w.Forecast.Evaluate(cmd.Context(), options))
		}),
	})
	o.input.ModelUse = session.AsForecast
	o.addTrainFlags(cmd)
	return cmd
}

func newAATAssessCommand(o aatOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|jsonFlag, &cobra.Command{
		Use:   "assess [LOG...] -m FILE",
		Short: "Forecast at every step of a log or a live stream",
		Long: `For each step, print the probability of success and a 90% interval of the remaining seconds, as CSV or JSON Lines.
JSON Lines on standard input are processed as they arrive.`,
		Example: `  debrief aat assess today/ -m forecast.json --last
  robot | debrief aat assess - -m forecast.json --json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return w.Forecast.Assess(cmd.Context(), o.assess, o.newStreamPrinter(assessmentHeader, formatAssessment))
		}),
	})
	o.input.ModelUse = session.AsForecast
	cmd.Flags().StringVar(&o.assess.Run, "run", "", "only the run with this `ID`")
	cmd.Flags().BoolVar(&o.assess.IsLastOnly, "last", false, "only each run's last step")
	return cmd
}

var assessmentHeader = []string{"run", "t", "p_success", "low", "median", "high", "novel", "violated"}

func formatAssessment(s answer.Assessment) []string {
	format := runlog.FormatNumber
	return []string{output.EscapeCell(s.Run), format(s.Time), formatOptionalNumber(s.SuccessProbability), format(s.RemainingSeconds.Low), format(s.RemainingSeconds.Median), format(s.RemainingSeconds.High),
		strconv.FormatBool(s.IsNovel), output.EscapeCell(strings.Join(s.Violated, " "))}
}
