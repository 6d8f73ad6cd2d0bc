// Debrief explains what a robot does, from its logs. Run `debrief help` for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	exitFailed         = 1
	exitUsage          = 2
	exitNegativeResult = 3
	exitInterrupted    = 130
)

// errNegativeResult makes a command exit with exitNegativeResult after it has printed its result.
var errNegativeResult = errors.New("negative result")

// heapBallast is never accessed, so it uses no physical memory. It prevents frequent collections on small logs.
var heapBallast []byte

// configureGC keeps peak memory near the size of the columns. They contain no pointers, so frequent collections are cheap.
func configureGC() {
	if os.Getenv("GOGC") == "" {
		heapBallast = make([]byte, 64<<20)
		debug.SetGCPercent(20)
	}
}

func main() {
	configureGC()
	defer runtime.KeepAlive(heapBallast)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := newApp()
	done := make(chan int, 1)
	go func() { done <- a.execute(ctx) }()
	select {
	case status := <-done:
		os.Exit(status)
	case <-ctx.Done():
	}
	// A canceled command stops and removes its temporary files, but a read from a terminal blocks forever.
	select {
	case <-done:
	case <-time.After(time.Second):
	}
	a.progress.clear()
	os.Exit(exitInterrupted)
}

func (a *app) execute(ctx context.Context) (status int) {
	root := newRootCommand(a)
	isUsageValid := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		isUsageValid = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	a.progress.clear()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errNegativeResult):
		return exitNegativeResult
	case ctx.Err() != nil:
		return exitInterrupted
	}
	message := strings.TrimSpace(strings.ReplaceAll(err.Error(), "\t", "  "))
	for line := range strings.FieldsFuncSeq(message, func(r rune) bool { return r == '\n' }) {
		a.printNote("debrief: " + line)
	}
	if !isUsageValid {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	if _, ok := errors.AsType[explain.UsageError](err); ok {
		return exitUsage
	}
	return exitFailed
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "debrief",
		Short: "Explain a robot's behavior from its logs",
		Long: `Debrief reads a robot's logs and answers questions about its behavior. Each answer includes a command that checks it.

LOG is a file, a directory, a glob, or - for standard input: CSV, TSV, JSON Lines, Parquet, MCAP, a ROS 1 or
ROS 2 bag, or a PX4 ULog. Omit it if debrief.yaml names the logs.

Exit status: 0 success, 1 error, 2 invalid usage, 3 a negative result, such as a question that was not understood.`,
		Example: `  debrief demo
  debrief info runs/
  debrief ask "when do you turn?" runs/
  debrief diagnose runs/ --failed 17
  debrief policy show runs/`,
		Version:       readVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	logs, sim := logOptions{app: a}, simOptions{app: a}
	root.AddCommand(newAskCommand(askOptions{app: a}), newDiagnoseCommand(diagnoseOptions{app: a}), newTUICommand(tuiOptions{app: a}),
		newReportCommand(reportOptions{app: a}), newPolicyCommand(policyOptions{app: a}), newConceptsCommand(conceptsOptions{app: a}),
		newActivityCommand(activityOptions{app: a}), newSkillCommand(skillOptions{app: a}), newAttributionCommand(attributionOptions{app: a}),
		newAATCommand(aatOptions{app: a}), newHTNCommand(htnOptions{app: a}),
		newStepsCommand(logs), newConvertCommand(logs), newInfoCommand(logs), newInitCommand(logs), newSimCommand(sim), newDemoCommand(sim))
	return root
}

func newGroupCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		names := phrase.Map(commands, (*cobra.Command).Name)
		return explain.UsageError(fmt.Sprintf("%s has no command %q; %s", name, args[0], words.FormatSuggestion(args[0], names)))
	}}
	cmd.AddCommand(commands...)
	return cmd
}

func readVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
