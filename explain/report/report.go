package report

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/words"
)

// Options sets a report's title and optional sections.
type Options struct {
	Title string
	// Since lists the logs of an older version, whose policy is compared with the current one.
	Since     []string
	Questions []string
	// Now is the reference for "today" in Questions. The zero value is the current time.
	Now time.Time
	// All removes the limits on list lengths and on the number of timelines.
	All bool
}

// A Report holds the answers about a set of logs. A field is nil if the logs cannot provide it.
type Report struct {
	Title string `json:"title"`
	// UnreadFiles has one message per unreadable log, and Errors one per section or question that failed.
	UnreadFiles []string            `json:"unread,omitempty"`
	Errors      []string            `json:"faults,omitempty"`
	Warnings    []string            `json:"warnings,omitempty"`
	Runs        []answer.RunSummary `json:"runs,omitempty"`
	*answer.Review
	Diff     *answer.Diff          `json:"diff,omitempty"`
	Policy   *answer.PolicyListing `json:"policy,omitempty"`
	Networks *answer.Networks      `json:"networks,omitempty"`
	History  []*answer.Answer      `json:"history,omitempty"`
	// Tasks replaces Review when the log is a single table of tasks with a status column.
	Tasks     []*answer.Answer `json:"tasks,omitempty"`
	Exchanges []Exchange       `json:"questions,omitempty"`

	actionErr       error
	durationUnit    string            // "steps" if the logs have no clock, else "seconds"
	charts          map[int]*runChart // by run index
	defaultSignals  []string          // plotted for a run without findings
	typicalRunIndex int               // the reference for the examined runs, or -1
}

// An Exchange is a question with its answer, or with the error that prevented one.
type Exchange struct {
	Question  string         `json:"question"`
	Answer    *answer.Answer `json:"answer,omitempty"`
	ErrorText string         `json:"fault,omitempty"`
}

// Conversation returns a report that contains only exchanges.
func Conversation(title string, exchanges []Exchange) *Report {
	return &Report{Title: title, Exchanges: exchanges}
}

// Build creates the report on w's logs. It fails only if no log is usable; partial failures go to UnreadFiles and Errors.
func Build(ctx context.Context, w *explain.Workbench, options Options) (*Report, error) {
	timelines, err := w.LoadTimelines(ctx)
	if err != nil {
		return nil, err
	}
	r := &Report{Title: options.Title, Runs: timelines.Runs, durationUnit: "seconds"}
	if timelines.BuildTimeline(0).Unit == "step" {
		r.durationUnit = "steps"
	}
	// The policy is learned during the diagnosis, because neither uses all cores. LoadModel emits all warnings on this goroutine.
	loadPolicy := sync.OnceValues(func() (*answer.PolicyListing, error) { return w.Rules.ShowFromLogs(ctx) })
	if _, err := w.Rules.LoadModel(ctx); err == nil {
		go loadPolicy()
		defer loadPolicy()
	}
	if r.Review, err = w.Diagnose.Review(ctx, options.All); err != nil {
		return nil, err
	} else if r.UnreadFiles, err = w.Session.ListUnreadFiles(ctx); err != nil {
		return nil, err
	}
	if options.Since != nil {
		if r.Diff, err = w.Rules.Diff(ctx, options.Since, options.All); err == nil {
			r.UnreadFiles = append(r.UnreadFiles, r.Diff.Old.UnreadFiles...)
		}
		r.recordError("what has changed", err)
	}
	r.Policy, err = loadPolicy()
	if _, ok := errors.AsType[*action.NotFoundError](err); ok {
		r.actionErr = err
	} else if err != nil {
		r.recordError("the policy", err)
	} else {
		r.Networks, err = w.Tasks.ShowProcedures(ctx, options.All)
		r.recordError("the task network", err)
	}
	r.History, err = w.Queries.Summarize(ctx, options.All)
	if err == nil && len(r.Runs) == 1 {
		r.Tasks, err = queryTaskOutcomes(ctx, w, options.All)
	}
	r.recordError("the history", err)
	for _, text := range options.Questions {
		exchange := Exchange{Question: text}
		if exchange.Answer, err = w.Ask(ctx, explain.Question{Text: text, Now: options.Now, All: options.All}); err != nil {
			exchange.ErrorText = err.Error()
			r.recordError("an answer to “"+text+"”", err)
		}
		r.Exchanges = append(r.Exchanges, exchange)
	}
	log, err := w.Session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	r.Warnings = log.Warnings[len(log.FileErrors):]
	r.defaultSignals = r.listDefaultSignals(log)
	r.recordError("the timelines", r.buildCharts(ctx, timelines, options.All))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return r, nil
}

// queryTaskOutcomes counts a task table's rows by status, then groups the unsuccessful ones. It returns nil for other logs.
func queryTaskOutcomes(ctx context.Context, w *explain.Workbench, all bool) (answers []*answer.Answer, err error) {
	history, err := w.Queries.LoadHistory(ctx)
	if err != nil {
		return nil, err
	} else if _, hasStatus := history.Schema.Field(query.Status); !hasStatus || history.Schema.Stepwise {
		return nil, nil
	}
	for _, text := range []string{"how many tasks by status?", "how many tasks did not succeed, by task?", "how many tasks did not succeed, by destination?"} {
		a, err := w.Ask(ctx, explain.Question{Text: text, All: all})
		if err != nil {
			return nil, err
		} else if a.QueryResult != nil && len(a.Groups) > 0 {
			answers = append(answers, a)
		} else if answers == nil {
			break
		}
	}
	return answers, nil
}

// FormatHeadline summarizes the outcomes in one or two sentences.
func (r *Report) FormatHeadline() string {
	if r.Tasks != nil {
		counts := phrase.Map(r.Tasks[0].Groups, func(g answer.Group) string { return words.FormatInt(g.MatchCount) + " " + g.Label })
		return "By status, my tasks were " + words.FormatTruncatedList(counts, 5) + "."
	} else if r.Review == nil {
		return ""
	}
	return r.Review.Blocks[0].Text
}

func (r *Report) recordError(subject string, err error) {
	if err != nil {
		r.Errors = append(r.Errors, "cannot give "+subject+": "+err.Error())
	}
}

// ListUnclearQuestions returns the questions that were not understood.
func (r *Report) ListUnclearQuestions() (questions []string) {
	for _, e := range r.Exchanges {
		if e.Answer != nil && e.Answer.Kind == answer.KindUnclear {
			questions = append(questions, e.Question)
		}
	}
	return questions
}

// listCauses returns r.Causes and one more group for the runs without a clear cause. Above smallRunCount runs, it has only failures.
func (r *Report) listCauses() []answer.Cause {
	const smallRunCount = 3
	unexplained := slices.DeleteFunc(slices.Clone(r.WithoutFindings), func(c answer.RunDiagnosis) bool { return !r.Runs[c.RunIndex].HasFailed && len(r.Runs) > smallRunCount })
	if len(unexplained) == 0 {
		return r.Causes
	}
	return append(slices.Clone(r.Causes), answer.Cause{Text: "nothing was clearly unusual", Runs: unexplained})
}
