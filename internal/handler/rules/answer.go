package rules

import (
	"context"
	"errors"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
)

// NewGroup converts the actions of a query.
func NewGroup(a query.Actions) policy.Group { return policy.Group{Name: a.Name, Actions: a.Labels} }

// ListSavedActions returns the saved policy's actions, and the scope of its concepts. Both are nil without a saved policy.
func (h *Handler) ListSavedActions() (labels []string, scope *expr.Scope) {
	if h.saved == nil {
		return nil, nil
	}
	return phrase.Map(h.saved.Model.MDP.Actions, func(u policy.ActionStats) string { return u.Action }), h.saved.Model.MDP.BuildScope()
}

// loadForQuery returns the policy of the logs with its formatter. The model is nil if there is only a saved policy.
func (h *Handler) loadForQuery(ctx context.Context, q query.Query) (model *Model, f formatter, err error) {
	if len(h.session.LogPaths) == 0 {
		err = h.checkModelKind()
	} else {
		model, err = h.LoadModel(ctx)
	}
	if err != nil {
		return nil, f, err
	}
	f = newFormatter(h.session, model)
	f.All = q.All
	return model, f, nil
}

// noteIgnoredFlags adds a note to an answer about all logs if q selects a run or a time.
func noteIgnoredFlags(a *answer.Answer, q query.Query, model *Model) *answer.Answer {
	if model != nil && (q.Run != "" || q.At != "") {
		a.Blocks.Add(answer.RoleNote, `This is about all of the logs; --run and --at pick the moment of a "why".`)
	}
	return a
}

// AnswerWhen states the condition of an action.
func (h *Handler) AnswerWhen(ctx context.Context, q query.Query) (*answer.Answer, error) {
	model, f, err := h.loadForQuery(ctx, q)
	if err != nil {
		return nil, err
	}
	var rules *policy.ActionRules
	if model != nil {
		rules, err = model.FindActionRules(ctx, NewGroup(q.Action))
	} else {
		rules = h.saved.Model.GetActionRules(NewGroup(q.Action))
	}
	if err != nil {
		return nil, err
	} else if rules == nil {
		return nil, errors.New("the saved policy has no rule for " + q.Action.Name + "; name the logs as well")
	}
	return noteIgnoredFlags(f.describeWhen(rules, q.IsAboutEnd), q, model), nil
}

// AnswerWhatIf counts the actions at the steps where q.Condition holds.
func (h *Handler) AnswerWhatIf(ctx context.Context, q query.Query) (*answer.Answer, error) {
	model, f, err := h.loadForQuery(ctx, q)
	if err != nil {
		return nil, err
	}
	var result *policy.WhatIfResult
	if model != nil {
		result, err = model.EvaluateWhatIf(ctx, q.Condition)
	} else {
		result, err = h.saved.Model.MDP.EvaluateWhatIf(q.Condition)
	}
	if err != nil {
		return nil, err
	}
	return noteIgnoredFlags(f.describeWhatIf(q.Condition.String(), result), q, model), nil
}

// AnswerPolicy states all rules in order.
func (h *Handler) AnswerPolicy(ctx context.Context, q query.Query) (*answer.Answer, error) {
	model, f, err := h.loadForQuery(ctx, q)
	if err != nil {
		return nil, err
	} else if model == nil {
		return f.describePolicy(h.saved.Model.Summary, h.saved.Model.MDP.Actions), nil
	}
	summary, err := h.LoadSummary(ctx, model)
	if err != nil {
		return nil, err
	}
	return noteIgnoredFlags(f.describePolicy(summary, model.Actions), q, model), nil
}

// AnswerAbilities lists the actions.
func (h *Handler) AnswerAbilities(ctx context.Context, q query.Query) (*answer.Answer, error) {
	model, f, err := h.loadForQuery(ctx, q)
	if err != nil {
		return nil, err
	} else if model == nil {
		return f.describeAbilities(h.saved.Model.MDP.Actions), nil
	}
	return noteIgnoredFlags(f.describeAbilities(model.Actions), q, model), nil
}

// AnswerWhy explains why an action was taken at one step, or why it was not.
func (h *Handler) AnswerWhy(ctx context.Context, q query.Query) (*answer.Answer, error) {
	model, f, err := h.loadForQuery(ctx, q)
	if err != nil {
		return nil, err
	} else if model == nil {
		return nil, session.UsageError(`a "why" is about one step, and a saved model holds none; name the logs as well`)
	}
	queried, instead := NewGroup(q.Action), NewGroup(q.Instead)
	from, to, err := session.SelectSteps(model.Scope.Steps, q.Run, q.At, h.session.Options.Zone)
	if err != nil {
		return nil, err
	}
	step, presupposed := to-1, instead
	if q.Kind == query.KindWhy {
		presupposed = queried
	}
	if q.At == "" && presupposed.Actions != nil {
		step = model.FindLatestStart(presupposed, from, to)
		if step < 0 {
			return f.describeNeverTaken(presupposed, phrase.Choose(q.Run == "", "", f.GetRun(from).ID)), nil
		}
	}
	taken := policy.NewSingletonGroup(model.GetAction(step))
	if queried.Actions == nil {
		queried = taken
	}
	if q.Kind == query.KindWhyNot && !queried.Has(taken.Name) {
		result, err := model.ExplainWhyNot(ctx, queried, step)
		if err != nil {
			return nil, err
		}
		f.relatedViolations, err = h.findRelatedViolations(model, step, append(convertFacts(result.Blockers, false), listReasonLiterals(result.TakenReason)...))
		return f.describeWhyNot(result, instead), err
	}
	reason, err := model.ExplainWhy(ctx, taken, step)
	if err != nil {
		return nil, err
	}
	if reason.Kind == policy.KindMemory {
		step = reason.StartStep
	}
	f.relatedViolations, err = h.findRelatedViolations(model, step, listReasonLiterals(reason))
	if q.Kind == query.KindWhyNot {
		return f.describeWhyNotTaken(queried, reason), err
	}
	return f.describeWhy(queried, reason), err
}

// A citedLiteral is a literal that an answer cites: one that was true, or one that was required and false.
type citedLiteral struct {
	concepts.Literal
	isTrue bool
}

func convertFacts(facts []policy.Fact, areTrue bool) []citedLiteral {
	return phrase.Map(facts, func(fact policy.Fact) citedLiteral { return citedLiteral{fact.Literal, areTrue} })
}

func listReasonLiterals(reason *policy.WhyResult) []citedLiteral {
	if reason == nil {
		return nil
	}
	literals := convertFacts(reason.SupportingLiterals, true)
	for _, alternative := range reason.BlockedActions {
		literals = append(literals, convertFacts(alternative.Blockers, false)...)
	}
	return literals
}

// A relatedViolation is a violated assumption that is related to a literal in an answer.
type relatedViolation struct {
	aat.Violation
	cited           citedLiteral
	aat.Association // set if the relation is inferred from the logs and not declared
}

// findRelatedViolations returns the assumptions that are violated at step and related to one of literals: by their
// declared affects list or, if they have none, by statistical association in the logs.
func (h *Handler) findRelatedViolations(model *Model, step int, literals []citedLiteral) (related []relatedViolation, err error) {
	for _, a := range h.session.Project.Assumptions {
		if _, err := model.Scope.EvaluateCondition(a.Condition.Expr); err != nil {
			return nil, h.session.LocateError(a.Condition, err)
		}
		h.warnAboutUnknownAffects(model, a)
	}
	violations, err := aat.Dataset{Scope: model.Scope, Checkers: h.session.ListCheckers()}.FindViolations(step)
	for _, v := range violations {
		affects := h.session.Project.Assumptions[slices.IndexFunc(h.session.Project.Assumptions, func(a project.Assumption) bool { return a.Name == v.Name })].AffectedNames
		for _, literal := range literals {
			candidate := relatedViolation{Violation: v, cited: literal}
			isRelated := slices.ContainsFunc(listDependencies(model, literal.Term), project.NewMatcher(affects))
			if affects == nil {
				truth, err := concepts.NewConjunction(literal.Literal).Evaluate(model.Scope)
				if err != nil {
					return nil, err
				}
				if !literal.isTrue {
					truth.True = truth.True.Complement()
				}
				candidate.Association, isRelated = v.TestAssociation(model.Scope.Steps.Source, truth.True)
			}
			if isRelated {
				related = append(related, candidate)
				break
			}
		}
	}
	return related, err
}

// listDependencies returns the names in t and, transitively, those in their definitions.
func listDependencies(model *Model, t *concepts.Term) []string {
	names := slices.Clone(t.Names)
	for i := 0; i < len(names); i++ {
		if definition := model.Scope.Definitions[names[i]]; definition != nil {
			names = append(names, slices.DeleteFunc(slices.Clone(definition.Names()), func(name string) bool { return slices.Contains(names, name) })...)
		}
	}
	return names
}

func (h *Handler) warnAboutUnknownAffects(model *Model, a project.Assumption) {
	names := phrase.Map(h.session.Project.Concepts, func(c project.Concept) string { return c.Name })
	for _, signal := range model.Scope.Steps.Signals() {
		names = append(names, signal.Name)
	}
	for _, name := range a.AffectedNames {
		if !slices.ContainsFunc(names, project.NewMatcher([]string{name})) {
			h.session.Warn("the assumption " + a.Name + " affects " + name + ", which is no concept or signal here; " + words.FormatSuggestion(name, names))
		}
	}
}
