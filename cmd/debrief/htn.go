package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/session"
)

type htnOptions struct {
	commonOptions
	network  tasks.Options
	export   tasks.ExportOptions
	position tasks.Position
	runID    string
	all      bool
}

func newHTNCommand(o htnOptions) *cobra.Command {
	return newGroupCommand("htn", "Learn task networks, and check runs against them", newHTNLearnCommand(o), newHTNShowCommand(o), newHTNCheckCommand(o), newHTNNextCommand(o))
}

func (o *htnOptions) addNetworkFlags(cmd *cobra.Command) {
	o.input.ModelUse = session.AsTaskNetwork
	f := cmd.Flags()
	f.StringVar(&o.input.TaskColumn, "task-column", "", "`NAME` of the column that identifies each step's task")
	f.StringVar(&o.network.Task, "task", "", "only the task with this `NAME`")
	f.BoolVar(&o.network.IsPublished, "paper", false, "use the construction of Hayes and Scassellati (2016) as published")
	f.Float64("tolerance", htn.DefaultTolerance, "`FRACTION` of demonstrations that may violate a rule by mistake")
	cmd.MarkFlagsMutuallyExclusive("paper", "tolerance")
}

func (o *htnOptions) getNetworkOptions(cmd *cobra.Command) tasks.Options {
	o.network.Tolerance = getOptionalFloat(cmd, "tolerance")
	return o.network
}

func newHTNLearnCommand(o htnOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|jsonFlag|outputFlag, &cobra.Command{
		Use:   "learn [LOG...] -o FILE",
		Short: "Learn a task network from demonstrations",
		Long: `Learn a task's steps: which are ordered, unordered or alternatives, and which are optional or repeated.
Each run is a demonstration. A column named task gives one network for each task.`,
		Example: `  debrief htn learn demos/ -o task.json
  debrief htn learn raw/ -m skills.json -o task.json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			if w.Session.ModelKind == session.NetworkModel {
				return explain.UsageError("here -m takes saved skills or activities; to see a saved network, use `debrief htn show`")
			}
			return o.printSaved(w.Tasks.Learn(cmd.Context(), o.getNetworkOptions(cmd), o.output))
		}),
	})
	o.addNetworkFlags(cmd)
	o.addModelFlag(cmd, "`FILE` of saved skills or activities, whose labels are used as the steps")
	return cmd
}

func newHTNShowCommand(o htnOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|jsonFlag, &cobra.Command{
		Use:   "show [LOG... | -m FILE]",
		Short: "Show a task network as a tree, or export it",
		Example: `  debrief htn show demos/
  debrief htn show -m task.json --format dot | dot -Tsvg > task.svg
  debrief htn show -m task.json --format hddl > domain.hddl
  debrief htn show -m task.json --format hddl-problem > problem.hddl
  debrief htn show -m task.json --format bt > tree.xml`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			if o.export.Format == "tree" && o.export.Graph == "" {
				return o.print(w.Tasks.Show(cmd.Context(), o.getNetworkOptions(cmd), o.all))
			}
			return o.printText(w.Tasks.Export(cmd.Context(), o.getNetworkOptions(cmd), o.export))
		}),
	})
	o.addNetworkFlags(cmd)
	f := cmd.Flags()
	f.StringVar(&o.export.Format, "format", "tree", "`FORMAT`: tree, dot, mermaid, hddl (the domain), hddl-problem, or bt (BehaviorTree.CPP 4)")
	f.StringVar(&o.export.Graph, "graph", "", "draw the logs' task or conjugate `GRAPH` instead of the tree")
	f.BoolVar(&o.export.IsExact, "exact", false, "fail if the format cannot express the network")
	f.BoolVar(&o.all, "all", false, "add each step's preconditions and effects, and the support of every ordering")
	cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(tasks.NetworkFormats, cobra.ShellCompDirectiveNoFileComp))
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	return cmd
}

func newHTNCheckCommand(o htnOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|jsonFlag, &cobra.Command{
		Use:     "check [LOG...] -m FILE",
		Short:   "Report the first rule that each run violates",
		Long:    "Check each run against its task's network. The exit status is 3 if any run violates a rule.\nWithout -m, the network is learned from the same runs.",
		Example: `  debrief htn check today/ -m task.json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			result, err := w.Tasks.Check(cmd.Context(), o.getNetworkOptions(cmd), o.runID, o.all)
			if err := o.print(result, err); err != nil || !slices.ContainsFunc(result.Runs, func(r answer.RunConformance) bool { return !r.IsConforming }) {
				return err
			}
			return errNegativeResult
		}),
	})
	o.addNetworkFlags(cmd)
	cmd.Flags().StringVar(&o.runID, "run", "", "only the run with this `ID`")
	cmd.Flags().BoolVar(&o.all, "all", false, "print every violation in every run")
	return cmd
}

func newHTNNextCommand(o htnOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|jsonFlag, &cobra.Command{
		Use:   "next [LOG...] -m FILE",
		Short: "List the allowed next steps, their probabilities and the remaining time",
		Long:  "List the steps that can follow the last run in the logs, or the steps given with --done.\nWithout -m, the network is learned from the other runs.",
		Example: `  debrief htn next so_far.csv -m task.json
  debrief htn next -m task.json --done get_left_peg,place_left_peg
  debrief htn next demos/ --run 3 --at 12`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.print(w.Tasks.ListNextSteps(cmd.Context(), o.getNetworkOptions(cmd), o.position))
		}),
	})
	o.addNetworkFlags(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&o.position.Done, "done", nil, "comma-separated `STEPS` completed so far")
	f.StringVar(&o.position.Run, "run", "", "the run with this `ID` (default: the last)")
	f.StringVar(&o.position.At, "at", "", "count only the steps that started by this `TIME`")
	return cmd
}
