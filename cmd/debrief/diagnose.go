package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
)

type diagnoseOptions struct {
	commonOptions
	runID string
	all   bool
}

func newDiagnoseCommand(o diagnoseOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|failedFlag|baselineFlag|seedFlag|jsonFlag, &cobra.Command{
		Use:   "diagnose [LOG...]",
		Short: "Report the first anomaly in each failed run, and those that followed",
		Long: `Compare each failed run with the healthy ones, and list its anomalies, causes before effects.
If no outcomes are known, all runs are examined. A single run is compared with its own earlier part.`,
		Example: `  debrief diagnose runs/ --failed 7,17
  debrief diagnose crash.ulg --baseline good_flights/
  debrief diagnose crash.ulg`,
		RunE: func(cmd *cobra.Command, args []string) error {
			w, err := o.openWorkbench(cmd, o.extractFailedIDs(args))
			if err != nil {
				return err
			}
			return o.print(w.Diagnose.Diagnose(cmd.Context(), o.runID, o.all))
		},
	})
	cmd.Flags().StringVar(&o.runID, "run", "", "only the run with this `ID`, even if it did not fail")
	cmd.Flags().BoolVar(&o.all, "all", false, "print every finding of every run in full")
	return cmd
}

// extractFailedIDs supports `--failed 7 17`: it moves the trailing args that cannot be logs to the failed ids, and returns the rest.
func (o *diagnoseOptions) extractFailedIDs(args []string) (logs []string) {
	for len(o.input.Failed) > 0 && len(args) > 1 {
		last := args[len(args)-1]
		if _, err := os.Stat(last); err == nil || last == "-" || strings.ContainsAny(last, "*?[/.") {
			break
		}
		o.input.Failed = append(o.input.Failed, last)
		args = args[:len(args)-1]
	}
	return args
}
