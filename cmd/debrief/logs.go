package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/period"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

type logOptions struct {
	commonOptions
	selection    logs.Selection
	details      logs.Details
	count, force bool

	// These flags make steps list the rows that history queries count: tasks, runs, readings or spans.
	tasks, runs     bool
	readings, while string
	first, last     uint
	started         []query.Range
}

func (o *logOptions) addSelectionFlags(cmd *cobra.Command) {
	f, selection := cmd.Flags(), &o.selection
	f.Func("where", "only the steps where `EXPR` holds; if repeated, all must hold", func(where string) error {
		if selection.Where != "" {
			where = "(" + selection.Where + ") && (" + where + ")"
		}
		selection.Where = where
		return nil
	})
	f.Func("run", "only the run with this `ID`", func(id string) error {
		if selection.Run != "" {
			return fmt.Errorf(`--run is already %q; for several runs, use --where 'run in ["1", "2"]'`, selection.Run)
		}
		selection.Run = id
		return nil
	})
	f.StringVar(&selection.From, "from", "", "only the steps from this `TIME` on, in each run")
	f.StringVar(&selection.To, "to", "", "only the steps up to this `TIME`")
	f.StringVar(&selection.RowsOf, "rows-of", "", "use the records of this `SIGNAL` or topic as the steps, at its own rate")
	f.StringArrayVar(&selection.Select, "select", nil, "comma-separated `COLUMNS` to output: signals, patterns with * or expressions")
}

func newStepsCommand(o logOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|failedFlag|seedFlag, &cobra.Command{
		Use:   "steps [LOG...]",
		Short: "List the steps where a condition holds, as CSV",
		Example: `  debrief steps runs/ --where 'battery < 20 && action != "charge"'
  debrief steps bag/ --select 'odom.twist.*,min(scan.ranges[160:200])'
  debrief steps runs/ --where 'starts(action == "halt")' --count
  debrief steps tasks.csv --tasks --where 'duration > 600' --started 2026-06-01..`,
		RunE: o.runWithWorkbench(o.runSteps),
	})
	o.addSelectionFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&o.tasks, "tasks", false, "list tasks: the rows of a task table, or each span of one action")
	f.BoolVar(&o.runs, "whole-runs", false, "list runs, with their outcomes")
	f.StringVar(&o.readings, "readings", "", "list the readings of this `SIGNAL`, each with the current action")
	f.StringVar(&o.while, "while", "", "list the maximal spans where `EXPR` holds")
	f.Func("started", "with --tasks, --whole-runs, --readings or --while: only rows that start in `FROM..TO`, as in 2026-06-16..2026-06-17T12:00; if repeated, in any range", func(text string) error {
		span, err := period.ParseRange(text, time.Local)
		o.started = append(o.started, span)
		return err
	})
	f.UintVar(&o.first, "first", 0, "with --tasks, --whole-runs, --readings or --while: only the first `N` rows")
	f.UintVar(&o.last, "last", 0, "with --tasks, --whole-runs, --readings or --while: only the last `N` rows")
	cmd.MarkFlagsMutuallyExclusive("tasks", "whole-runs", "readings", "while", "rows-of")
	f.BoolVar(&o.count, "count", false, "print only the number of rows")
	return cmd
}

func (o *logOptions) runSteps(cmd *cobra.Command, w *explain.Workbench) error {
	if o.count {
		o.selection.Select = []string{"0"} // a constant column, so that no signal is read
	}
	table, err := o.listRows(cmd.Context(), w)
	if err != nil {
		return err
	} else if o.count {
		return o.printText(fmt.Sprintln(table.RowCount), nil)
	} else if table.RowCount == 0 {
		o.printNote("no step matches")
	}
	return output.WriteCSV(cmd.Context(), o.prepareStdout(), table)
}

func (o *logOptions) listRows(ctx context.Context, w *explain.Workbench) (*runlog.Table, error) {
	const maxRowCount = 1 << 30
	rows := query.Selection{Where: o.selection.Where, Run: o.selection.Run, Started: o.started, First: int(min(o.first, maxRowCount)), Last: int(min(o.last, maxRowCount))}
	switch {
	case o.tasks:
	case o.runs:
		rows.Rows = query.Runs
	case o.readings != "":
		rows.Rows, rows.Of = query.Readings, o.readings
	case o.while != "":
		rows.Rows, rows.Of = query.Stretches, o.while
	case o.started != nil || o.first+o.last > 0:
		return nil, explain.UsageError("--started, --first and --last need one of --tasks, --whole-runs, --readings and --while")
	default:
		return w.Logs.ListSteps(ctx, o.selection)
	}
	if o.selection.From != "" || o.selection.To != "" {
		return nil, explain.UsageError("--from and --to are for steps; use --started, or --where 't >= 40'")
	}
	return w.Queries.ListRows(ctx, rows, o.selection.Select)
}

func newConvertCommand(o logOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|seedFlag, &cobra.Command{
		Use:   "convert [LOG...] -o FILE",
		Short: "Write the steps, with every signal, as CSV or Parquet",
		Example: `  debrief convert flight.ulg -o flight.parquet
  debrief convert bag/ --select 'odom.*,cmd_vel.*' -o drive.csv`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			table, err := w.Logs.Convert(cmd.Context(), o.selection, o.output, o.force)
			if err == nil {
				o.printNote(fmt.Sprintf("wrote %s of %s to %s", words.FormatCount(table.RowCount, "step"), words.FormatCount(len(table.Columns), "column"), o.output))
			}
			return err
		}),
	})
	o.addSelectionFlags(cmd)
	o.addRequiredOutputFlag(cmd, "`FILE` to write, ending in .csv or .parquet")
	cmd.Flags().BoolVar(&o.force, "force", false, "overwrite the file if it exists")
	return cmd
}

func newInfoCommand(o logOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|jsonFlag, &cobra.Command{
		Use:   "info [LOG...]",
		Short: "Summarize a log's contents",
		Example: `  debrief info flight.ulg --events
  debrief info bag/ --signals | grep scan`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.print(w.Logs.Describe(cmd.Context(), o.details))
		}),
	})
	cmd.Flags().BoolVar(&o.details.IncludeSignals, "signals", false, "list every signal with its minimum and maximum")
	cmd.Flags().BoolVar(&o.details.IncludeEvents, "events", false, "list log lines and commands")
	cmd.Flags().BoolVar(&o.details.IncludeParameters, "parameters", false, "list parameters, and their changes")
	return cmd
}

func newInitCommand(o logOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|failedFlag|baselineFlag|seedFlag, &cobra.Command{
		Use:   "init LOG...",
		Short: "Write a starter project file",
		Long:  "Write a commented debrief.yaml with the actions and conditions found in the logs, for you to rename and describe.\nIt never overwrites a file.",
		Example: `  debrief init runs/
  debrief init bag/ -o -`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			if o.output == "-" {
				text, err := w.Logs.BuildProjectFile(cmd.Context(), ".")
				return o.printText(string(text), err)
			}
			return o.noteWritten(w.Logs.Init(cmd.Context(), o.output))
		}),
	})
	o.addOutputFlag(cmd, "`FILE` to write, or - to print it (default: debrief.yaml)")
	return cmd
}
