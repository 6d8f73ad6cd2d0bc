package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/period"
	"github.com/debrief-workbench/debrief/internal/session"
)

// commonOptions holds the flags that mean the same in every command. Each command group embeds it in its options
// struct. Constructors take that struct by value, so no two commands share a flag's storage.
type commonOptions struct {
	*app
	input         explain.Options
	output        string
	json          bool
	firstLogIndex int // of the positional arguments; those before it are not logs
}

// A flagSet is a bit mask of common flags.
type flagSet uint

const (
	outputFlag flagSet = 1 << iota // a required -o
	modelFlag
	logFlags
	failedFlag
	baselineFlag
	seedFlag
	jsonFlag
	maxLiteralsFlag

	// ruleFlags are for the commands that learn rules from logs.
	ruleFlags = logFlags | modelFlag | seedFlag | jsonFlag | maxLiteralsFlag
)

// newCommand adds the flags in set to cmd, and returns cmd.
func (o *commonOptions) newCommand(set flagSet, cmd *cobra.Command) *cobra.Command {
	f, input := cmd.Flags(), &o.input
	if set&outputFlag != 0 {
		o.addRequiredOutputFlag(cmd, "`FILE` to write")
	}
	if set&modelFlag != 0 {
		o.addModelFlag(cmd, "saved model `FILE`, whose settings replace the project file's")
	}
	if set&logFlags != 0 {
		f.StringVarP(&input.Project, "project", "p", "", "project `FILE` (default: debrief.yaml beside the logs, else in the working directory)")
		f.StringVar(&input.TimeColumn, "time-column", "", "`NAME` of the time column")
		f.StringVar(&input.RunColumn, "run-column", "", "`NAME` of the column of run ids")
		f.StringVar(&input.ActionColumn, "action-column", "", "`NAME` of the column or signal that contains the action")
		f.StringSliceVar(&input.Ignore, "ignore", nil, "exclude signals that match `PATTERN`, such as 'debug.*'")
		f.StringArrayVar(&input.Msgs, "msgs", nil, "`DIR` of .msg files, for types that a bag does not define")
		cmd.MarkFlagFilename("project", "yaml", "yml")
		cmd.MarkFlagDirname("msgs")
	}
	if set&failedFlag != 0 {
		f.StringSliceVar(&input.Failed, "failed", nil, "comma-separated `IDS` of failed runs; other runs count as successes unless the logs record a different outcome")
	}
	if set&baselineFlag != 0 {
		f.StringArrayVar(&input.Baseline, "baseline", nil, "healthy `LOG` to compare with: a file, a directory or a quoted glob; may be repeated")
	}
	if set&seedFlag != 0 {
		input.Seed = f.Uint64("seed", session.DefaultSeed, "use `N` as the random seed")
	}
	if set&jsonFlag != 0 {
		f.BoolVar(&o.json, "json", false, "print JSON")
	}
	if set&maxLiteralsFlag != 0 {
		f.IntVar(&input.MaxLiterals, "max-literals", 0, "limit the rules to `N` literals (tests of a signal or concept)")
	}
	return cmd
}

func (o *commonOptions) addModelFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&o.input.Model, "model", "m", "", usage)
}

func (o *commonOptions) addLabelModelFlag(cmd *cobra.Command) {
	o.addModelFlag(cmd, "`FILE` of discovered skills, whose segments are used as the examples")
	o.input.ModelUse = session.AsActionLabels
}

func (o *commonOptions) addOutputFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&o.output, "output", "o", "", usage)
}

func (o *commonOptions) addRequiredOutputFlag(cmd *cobra.Command, usage string) {
	o.addOutputFlag(cmd, usage)
	cmd.MarkFlagRequired("output")
}

func addNowFlag(cmd *cobra.Command, now *time.Time) {
	cmd.Flags().Func("now", "reference `DATE` and time for \"today\", as in 2026-06-17T14:05 (default: the current time)", func(text string) (err error) {
		*now, err = period.ParseTime(text, time.Local)
		if len(text) == len(time.DateOnly) {
			*now = now.AddDate(0, 0, 1).Add(-time.Second) // a date without a time means the end of that day
		}
		return err
	})
}

// getOptionalFloat returns the value of the named flag, or nil if the flag was not set.
func getOptionalFloat(cmd *cobra.Command, name string) *float64 {
	if value, err := cmd.Flags().GetFloat64(name); err == nil && cmd.Flags().Changed(name) {
		return &value
	}
	return nil
}

// buildSessionOptions completes the parsed flags with logs and with the process's time zone and standard streams.
func (o *commonOptions) buildSessionOptions(logs []string) explain.Options {
	options := o.input
	options.Logs, options.Zone, options.Stdin = logs, time.Local, os.Stdin
	options.Warn, options.Progress = o.warn, o.progress.update
	return options
}

func (o *commonOptions) openWorkbench(cmd *cobra.Command, logs []string) (*explain.Workbench, error) {
	if cmd.Flags().Changed("max-literals") && o.input.MaxLiterals < 1 {
		return nil, explain.UsageError(fmt.Sprintf("--max-literals is %d, expected at least 1", o.input.MaxLiterals))
	}
	if o.input.MaxLiterals > 0 && o.input.Model != "" {
		return nil, explain.UsageError("--max-literals cannot change the rules of a saved model; omit --max-literals or -m")
	}
	return explain.Open(o.buildSessionOptions(logs))
}

// runWithWorkbench returns a RunE function that opens the logs in the positional arguments and calls run.
func (o *commonOptions) runWithWorkbench(run func(*cobra.Command, *explain.Workbench) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		w, err := o.openWorkbench(cmd, args[o.firstLogIndex:])
		if err != nil {
			return err
		}
		return run(cmd, w)
	}
}
