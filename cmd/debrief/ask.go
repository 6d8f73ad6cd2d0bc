package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog/load"
)

type askOptions struct {
	commonOptions
	question explain.Question
	aliases  []string // each is PHRASE=MEANING
}

func newAskCommand(o askOptions) *cobra.Command {
	o.firstLogIndex = 1
	var examples []string
	for _, form := range question.Forms {
		examples = append(examples, form.Examples...)
	}
	cmd := o.newCommand(ruleFlags|failedFlag|baselineFlag, &cobra.Command{
		Use:   "ask QUESTION [LOG...]",
		Short: "Answer one question",
		Long:  "Answer one question about the robot, in English. These kinds of question are supported:\n\n  " + strings.Join(examples, "\n  "),
		Example: `  debrief ask "when do you turn?" bag/
  debrief ask "why didn't you inspect the part?" runs/ --run 17 --at 42
  debrief ask "how long did deliveries to the lab take last week, on average?" tasks.csv
  debrief ask "what do you do when battery < 10 && !docked?" runs/ --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`ask needs a question, as in: debrief ask "what can you do?" runs/`)
			} else if _, err := os.Stat(args[0]); err == nil {
				return errors.New(`the question comes before the logs, as in: debrief ask "what can you do?" runs/`)
			} else if _, err := os.Stat(args[min(1, len(args)-1)]); err != nil && len(args) > 2 && question.IsOpening(args[0]) {
				return errors.New("put the question in double quotes")
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return examples, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: o.runWithWorkbench(o.runAsk),
	})
	cmd.Flags().StringVar(&o.question.Run, "run", "", "the run `ID` that the question is about")
	cmd.Flags().StringVar(&o.question.At, "at", "", "the `TIME` that the question is about: 42.5, or 14:05:03 in a log with dates")
	cmd.Flags().BoolVar(&o.question.All, "all", false, "print every clause of a long rule, and more items of a long list")
	addNowFlag(cmd, &o.question.Now)
	cmd.Flags().StringArrayVar(&o.aliases, "means", nil, "define and save a `PHRASE=MEANING` before answering; may be repeated")
	return cmd
}

func (o *askOptions) runAsk(cmd *cobra.Command, w *explain.Workbench) error {
	for _, alias := range o.aliases {
		phrase, meaning, found := strings.Cut(alias, "=")
		if !found {
			return explain.UsageError(fmt.Sprintf("--means is %q, expected PHRASE=MEANING with a known meaning, as in --means 'canteen=kitchen'", alias))
		} else if err := w.Teach(cmd.Context(), phrase, meaning); err != nil {
			return err
		}
	}
	o.question.Text, o.question.Clarify = cmd.Flags().Arg(0), o.newClarifier(cmd.Flags().Args()[1:])
	reply, err := w.Ask(cmd.Context(), o.question)
	if err := o.print(reply, err); err != nil || reply.Kind != answer.KindUnclear {
		return err
	}
	return errNegativeResult
}

// newClarifier returns a function that prompts for the meaning of an unknown phrase, or nil if the session is not interactive.
func (o *askOptions) newClarifier(logs []string) func(answer.UnknownPhrase) string {
	if o.json || slices.Contains(logs, load.StdinPath) || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return nil
	}
	lines := bufio.NewScanner(os.Stdin)
	return func(unknown answer.UnknownPhrase) string {
		if unknown.RejectionReason != "" {
			o.printNote("That does not help: " + unknown.RejectionReason + ".")
		}
		o.printNote(fmt.Sprintf(`What does "%s" mean?`, unknown.Phrase))
		prompt := "Other words for it"
		for i, name := range unknown.NearestPhrases {
			o.printNote(fmt.Sprintf("  %d  %s", i+1, name))
			prompt = "A number, other words for it"
		}
		fmt.Fprint(os.Stderr, prompt+", or Enter to give up: ")
		if !lines.Scan() {
			o.printNote("")
			return ""
		}
		reply := words.StripControlChars(lines.Text())
		if n, err := strconv.Atoi(reply); err == nil && 1 <= n && n <= len(unknown.NearestPhrases) {
			return unknown.NearestPhrases[n-1]
		}
		return strings.Trim(reply, `"`)
	}
}
