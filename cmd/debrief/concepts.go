package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog/load"
)

type conceptsOptions struct {
	commonOptions

	// Flags of teach.
	signals, positiveSteps, negativeSteps []string
	phrase                                string
	canAsk, save                          bool

	// Flags of minimize.
	noisy       bool
	maxLiterals int
}

func newConceptsCommand(o conceptsOptions) *cobra.Command {
	return newGroupCommand("concepts", "List concepts, teach one by example, or minimize a Boolean function", newConceptsListCommand(o), newConceptsTeachCommand(o), newConceptsMinimizeCommand(o))
}

func newConceptsListCommand(o conceptsOptions) *cobra.Command {
	return o.newCommand(ruleFlags, &cobra.Command{
		Use:     "list [LOG...]",
		Short:   "List the concepts that answers use, and how often each holds",
		Example: `  debrief concepts list runs/`,
		RunE: o.runWithWorkbench(func(cmd *cobra.Command, w *explain.Workbench) error {
			return o.print(w.Rules.ListConcepts(cmd.Context()))
		}),
	})
}

func newConceptsTeachCommand(o conceptsOptions) *cobra.Command {
	o.firstLogIndex = 1
	cmd := o.newCommand(logFlags|seedFlag|jsonFlag, &cobra.Command{
		Use:   "teach NAME [LOG...]",
		Short: "Define a concept from positive and negative example steps",
		Long:  "Infer a condition from examples, and add it to the project file. At the prompt:\n\n" + teachingHelp,
		Example: `  debrief concepts teach battery_low runs/ --yes 1@310 --ask
  debrief concepts teach crowded runs/ --signals 'person*' --yes 2@41 --no 2@50 --save --say "it is crowded"`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.runWithWorkbench(o.runTeach),
	})
	f := cmd.Flags()
	f.StringArrayVar(&o.positiveSteps, "yes", nil, "a positive example `STEP`, as RUN@TIME; may be repeated")
	f.StringArrayVar(&o.negativeSteps, "no", nil, "a negative example `STEP`; may be repeated")
	f.StringSliceVar(&o.signals, "signals", nil, "use only the signals and concepts that match `PATTERN`")
	f.BoolVar(&o.canAsk, "ask", false, "allow the prompt to ask about steps from the start")
	f.BoolVar(&o.save, "save", false, "save the best condition for --yes and --no without prompting")
	f.StringVar(&o.phrase, "say", "", "`WORDS` that describe the concept in answers, such as \"my battery is low\"")
	cmd.MarkFlagsMutuallyExclusive("ask", "save")
	cmd.MarkFlagsMutuallyExclusive("ask", "json")
	return cmd
}

func (o *conceptsOptions) runTeach(cmd *cobra.Command, w *explain.Workbench) error {
	teaching, err := w.Rules.TeachConcept(cmd.Context(), cmd.Flags().Arg(0), o.signals...)
	if err != nil {
		return err
	}
	p := &teachingPrompt{conceptsOptions: o, TeachingSession: teaching}
	for i, step := range slices.Concat(o.positiveSteps, o.negativeSteps) {
		if err := p.markStep(step, i < len(o.positiveSteps)); err != nil {
			return err
		}
	}
	state := teaching.DescribeState()
	if o.save && state.Conflict == nil {
		return o.print(teaching.Save(cmd.Context(), o.phrase))
	} else if !o.save && !o.json && !slices.Contains(cmd.Flags().Args(), load.StdinPath) {
		return p.runLoop(cmd.Context())
	} else if err := o.print(state, nil); err != nil || state.Conflict == nil {
		return err
	}
	return errNegativeResult
}

func newConceptsMinimizeCommand(o conceptsOptions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "minimize FILE.pla",
		Short: "Minimize a Boolean function in PLA format",
		Example: `  debrief concepts minimize rule.pla
  debrief concepts minimize --noisy --max-literals 40 observed.pla`,
		Args: cobra.ExactArgs(1),
		RunE: o.runMinimize,
	}
	cmd.Flags().BoolVar(&o.noisy, "noisy", false, "allow incorrect rows, and find a short cover that fits most rows")
	cmd.Flags().IntVar(&o.maxLiterals, "max-literals", 0, "like --noisy, with at most `N` literals for each output")
	o.addOutputFlag(cmd, "`FILE` to write (default: standard output)")
	return cmd
}

func (o *conceptsOptions) runMinimize(cmd *cobra.Command, args []string) error {
	pla, err := readPLA(args[0])
	if err != nil {
		return err
	}
	o.progress.update("minimising", 0, 0)
	var covers []dnf.Cover
	var comments []string
	if o.noisy || o.maxLiterals > 0 {
		covers, comments, err = pla.Summarize(cmd.Context(), o.maxLiterals)
	} else {
		covers, err = pla.Minimize(cmd.Context())
	}
	if _, ok := errors.AsType[*dnf.ConflictError](err); ok {
		return fmt.Errorf("%w, or add --noisy if the rows are observations", err)
	} else if err != nil {
		return err
	}
	write := func(w io.Writer) error { return pla.Write(w, covers, comments...) }
	if o.output == "" {
		return write(o.prepareStdout())
	} else if err := output.CheckNotInput(o.output, args[0]); err != nil {
		return err
	} else if output.IsNonEmptyFile(o.output) {
		if _, err := readPLA(o.output); err != nil {
			return fmt.Errorf("%s exists and is not a PLA file; give -o another name, or delete it first", o.output)
		}
	}
	return output.Write(cmd.Context(), o.output, write)
}

func readPLA(path string) (*dnf.PLA, error) {
	if path == "-" {
		return dnf.ReadPLA(os.Stdin, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; check the path", path, errors.Unwrap(err))
	}
	defer file.Close()
	return dnf.ReadPLA(file, path)
}

const teachingHelp = `  yes STEP, no STEP   mark a positive or negative example; STEP is RUN@TIME, or a time that only one run has
  ask                 let debrief ask about steps; then reply y, n, skip, or stop
  show [STEP]         print a step's values and classification, or the best condition
  undo, forget STEP   remove the last answer, or the answer for a step
  save [WORDS]        add the concept to the project file, with the words that describe it
  quit                exit without saving`

// A teachingPrompt controls a teaching session with commands from standard input.
type teachingPrompt struct {
	*conceptsOptions
	*rules.TeachingSession
	hasPendingStep bool // pendingStep has been displayed and awaits an answer
	pendingStep    int
}

func (p *teachingPrompt) runLoop(ctx context.Context) error {
	p.printNote("Type help for the commands.")
	p.printStateAndQuestion()
	for lines := bufio.NewScanner(os.Stdin); ctx.Err() == nil; {
		fmt.Fprint(os.Stderr, "> ")
		if !lines.Scan() {
			p.printNote("")
			break
		}
		command, argument, _ := strings.Cut(words.StripControlChars(lines.Text()), " ")
		command = strings.ToLower(command)
		if command == "quit" || command == "q" || command == "exit" {
			break
		} else if err := p.executeCommand(ctx, command, argument); err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				p.printNote(line)
			}
		} else if command == "save" {
			return nil
		}
	}
	state := p.DescribeState()
	if len(state.LabeledSteps) > 0 {
		p.printNote("Nothing is saved. To go on: " + p.FormatResumeCommand())
	}
	if state.Conflict != nil {
		return errNegativeResult
	}
	return ctx.Err()
}

func (p *teachingPrompt) executeCommand(ctx context.Context, command, argument string) error {
	switch command {
	case "":
		return nil
	case "y", "yes", "n", "no":
		if err := p.markStep(argument, command[0] == 'y'); err != nil {
			return err
		}
	case "ask", "stop":
		p.canAsk = command == "ask"
	case "skip":
		if p.hasPendingStep {
			p.Skip(p.pendingStep)
		}
	case "undo":
		if !p.Undo() {
			return errors.New("there is no answer to undo")
		}
	case "show", "forget":
		if command == "show" && argument == "" {
			break
		}
		step, err := p.parseStep(argument)
		if err != nil {
			return err
		} else if command == "show" {
			p.pendingStep, p.hasPendingStep = step, true
			return p.print(p.DescribeStep(step), nil)
		}
		p.Unmark(step)
	case "save":
		return p.print(p.Save(ctx, cmp.Or(strings.Trim(argument, `"`), p.phrase)))
	default:
		return errors.New("the commands are:\n" + teachingHelp)
	}
	p.printStateAndQuestion()
	return nil
}

// parseStep returns the step for RUN@TIME or TIME. An empty reference means the pending step.
func (p *teachingPrompt) parseStep(reference string) (int, error) {
	if reference == "" && p.hasPendingStep {
		return p.pendingStep, nil
	}
	run, at, hasRun := strings.CutLast(reference, "@")
	if !hasRun {
		run, at = "", reference
	}
	step, err := p.FindStep(strings.TrimSpace(run), strings.TrimSpace(at))
	if _, ok := errors.AsType[explain.UsageError](err); ok && reference != "" {
		err = explain.UsageError(fmt.Sprintf("%q does not identify one step; expected RUN@TIME with the time as answers print it, as in %s@42.5", reference, p.Steps().Log.Runs[0].ID))
	} else if err != nil {
		err = errors.New(strings.NewReplacer("give --at a time", "give a time", " with --run", "").Replace(err.Error()))
	}
	return step, err
}

func (p *teachingPrompt) markStep(reference string, isExample bool) error {
	step, err := p.parseStep(reference)
	if err != nil {
		return err
	}
	return p.Mark(step, isExample)
}

// printStateAndQuestion prints the session's state and, if canAsk is set, the next question.
func (p *teachingPrompt) printStateAndQuestion() {
	state := p.DescribeState()
	p.hasPendingStep = false
	if p.canAsk {
		p.pendingStep, p.hasPendingStep = p.SelectNextStep()
	}
	if p.hasPendingStep {
		// The check command and the alternative conditions would distract from the question.
		state.Blocks = slices.DeleteFunc(state.Blocks, func(b answer.Block) bool { return b.Role == answer.RoleCheck || b.Role == answer.RoleNote })
		state.Blocks = append(state.Blocks, p.DescribeStep(p.pendingStep)...)
	}
	p.print(state, nil)
	if state.IsConverged && state.When != "" {
		p.printNote("Type save to keep it.")
	}
}
