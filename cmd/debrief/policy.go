package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
)

type policyOptions struct {
	commonOptions
	dot, all bool
}

func newPolicyCommand(o policyOptions) *cobra.Command {
	return newGroupCommand("policy", "Show, save, merge and compare policies", newPolicyShowCommand(o), newPolicyLearnCommand(o), newPolicyMergeCommand(o), newPolicyDiffCommand(o))
}

func newPolicyShowCommand(o policyOptions) *cobra.Command {
	cmd := o.newCommand(ruleFlags, &cobra.Command{
		Use:   "show [LOG...]",
		Short: "Print the complete policy as ordered rules",
		Example: `  debrief policy show runs/ --max-literals 12
  debrief policy show -m policy.json
  debrief policy show runs/ --dot | dot -Tsvg > policy.svg`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			if o.dot {
				return o.printText(w.Rules.FormatGraph(cmd.Context()))
			}
			return o.print(w.Rules.Show(cmd.Context()))
		}),
	})
	cmd.Flags().BoolVar(&o.dot, "dot", false, "draw the rules and the transitions between them, for Graphviz")
	cmd.MarkFlagsMutuallyExclusive("dot", "json")
	return cmd
}

func newPolicyLearnCommand(o policyOptions) *cobra.Command {
	return o.newCommand(ruleFlags|outputFlag, &cobra.Command{
		Use:   "learn [LOG...] -o FILE",
		Short: "Save the policy, so that it can be queried without its logs",
		Long: `Learn the policy from a seeded sample of the files, count its rules' matches in all files, and save it.
With -m, count that model's concepts and rules instead, so that the result can be merged with it.`,
		Example: `  debrief policy learn monday/ -o monday.json
  debrief policy learn tuesday/ -m monday.json -o tuesday.json`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.printSaved(w.Rules.Learn(cmd.Context(), o.output))
		}),
	})
}

func newPolicyMergeCommand(o policyOptions) *cobra.Command {
	return o.newCommand(jsonFlag|outputFlag, &cobra.Command{
		Use:     "merge MODEL... -o FILE",
		Short:   "Merge the counts of policies that have the same concepts",
		Example: `  debrief policy merge monday.json tuesday.json -o week.json`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.printSaved(rules.Merge(cmd.Context(), args, o.output))
		},
	})
}

func newPolicyDiffCommand(o policyOptions) *cobra.Command {
	o.firstLogIndex = 1
	cmd := o.newCommand(logFlags|seedFlag|jsonFlag, &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Find the conditions under which a new version acts differently",
		Long: `Compare the logs of two versions of a robot, and list the conditions under which the new one acts differently.
Encountering different states does not count as a change. OLD and NEW are each a file, a directory or a quoted glob.

The exit status is 3 if there is a change.`,
		Example: `  debrief policy diff v1.4/ v1.5/
  debrief policy diff 'nightly/mon-*.mcap' 'nightly/tue-*.mcap' --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("diff needs the old logs and the new, as in: debrief policy diff old/ new/; put a glob in quotes")
			}
			return nil
		},
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			diff, err := w.Rules.Diff(cmd.Context(), cmd.Flags().Args()[:1], o.all)
			if err := o.print(diff, err); err != nil || !diff.HasChanged {
				return err
			}
			return errNegativeResult
		}),
	})
	cmd.Flags().BoolVar(&o.all, "all", false, "print every difference, not only the main ones")
	return cmd
}
