// Package rules answers questions about the policy: when, why, why not and what if. It also shows, saves, merges
// and compares policies, and teaches concepts by example.
package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Handler serves the queries and commands of the policy. It is safe for concurrent use.
type Handler struct {
	// MaxSampleBytes limits the total size of the files on which Learn discovers concepts, and thus its memory use.
	MaxSampleBytes int64

	session *session.Session
	saved   *savedPolicy // nil unless -m names a policy
	model   session.Lazy[*Model]
	summary session.Lazy[*policy.Summary]
}

// A Model is the policy of a log, with the definition of its action.
type Model struct {
	*policy.Policy
	Spec action.Spec
}

// New returns the handler for s.
func New(s *session.Session) *Handler {
	saved, _ := s.Saved.(*savedPolicy)
	return &Handler{MaxSampleBytes: 256 << 20, session: s, saved: saved}
}

type formatter struct {
	phrase.Formatter
	relatedViolations []relatedViolation // the violated assumptions that a why or why-not answer mentions
}

// newFormatter returns a formatter for model or, if model is nil, for the saved policy alone.
func newFormatter(s *session.Session, model *Model) formatter {
	f := formatter{Formatter: phrase.NewFormatter(s)}
	if model != nil {
		f.Formatter = f.WithSteps(model.Spec, model.Scope.Steps)
	}
	return f
}

// BuildModel labels the steps of log and prepares the search for rules on them.
func (h *Handler) BuildModel(log *runlog.Log) (*Model, error) {
	spec, scope, err := h.session.LabelSteps(log, false)
	if err != nil {
		return nil, err
	}
	if scope.Steps.Action.ComputeExtent().Count == 0 && spec.Cases == nil || scope.Steps.Len() == 0 {
		return nil, fmt.Errorf("%s has no values, so there are no actions to explain; check the log with `debrief info`, or name another signal with --action-column", spec.Signal)
	}
	conceptNames, err := h.session.ValidateConcepts(scope)
	if err != nil {
		return nil, err
	}
	h.warnAboutUnknownActions(scope.Steps.Action.Labels)
	h.session.ReportStage("finding rules")
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{Declared: conceptNames, IsActionSignal: spec.MatchActionSignals(scope), IsIgnored: project.NewMatcher(h.session.Project.IgnorePatterns), Seed: h.session.Seed})
	return &Model{policy.New(scope, vocabulary, policy.Options{MaxLiterals: h.session.Options.MaxLiterals, Seed: h.session.Seed}), spec}, nil
}

// warnAboutUnknownActions warns about each action in the project file whose name looks like a typo of one of labels.
func (h *Handler) warnAboutUnknownActions(labels []string) {
	for _, a := range h.session.Project.Actions {
		if nearest := words.FindNearest(a.Name, labels, 1); a.Condition.Expr == nil && nearest != nil && words.Normalize(nearest[0]) != words.Normalize(a.Name) &&
			!slices.ContainsFunc(h.session.Project.Actions, func(other project.Action) bool { return other.Name == nearest[0] }) {
			h.session.Warn(fmt.Sprintf("%s names the action %s, which is not in these logs; did you mean %s?", cmp.Or(h.session.Project.Path, h.session.Options.Model), a.Name, nearest[0]))
		}
	}
}

// LoadModel returns the model of the session's logs. With a saved policy, it uses that policy's rules.
func (h *Handler) LoadModel(ctx context.Context) (*Model, error) {
	return h.model.Load(ctx, func(ctx context.Context) (*Model, error) {
		log, err := h.session.LoadLog(ctx)
		if err != nil {
			return nil, err
		}
		model, err := h.BuildModel(log)
		if err == nil && h.saved != nil {
			err = h.session.LocateError(project.Expression{}, model.ApplyModel(h.saved.Model))
		}
		return model, err
	})
}

// LoadSummary returns the ordered rules of model, which must come from LoadModel.
func (h *Handler) LoadSummary(ctx context.Context, model *Model) (*policy.Summary, error) {
	return h.summary.Load(ctx, func(ctx context.Context) (*policy.Summary, error) { return model.Summarize(ctx) })
}

// A policyView is the complete policy, from the logs or else from the saved model.
type policyView struct {
	formatter
	summary         *policy.Summary
	actions         []policy.ActionStats
	mdp             *policy.MDP
	excludedSignals []concepts.Exclusion
}

func (h *Handler) loadView(ctx context.Context, needsMDP bool) (policyView, error) {
	if err := h.checkModelKind(); err != nil {
		return policyView{}, err
	} else if len(h.session.LogPaths) == 0 {
		model := h.saved.Model
		return policyView{newFormatter(h.session, nil), model.Summary, model.MDP.Actions, model.MDP, nil}, nil
	}
	model, err := h.LoadModel(ctx)
	if err != nil {
		return policyView{}, err
	}
	v := policyView{formatter: newFormatter(h.session, model), actions: model.Actions}
	v.summary, err = h.LoadSummary(ctx, model)
	if err == nil && needsMDP {
		v.mdp, err = model.BuildMDP(model.ListConcepts(v.summary))
		v.excludedSignals = model.ListExclusions()
	}
	return v, err
}

// Show returns the policy as ordered rules.
func (h *Handler) Show(ctx context.Context) (*answer.PolicyListing, error) {
	v, err := h.loadView(ctx, false)
	if err != nil {
		return nil, err
	}
	return v.describeSummary(v.summary, v.actions), nil
}

// ShowFromLogs is Show for a session with logs. It accepts a saved model of any kind.
func (h *Handler) ShowFromLogs(ctx context.Context) (*answer.PolicyListing, error) {
	model, err := h.LoadModel(ctx)
	if err != nil {
		return nil, err
	}
	summary, err := h.LoadSummary(ctx, model)
	if err != nil {
		return nil, err
	}
	return newFormatter(h.session, model).describeSummary(summary, model.Actions), nil
}

// FormatGraph returns the policy and its transitions in Graphviz's DOT language.
func (h *Handler) FormatGraph(ctx context.Context) (string, error) {
	v, err := h.loadView(ctx, true)
	if err != nil {
		return "", err
	}
	return v.formatGraph(v.summary, v.mdp.CountRuleTransitions(v.summary.Rules)), nil
}

// ListConcepts lists the declared concepts and the discovered ones that the policy uses.
func (h *Handler) ListConcepts(ctx context.Context) (*answer.Concepts, error) {
	v, err := h.loadView(ctx, true)
	if err != nil {
		return nil, err
	}
	return v.describeConcepts(v.mdp, v.excludedSignals), nil
}
