package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/sim"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/tui"
)

type simOptions struct {
	commonOptions
	runCount uint
}

func findWorld(args []string) (sim.World, error) {
	if len(args) == 0 {
		return sim.Worlds[0], nil
	}
	i := slices.Index(sim.ListNames(), args[0])
	if i < 0 {
		return sim.World{}, explain.UsageError(fmt.Sprintf("there is no world %q; %s", args[0], words.FormatSuggestion(args[0], sim.ListNames())))
	}
	return sim.Worlds[i], nil
}

func listWorlds() string {
	text := "\n\nWorlds:"
	for _, w := range sim.Worlds {
		text += fmt.Sprintf("\n  %-10s %s", w.Name, w.Description)
	}
	return text
}

func newSimCommand(o simOptions) *cobra.Command {
	cmd := o.newCommand(seedFlag, &cobra.Command{
		Use:       "sim WORLD -o DIR",
		Short:     "Write a built-in robot's logs and project file",
		Long:      "Simulate a built-in robot, and write its logs and project file." + listWorlds(),
		Example:   `  debrief sim factory -o runs --runs 20 --seed 7`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: sim.ListNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			world, err := findWorld(args)
			if err != nil {
				return err
			}
			runCount := cmp.Or(int(o.runCount), world.DefaultRunCount)
			o.progress.update("simulating", 0, 0)
			if err := world.WriteFiles(cmd.Context(), o.output, runCount, *o.input.Seed, false); err != nil {
				return err
			}
			o.printNote(fmt.Sprintf("wrote %s and a project file; try: debrief ask %q %s", words.FormatCount(runCount, "run"), world.ExampleQuestions[0], shellescape.Quote(o.output)))
			return nil
		},
	})
	o.addRequiredOutputFlag(cmd, "`DIR` to write into")
	cmd.Flags().UintVar(&o.runCount, "runs", 0, "number `N` of runs (default: depends on the world)")
	return cmd
}

func newDemoCommand(o simOptions) *cobra.Command {
	return o.newCommand(seedFlag, &cobra.Command{
		Use:       "demo [WORLD]",
		Short:     "Ask a built-in robot questions",
		Long:      "Simulate a built-in robot and open the workbench on its logs. Without a terminal, print its answers to sample questions.\nThe logs stay in your cache directory, so that you can run the check commands." + listWorlds(),
		Example:   "  debrief demo\n  debrief demo cartpole",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: sim.ListNames(),
		RunE:      o.runDemo,
	})
}

func (o *simOptions) runDemo(cmd *cobra.Command, args []string) error {
	world, err := findWorld(args)
	if err != nil {
		return err
	}
	cacheDirectory, err := os.UserCacheDir()
	if err != nil {
		if cacheDirectory, err = os.MkdirTemp("", "debrief-"); err != nil {
			return err
		}
	}
	directory := filepath.Join(cacheDirectory, "debrief", world.Name)
	if err := world.WriteFiles(cmd.Context(), directory, world.DefaultRunCount, *o.input.Seed, true); err != nil {
		return err
	}
	if canRunTUI() {
		return o.runTUI(cmd.Context(), []string{directory}, tui.Config{Greeting: "I am " + world.Description + ". My answers come from my logs alone."})
	}
	w, err := o.openWorkbench(cmd, []string{directory})
	if err != nil {
		return err
	}
	fmt.Fprintf(o.prepareStdout(), "I am %s.\nThese answers come from my logs alone.\n", world.Description)
	for _, text := range world.ExampleQuestions {
		fmt.Fprintf(o.prepareStdout(), "\n> %s\n", text)
		if err := o.print(w.Ask(cmd.Context(), explain.Question{Text: text})); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(o.prepareStdout(), "\nAsk your own: debrief ask \"what can you do?\" %s\n", shellescape.Quote(directory))
	return err
}
