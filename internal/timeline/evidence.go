package timeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/history"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// An AnswerEvidence is an answer with the positions in the logs that support it.
type AnswerEvidence struct {
	*answer.Answer
	// Evidence has the start of each supporting occurrence, and Exceptions that of each contradicting one. Both are sorted.
	Evidence, Exceptions []Cursor
	// PlottedSignals are the quantities that the answer depends on.
	PlottedSignals []answer.PlottedSignal
	// Focus is the instant that the answer refers to, or nil if that is the current cursor.
	Focus *Cursor
}

// FindEvidence locates the evidence for a, which answers q. index may be nil unless q is a history query.
func (t *Timelines) FindEvidence(a *answer.Answer, q query.Query, index *history.History) *AnswerEvidence {
	r := t.findStepEvidence(a, q)
	if op := q.History.Operation; a.QueryResult != nil && (r.Evidence == nil || op != query.Max && op != query.Min && op != query.At) {
		if starts := t.findRowStarts(index, q, a); starts != nil {
			r.Evidence = starts
		}
	}
	if namesRunOrTime := q.Runs != nil || q.At != "" || q.Within != nil; namesRunOrTime && a.Moment != nil && r.Focus == nil {
		r.Focus = &Cursor{t.dataset.Scope.Steps.Log.FindRunByID(a.Run), a.At}
	}
	return r
}

func (t *Timelines) findStepEvidence(a *answer.Answer, q query.Query) *AnswerEvidence {
	r := &AnswerEvidence{Answer: a}
	var where *expr.Expr
	if i := slices.IndexFunc(a.Blocks, func(b answer.Block) bool { return b.Expr != nil }); i >= 0 {
		where = a.Blocks[i].Expr
	}
	conditions := phrase.Map(a.Blockers, func(b answer.Blocker) *expr.Expr { return b.Expr })
	for _, rule := range a.Rules {
		conditions = append(conditions, rule.Expr)
	}
	switch {
	case a.Diagnoses != nil:
		for _, d := range a.Diagnoses {
			for _, f := range d.Findings {
				r.Evidence = t.appendCursor(r.Evidence, answer.Moment{Run: d.Run, At: f.Onset})
				r.PlottedSignals = append(r.PlottedSignals, t.ListFindingSignals(f)...)
			}
		}
	case a.QueryResult != nil:
		for _, task := range a.Tasks {
			r.Evidence = t.appendCursor(r.Evidence, task.Moment)
		}
	case a.Kind == answer.KindPolicy && where != nil: // its check lists the steps that the rules mispredict
		mispredicted := t.evaluate(where)
		r.Evidence, r.Exceptions = t.findOccurrenceStarts(mispredicted.False), t.findOccurrenceStarts(mispredicted.True)
	case a.Start != nil || a.Stop != nil:
		supporting, contradicting := t.evaluate(nil).True, t.evaluate(nil).True
		for i, rule := range []*answer.Rule{a.Start, a.Stop} {
			if rule != nil {
				changes, matched := t.evaluate(t.buildActionCondition([]string{"starts", "ends"}[i], rule.Action, q)).True, t.evaluate(rule.Expr).True
				supporting, contradicting = supporting.Union(changes.Intersection(matched)), contradicting.Union(changes.Difference(matched))
				conditions = append(conditions, rule.Expr)
			}
		}
		r.Evidence, r.Exceptions = t.findOccurrenceStarts(supporting), t.findOccurrenceStarts(contradicting)
	case a.Rules != nil && a.Kind != answer.KindWhatIf:
		taken, matched := t.evaluate(t.buildActionCondition("", a.Rules[0].Action, q)).True, t.evaluate(a.Rules[0].Expr).True
		r.Evidence, r.Exceptions = t.findOccurrenceStarts(taken.Intersection(matched)), t.findOccurrenceStarts(taken.SymmetricDifference(matched))
	case where != nil:
		r.Evidence, conditions = t.findOccurrenceStarts(t.evaluate(where).True), append([]*expr.Expr{where}, conditions...)
	}
	if a.Diagnoses != nil && r.Evidence != nil {
		r.Focus = new(r.Evidence[0])
	}
	slices.SortFunc(r.Evidence, Cursor.Compare)
	r.Evidence = slices.Compact(r.Evidence)
	for _, assumption := range t.session.Project.Assumptions {
		if slices.Contains(a.Violations, assumption.Name) {
			conditions = append([]*expr.Expr{assumption.Condition.Expr}, conditions...)
		}
	}
	r.PlottedSignals = append(r.PlottedSignals, t.ListComparedSignals(conditions...)...)
	return r
}

// findRowStarts returns the starts of the rows that a counts, or nil if q alone does not determine them.
func (t *Timelines) findRowStarts(index *history.History, q query.Query, a *answer.Answer) (starts []Cursor) {
	log, selection := t.dataset.Scope.Steps.Log, q.History.Selection
	if len(q.Runs) == 1 {
		selection.Run, _ = session.ResolveRunID(log, q.Runs[0]) // cannot fail: q has been answered
	}
	if err := index.Starts(selection, func(run int, start int64) { starts = append(starts, Cursor{run, log.Runs[run].ToDisplayTime(start)}) }); err != nil || len(starts) != a.MatchCount {
		return nil
	}
	slices.SortFunc(starts, Cursor.Compare)
	return slices.Compact(starts)
}

func (t *Timelines) appendCursor(cursors []Cursor, m answer.Moment) []Cursor {
	if run := t.dataset.Scope.Steps.Log.FindRunByID(m.Run); run >= 0 {
		return append(cursors, Cursor{run, m.At})
	}
	return cursors
}

// buildActionCondition returns the condition for the action or queried group called name, wrapped in function unless that is empty.
func (t *Timelines) buildActionCondition(function, name string, q query.Query) *expr.Expr {
	group := policy.NewSingletonGroup(name)
	if name == q.Action.Name && q.Action.Labels != nil {
		group = rules.NewGroup(q.Action)
	}
	return phrase.ParseCondition(function + "(" + group.FormatExpression(t.formatter.ActionColumn) + ")")
}

// evaluate returns the truth of condition at each step. It is unknown everywhere if condition is nil or is about other rows than the steps.
func (t *Timelines) evaluate(condition *expr.Expr) expr.Truth {
	if condition != nil {
		if truth, err := t.dataset.Scope.EvaluateCondition(condition); err == nil {
			return truth
		}
	}
	empty := bitset.New(uint(t.dataset.Scope.Steps.Len()))
	return expr.Truth{True: empty, False: empty}
}

// findOccurrenceStarts returns the first step of each maximal span of steps with one action.
func (t *Timelines) findOccurrenceStarts(steps *bitset.BitSet) (starts []Cursor) {
	source, action, run := t.dataset.Scope.Steps.Source, t.dataset.Scope.Steps.Action, 0
	for step := range steps.EachSet() {
		for int(step) >= source.RunBounds[run+1] {
			run++
		}
		if int(step) == source.RunBounds[run] || !steps.Test(step-1) || action != nil && cmp.Compare(action.At(int(step)), action.At(int(step)-1)) != 0 {
			starts = append(starts, t.getStepCursor(int(step)))
		}
	}
	return starts
}

// ListComparedSignals returns the quantities that conditions compare with constants.
func (t *Timelines) ListComparedSignals(conditions ...*expr.Expr) (signals []answer.PlottedSignal) {
	valid := slices.DeleteFunc(slices.Clone(conditions), func(e *expr.Expr) bool { return e == nil })
	for _, bound := range t.dataset.Scope.Definitions.FindBounds(valid...) {
		source := bound.Measure.String()
		if names := bound.Measure.Names(); len(names) == 1 && source == t.dataset.Scope.FormatName(names[0]) && t.isRecorded(names[0]) {
			source = names[0]
		}
		signals = append(signals, answer.PlottedSignal{Source: source, Thresholds: bound.Thresholds})
	}
	return signals
}

func (t *Timelines) isRecorded(name string) bool {
	signal, ok := t.dataset.Scope.Steps.LookupSignal(name)
	return ok && signal.Role == runlog.SignalRole
}

// ListFindingSignals returns the quantities to plot for finding, the primary one first.
func (t *Timelines) ListFindingSignals(finding answer.Finding) (signals []answer.PlottedSignal) {
	const maxSignalCount = 3
	for _, a := range t.session.Project.Assumptions {
		if a.Name == finding.Assumption {
			signals = t.ListComparedSignals(a.Condition.Expr)
		}
	}
	for _, name := range finding.Signals {
		if t.dataset.Scope.Steps.ListArrayElements(name) != nil {
			name = "min(" + expr.FormatName(name) + ")"
		} else if !t.isRecorded(name) || strings.EqualFold(name, t.formatter.ActionColumn) {
			continue
		}
		if len(signals) < maxSignalCount && !slices.ContainsFunc(signals, func(s answer.PlottedSignal) bool { return s.Source == name || s.Source == "abs("+name+")" }) {
			signals = append(signals, answer.PlottedSignal{Source: name})
		}
	}
	return signals
}
