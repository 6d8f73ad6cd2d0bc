package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/report"
	"github.com/debrief-workbench/debrief/internal/words"
)

type reportOptions struct {
	commonOptions
	report        report.Options
	questionsPath string
}

func newReportCommand(o reportOptions) *cobra.Command {
	cmd := o.newCommand(ruleFlags|failedFlag|baselineFlag, &cobra.Command{
		Use:   "report [LOG...] -o FILE",
		Short: "Write a report on many runs",
		Long: `Write one file that covers all runs: failures by cause, the policy, each failed run's timeline and diagnosis,
the task network and the task history. FILE ends in .html, .md or .json. Without -o, Markdown is printed.

The report is written even if a log cannot be read; the exit status is then 1. It is 3 if --since shows
a change, or if a question is not understood.`,
		Example: `  debrief report runs/ -o report.html
  debrief report tonight/ --since last-release/ --questions questions.txt -o report.html
  debrief report crash.ulg --baseline healthy/ -o crash.md`,
		RunE: o.runWithWorkbench(o.runReport),
	})
	o.addOutputFlag(cmd, "`FILE` to write, ending in .html, .md or .json")
	f := cmd.Flags()
	f.StringVar(&o.report.Title, "title", "", "`TEXT` of the report's title")
	f.StringArrayVar(&o.report.Since, "since", nil, "`LOG` of an older version, to compare policies with; may be repeated")
	f.StringVar(&o.questionsPath, "questions", "", "`FILE` of questions to answer, one per line")
	f.BoolVar(&o.report.All, "all", false, "do not truncate lists, and draw a timeline for every examined run")
	addNowFlag(cmd, &o.report.Now)
	return cmd
}

func (o *reportOptions) runReport(cmd *cobra.Command, w *explain.Workbench) (err error) {
	isFile := o.output != "" && o.output != "-"
	format := report.Markdown
	if isFile {
		if format, err = report.ResolveFormat(o.output); err != nil {
			return err
		} else if o.json && format != report.JSON {
			return explain.UsageError("with --json, -o has to end in .json")
		}
	} else if o.json {
		format = report.JSON
	}
	if o.questionsPath != "" {
		if o.report.Questions, err = report.ReadQuestions(o.questionsPath); err != nil {
			return err
		}
	}
	logNames := words.FormatTruncatedList(phrase.Map(cmd.Flags().Args(), formatLogName), 2)
	o.report.Title = cmp.Or(o.report.Title, strings.TrimSuffix("Report on "+logNames, " on "))
	r, err := report.Build(cmd.Context(), w, o.report)
	if err != nil {
		return err
	} else if !isFile {
		err = r.Write(o.prepareStdout(), format)
	} else if err = r.Save(cmd.Context(), o.output); err == nil {
		o.printNote("wrote " + o.output + ". " + r.FormatHeadline())
	}
	return cmp.Or(err, o.checkResult(r))
}

// formatLogName returns the base name of the absolute path, so that "." gives the directory's name.
func formatLogName(path string) string {
	if path == "-" {
		return "standard input"
	}
	absolute, _ := filepath.Abs(path)
	return filepath.Base(absolute)
}

// checkResult returns the error that determines the exit status once r has been written.
func (o *reportOptions) checkResult(r *report.Report) error {
	unclear, hasChanged := r.ListUnclearQuestions(), r.Diff != nil && r.Diff.HasChanged
	for _, question := range unclear {
		o.printNote("not understood: " + question)
	}
	if hasChanged {
		o.printNote(r.Diff.Blocks[0].Text)
	}
	messages := slices.Clone(r.Errors)
	if len(r.UnreadFiles) > 0 {
		messages = append(messages, fmt.Sprintf("%s could not be read; the report names what was left out, and covers the rest", words.FormatCount(len(r.UnreadFiles), "log")))
	}
	if messages != nil {
		return errors.New(strings.Join(messages, "\n"))
	} else if hasChanged || unclear != nil {
		return errNegativeResult
	}
	return nil
}
