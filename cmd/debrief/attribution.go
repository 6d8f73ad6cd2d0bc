package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/handler/ratings"
)

type attributionOptions struct {
	commonOptions
	grid     ratings.MapOptions
	survey   ratings.SurveyOptions
	train    attribution.Options
	generate ratings.GenerateOptions
	runID    string
}

func newAttributionCommand(o attributionOptions) *cobra.Command {
	return newGroupCommand("attribution", "Predict how people rate motion, and plan paths for a target rating",
		newAttributionFeaturesCommand(o), newAttributionFactorsCommand(o), newAttributionTrainCommand(o), newAttributionPredictCommand(o), newAttributionGenerateCommand(o))
}

// runWithHandler opens logs and the files that the flags name, calls run, prints its result and lists the files that it wrote.
func (o *attributionOptions) runWithHandler(logs []string, run func(*ratings.Handler) (printable, error)) error {
	h, err := explain.OpenRatings(o.buildSessionOptions(logs), o.grid)
	if err != nil {
		return err
	}
	return o.noteWritten(o.generate.SVGPath, o.printSaved(run(h)))
}

func (o *attributionOptions) addMapFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.grid.Map, "map", "", "`FILE` with the grid map, as a text drawing or a table (default: the project file's)")
	f.Float64Var(&o.grid.CellSize, "cell", 0, "`SIZE` of a cell in the logs' units (default: the map's)")
	f.Float64SliceVar(&o.grid.Origin, "origin", nil, "position `X,Y` of the first cell's center (default: the map's)")
	f.StringSliceVar(&o.grid.Position, "position", nil, "signals `X,Y` that contain the robot's position (default: detected by name)")
	f.Lookup("origin").DefValue = ""
}

const ratingModelUsage = "`FILE` from attribution train (default: the project file's, or one trained on its ratings)"

func (o *attributionOptions) addTableOutputFlags(cmd *cobra.Command, content string) {
	o.addOutputFlag(cmd, "write "+content+" to this CSV `FILE`")
	cmd.Flags().BoolVar(&o.grid.Force, "force", false, "overwrite existing files")
}

func (o *attributionOptions) addSurveyFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&o.survey.Items, "items", nil, "`COLUMNS` that contain ratings (default: those that differ between the raters of a run)")
	f.Float64SliceVar(&o.survey.MissingCodes, "dont-know", nil, "`NUMBERS` that mean \"don't know\", in addition to empty cells and other words")
	f.IntVar(&o.survey.FactorCount, "factors", 0, "number `N` of factors (default: as many as are distinguishable from random data)")
	f.StringSliceVar(&o.survey.FactorNames, "names", nil, "`NAMES` for the factors, largest first (default: each factor's dominant item)")
	f.Lookup("dont-know").DefValue = ""
}

func newAttributionFeaturesCommand(o attributionOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|jsonFlag, &cobra.Command{
		Use:   "features [LOG...] --map FILE",
		Short: "Compute the features of each run's path on a map",
		Long: `Map each run's positions to a grid, and print its cost and the eleven features of Walker et al. (2021).
A map is a table with columns x, y, wall, goal and breakable, or a text drawing: # wall, . floor, g goal, v breakable, s start.`,
		Example: `  debrief attribution features runs/ --map house.txt
  debrief attribution features bag/ --map house.csv --cell 0.25 --origin=-3,1.5 -o features.csv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.runWithHandler(args, func(h *ratings.Handler) (printable, error) {
				return h.MeasureFeatures(cmd.Context(), o.runID, o.output)
			})
		},
	})
	o.addMapFlags(cmd)
	o.addTableOutputFlags(cmd, "the features")
	cmd.Flags().StringVar(&o.runID, "run", "", "only the run with this `ID`")
	return cmd
}

func newAttributionFactorsCommand(o attributionOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|seedFlag|jsonFlag, &cobra.Command{
		Use:   "factors [RATINGS]",
		Short: "Find the latent factors of a survey's items",
		Long:  "Exploratory factor analysis with promax rotation. RATINGS is a table with a row for each rating and a column for each item.",
		Example: `  debrief attribution factors survey.csv
  debrief attribution factors survey.csv --dont-know 0 --names competence,brokenness,curiosity -o scores.csv`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.grid.Ratings, args = ratings.SplitArguments(args)
			return o.runWithHandler(args, func(h *ratings.Handler) (printable, error) { return h.FindFactors(cmd.Context(), o.survey, o.output) })
		},
	})
	o.addSurveyFlags(cmd)
	o.addTableOutputFlags(cmd, "each rating's factor scores")
	return cmd
}

func newAttributionTrainCommand(o attributionOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|seedFlag|jsonFlag|outputFlag, &cobra.Command{
		Use:   "train [RATINGS] [LOG...] -o FILE",
		Short: "Learn how people rate paths, and test whether that can be predicted",
		Long: `Learn the distribution of ratings given a path's features, and evaluate it on held-out paths.
RATINGS is a table with a row for each rating and a column that names the run. The features are its columns that are the same
for all raters of a run, or are measured from the logs on a map. More than five items are first reduced to factors.`,
		Example: `  debrief attribution train survey.csv runs/ --map house.txt -o looks.json
  debrief attribution train study.csv --features speed,clearance --items comfort -o looks.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.train.MemberCount < 1 || o.train.ComponentCount < 1 {
				return explain.UsageError(fmt.Sprintf("--members is %d and --components is %d, expected both to be at least 1", o.train.MemberCount, o.train.ComponentCount))
			}
			o.grid.Ratings, args = ratings.SplitArguments(args)
			o.train.Seed = *o.input.Seed
			return o.runWithHandler(args, func(h *ratings.Handler) (printable, error) {
				return h.Train(cmd.Context(), o.survey, o.train, o.output)
			})
		},
	})
	o.addMapFlags(cmd)
	o.addSurveyFlags(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&o.survey.Features, "features", nil, "`COLUMNS` that describe the path (default: those that are the same for all raters of a run)")
	f.BoolVar(&o.survey.SkipFactors, "no-factors", false, "predict the items instead of factors")
	f.IntVar(&o.train.MemberCount, "members", 8, "number `N` of networks")
	f.IntVar(&o.train.ComponentCount, "components", 4, "number `N` of Gaussians in each network's mixture")
	cmd.MarkFlagsMutuallyExclusive("no-factors", "factors")
	cmd.MarkFlagsMutuallyExclusive("no-factors", "names")
	return cmd
}

func newAttributionPredictCommand(o attributionOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|jsonFlag, &cobra.Command{
		Use:   "predict [LOG...] -m FILE",
		Short: "Predict each run's ratings, and list the features that determine them",
		Long:  "Print the distribution of ratings for each run. A table of each run's features can replace the logs and the map.",
		Example: `  debrief attribution predict runs/ -m looks.json --map house.txt --run 3
  debrief attribution predict features.csv -m looks.json --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.runWithHandler(args, func(h *ratings.Handler) (printable, error) { return h.Predict(cmd.Context(), o.runID) })
		},
	})
	o.addMapFlags(cmd)
	o.addModelFlag(cmd, ratingModelUsage)
	cmd.Flags().StringVar(&o.runID, "run", "", "only the run with this `ID`, in full")
	return cmd
}

func newAttributionGenerateCommand(o attributionOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|seedFlag|jsonFlag, &cobra.Command{
		Use:   "generate [LOG...] --look SCALE",
		Short: "Plan a path that covers the goal region and approaches a target rating",
		Long: `Find the minimum-cost path that covers the map's goal region, then edit it to approach a rating, within a bound on its cost.
Logs are used only to find the project file and, if the map has none, the start position.`,
		Example: `  debrief attribution generate -m looks.json --map house.txt --look curious --bound 4x -o path.csv --svg path.svg
  debrief attribution generate runs/ --look broken --rating=-1.5 --bound 1x`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.generate.StepCount < 1 {
				return explain.UsageError(fmt.Sprintf("--steps is %d, expected at least 1", o.generate.StepCount))
			}
			o.generate.LogPath = o.output
			o.generate.Rating = getOptionalFloat(cmd, "rating")
			o.generate.Tolerance = getOptionalFloat(cmd, "tolerance")
			return o.runWithHandler(args, func(h *ratings.Handler) (printable, error) { return h.Generate(cmd.Context(), o.generate) })
		},
	})
	o.addMapFlags(cmd)
	o.addModelFlag(cmd, ratingModelUsage)
	o.addTableOutputFlags(cmd, "the path, as a log,")
	f := cmd.Flags()
	f.StringVar(&o.generate.Scale, "look", "", "the model's `SCALE` that the target rating is on, such as curious")
	f.Float64("rating", 0, "target `RATING` (default: 1.5 standard deviations above the mean)")
	f.Float64("tolerance", 0, "standard `DEVIATION` of the target (default: 0.3 times that of the ratings)")
	f.StringVar(&o.generate.Bound, "bound", "2x", "maximum `COST` of the path: a number, or a multiple of the minimum cost")
	f.Float64SliceVar(&o.generate.Start, "start", nil, "position `X,Y` to start from (default: the map's, else the first run's)")
	f.IntVar(&o.generate.StepCount, "steps", attribution.DefaultStepCount, "try `N` edits at each stage of the search")
	f.StringVar(&o.generate.SVGPath, "svg", "", "draw the path in this `FILE`")
	f.Lookup("start").DefValue = ""
	cmd.MarkFlagRequired("look")
	return cmd
}
