package explain

import (
	"cmp"
	"context"
	"time"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/timeline"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A Question is a request in English.
type Question struct {
	Text string
	// Run and At select the run and the time, as Text can. The default is the latest start of X for "why did you X",
	// and otherwise the last step.
	Run, At string
	// Now is the reference for "today" and "two hours ago". The zero value is the current time.
	Now time.Time
	// All removes the limits on the number of clauses and rows in the answer.
	All bool
	// Clarify, if set, is called with a phrase that is not understood, and returns a replacement or "".
	// Once the question is understood, the replacements are saved as by [Workbench.Teach].
	Clarify func(answer.UnknownPhrase) string
}

// Ask answers a question. One that is not understood is not an error: the answer has kind Unclear and names the phrase.
func (w *Workbench) Ask(ctx context.Context, question Question) (*answer.Answer, error) {
	q, err := w.parseQuestion(ctx, question)
	if err != nil {
		return nil, err
	}
	return w.answerQuestion(ctx, q, question)
}

// AskAt is Ask with cursor as the default run and time, for the queries whose scope is a run or an instant.
// It also returns where the logs support the answer.
func (w *Workbench) AskAt(ctx context.Context, t *timeline.Timelines, question Question, cursor timeline.Cursor) (*timeline.AnswerEvidence, error) {
	q, err := w.parseQuestion(ctx, question)
	if err != nil {
		return nil, err
	}
	if scope := w.routes[q.Kind].scope(q); scope != query.ScopeLog && q.Runs == nil && q.Within == nil {
		run, at := t.FormatCursor(cursor)
		if q.At == "" && scope == query.ScopeInstant {
			question.Run, question.At = run, at
		} else if _, err := t.ParseCursor(run, q.At); err == nil {
			question.Run = run
		}
	}
	a, err := w.answerQuestion(ctx, q, question)
	if err != nil {
		return nil, err
	}
	history, _ := w.Queries.LoadHistory(ctx) // parseQuestion has loaded it
	return t.FindEvidence(a, q, history), nil
}

func (w *Workbench) answerQuestion(ctx context.Context, q query.Query, question Question) (*answer.Answer, error) {
	if a, err := w.answerActorHistory(ctx, q, question); a != nil || err != nil {
		return a, err
	}
	a, err := w.executeWithFlags(ctx, q, question)
	if err != nil {
		return nil, err
	}
	noteSubstitutions(a, q.Substitutions)
	return a, nil
}

func (w *Workbench) executeWithFlags(ctx context.Context, q query.Query, question Question) (*answer.Answer, error) {
	if err := mergeFlags(&q, question); err != nil {
		return nil, err
	}
	return w.Execute(ctx, q)
}

// mergeFlags copies question.Run and question.At to q, whose own run and time must not contradict them.
func mergeFlags(q *query.Query, question Question) error {
	if len(q.Runs) > 0 && question.Run != "" && (len(q.Runs) > 1 || q.Runs[0] != question.Run) {
		return UsageError("the question names run " + words.FormatList(q.Runs, "and") + ", and --run names " + question.Run + "; leave out one of them")
	} else if q.At != "" && question.At != "" && q.At != question.At && q.At != question.At+"s" {
		return UsageError("the question names the time " + q.At + ", and --at names " + question.At + "; leave out one of them")
	}
	q.Run, q.At = question.Run, cmp.Or(q.At, question.At)
	if len(q.Runs) == 1 {
		q.Run = q.Runs[0]
	}
	return nil
}
