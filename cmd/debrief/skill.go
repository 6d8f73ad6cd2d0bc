package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/handler/skills"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/words"
)

type skillOptions struct {
	commonOptions
	discover skills.DiscoverOptions
	learn    skills.LearnOptions
	play     skills.PlayOptions
}

func newSkillCommand(o skillOptions) *cobra.Command {
	return newGroupCommand("skill", "Discover skills in unlabeled runs, learn them from demonstrations, and replay them",
		newSkillDiscoverCommand(o), newSkillRenameCommand(o), newSkillLearnCommand(o), newSkillPlayCommand(o))
}

func newSkillDiscoverCommand(o skillOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|seedFlag|jsonFlag, &cobra.Command{
		Use:   "discover [LOG...]",
		Short: "Segment unlabeled runs into recurring skills",
		Long: `Find the skills that recur across runs, and where each ends. The number of skills is inferred.
Once they are saved, -m makes them the actions of these and later logs, in any command. Here, -m segments the logs into those skills.`,
		Example: `  debrief skill discover raw/ -o skills.json --plot skills.svg
  debrief skill rename skills.json skill_1=wait skill_2=inspect
  debrief htn show raw/ -m skills.json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			o.discover.Output = o.output
			return o.printSaved(w.Skills.Discover(cmd.Context(), o.discover))
		}),
	})
	o.addOutputFlag(cmd, "`FILE` to save the skills in")
	f := cmd.Flags()
	f.StringVar(&o.discover.Plot, "plot", "", "SVG `FILE` to draw the runs in")
	f.StringSliceVar(&o.discover.Signals, "signals", nil, "use the signals that match `PATTERN` (default: the largest group that move together)")
	f.StringVar(&o.discover.Object, "object", "", "`NAME` of the object whose end points are analyzed (default: the one that travels farthest)")
	f.IntVar(&o.discover.MaxSkillCount, "max-skills", 0, "find at most `N` skills")
	f.Float64Var(&o.discover.PeriodSeconds, "period", 0, "average the steps over windows of `SECONDS` (default: 0.1, or more for slow motion)")
	return cmd
}

func newSkillRenameCommand(o skillOptions) *cobra.Command {
	return &cobra.Command{
		Use:     "rename FILE OLD=NEW...",
		Short:   "Rename discovered skills; skills with the same name are merged",
		Example: `  debrief skill rename skills.json skill_1=wait skill_2=inspect skill_5=inspect`,
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			names, err := skills.Rename(cmd.Context(), args[0], args[1:])
			if err == nil {
				o.printNote("wrote " + args[0] + ", with " + words.FormatList(names, "and"))
			}
			return err
		},
	}
}

func newSkillLearnCommand(o skillOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|jsonFlag|outputFlag, &cobra.Command{
		Use:   "learn [LOG...] -o FILE",
		Short: "Learn movements from demonstrations, for replay",
		Long: `Align each skill's demonstrations, and fit keyframes and a dynamic movement primitive to them. A demonstration
is a span of one action or, in logs without actions, a whole run. With -m, the actions are discovered skills.`,
		Example: `  debrief skill learn demos/ -o moves.json --plot moves.svg
  debrief skill learn raw/ -m skills.json --skill reach --frame cup -o reach.json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			o.learn.Output = o.output
			return o.printSaved(w.Skills.Learn(cmd.Context(), o.learn))
		}),
	})
	o.addLabelModelFlag(cmd)
	f := cmd.Flags()
	f.StringVar(&o.learn.Plot, "plot", "", "SVG `FILE` to draw the movements in")
	f.StringVar(&o.learn.Skill, "skill", "", "only the skill with this `NAME`; for whole runs, the name to give it (default: the file's)")
	f.StringSliceVar(&o.learn.Runs, "run", nil, "only the runs with these `IDS`")
	f.BoolVar(&o.learn.UseFullRuns, "whole-runs", false, "treat each run as one demonstration, regardless of its actions")
	f.StringVar(&o.learn.Object, "object", "", "`NAME` of the object that moves (default: the one that travels farthest)")
	f.StringSliceVar(&o.learn.Signals, "signals", nil, "learn the signals that match `PATTERN` (default: the object's, and a gripper's)")
	f.StringVar(&o.learn.Frame, "frame", "", "`NAME` of the object that the movement is relative to, or world (default: where its ends cluster)")
	f.BoolVar(&o.learn.UseKeyframes, "keyframes", false, "each step is a keyframe, at which the robot was at rest")
	return cmd
}

func newSkillPlayCommand(o skillOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|jsonFlag, &cobra.Command{
		Use:   "play [SCENE...] -m FILE",
		Short: "Replay a learned skill with a new start, goal and duration, as a log",
		Long: `Write the trajectory of a learned skill. A POSE is X,Y,Z, or X,Y,Z,QW,QX,QY,QZ, or comma-separated SIGNAL=VALUE pairs;
omitted values come from the demonstrations. SCENE is a log whose last step gives the poses of the robot and the objects.

The exit status is 3, and nothing is written, if the skill's object is missing or an end point is far outside the demonstrations.`,
		Example: `  debrief skill play -m moves.json --skill pour --goal 0.5,0.1,0.3 --duration 8 -o pour.csv --plot pour.svg
  debrief skill play now.csv -m reach.json -o reach.csv
  debrief skill play -m reach.json --place 0.4,-0.2,0`,
		RunE: o.runPlay,
	})
	o.addOutputFlag(cmd, "CSV or Parquet `FILE` to write (default: standard output)")
	f := cmd.Flags()
	f.StringVarP(&o.play.Model, "model", "m", "", "`FILE` from skill learn")
	f.BoolVar(&o.play.Force, "force", false, "overwrite the output file if it exists")
	f.StringVar(&o.play.Plot, "plot", "", "SVG `FILE` to draw the trajectory in, over the demonstrations")
	f.StringVar(&o.play.Skill, "skill", "", "`NAME` of the skill, if the file has several")
	f.StringVar(&o.play.Start, "start", "", "`POSE` to start from")
	f.StringVar(&o.play.Goal, "goal", "", "`POSE` to end at")
	f.StringVar(&o.play.ObjectPose, "place", "", "`POSE` of the object that the skill is relative to")
	f.StringVar(&o.play.Frame, "frame", "", "`NAME` of an object in the scene to use instead of the skill's reference object")
	f.Float64Var(&o.play.DurationSeconds, "duration", 0, "duration in `SECONDS` (default: the demonstrations' median)")
	f.Float64Var(&o.play.RateHz, "rate", 0, "`STEPS` per second (default: as in the demonstrations)")
	f.BoolVar(&o.play.UseSpline, "keyframes", false, "follow the spline through the keyframes instead of the movement primitive")
	f.BoolVar(&o.play.CanExtrapolate, "extrapolate", false, "allow end points far outside the demonstrations")
	cmd.MarkFlagRequired("model")
	cmd.MarkFlagsMutuallyExclusive("place", "frame")
	return cmd
}

func (o *skillOptions) runPlay(cmd *cobra.Command, args []string) error {
	o.play.Output = o.output
	if len(args) > 0 {
		w, err := o.openWorkbench(cmd, args)
		if err != nil {
			return err
		}
		o.play.Scene = w.Skills
	}
	played, err := skills.Play(cmd.Context(), o.play)
	switch {
	case err != nil:
		return err
	case played.Table != nil && o.output != "":
		return o.printSaved(played, nil)
	case o.json:
		err = o.print(played, nil)
	default:
		fmt.Fprint(os.Stderr, played.Text())
		if played.Table != nil {
			err = output.WriteCSV(cmd.Context(), o.prepareStdout(), played.Table)
		}
	}
	if err == nil && played.Table == nil {
		return errNegativeResult
	}
	return err
}
