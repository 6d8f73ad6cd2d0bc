package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/tui"
)

type tuiOptions struct {
	commonOptions
	config tui.Config
}

func newTUICommand(o tuiOptions) *cobra.Command {
	cmd := o.newCommand(logFlags|modelFlag|failedFlag|baselineFlag|seedFlag, &cobra.Command{
		Use:   "tui [LOG...]",
		Short: "Open the workbench in the terminal",
		Long: `Browse the runs on a timeline, and ask questions about the time at the cursor.
Logs are reloaded as they grow. Press ? in the workbench for the key bindings.`,
		Example: `  debrief tui runs/
  debrief tui runs/ --run 17 --at 42
  debrief tui crash.ulg --baseline 'good/*.ulg'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !canRunTUI() {
				return explain.UsageError("tui needs a terminal; to get answers as text, use `debrief ask` or `debrief report`")
			}
			return o.runTUI(cmd.Context(), args, o.config)
		},
	})
	cmd.Flags().StringVar(&o.config.Run, "run", "", "the run `ID` to open")
	cmd.Flags().StringVar(&o.config.At, "at", "", "initial `TIME` of the cursor: 42.5, or 14:05:03 in a log with dates")
	return cmd
}

// canRunTUI ignores standard input, which can carry logs: the TUI reads keys from the terminal device.
func canRunTUI() bool { return isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb" }

func (o *commonOptions) runTUI(ctx context.Context, logs []string, config tui.Config) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT) // their default action would leave the terminal in raw mode
	defer stop()
	config.Options = o.buildSessionOptions(logs)
	config.FollowInterval = 500 * time.Millisecond
	o.progress.clear()
	return tui.Run(ctx, config)
}
