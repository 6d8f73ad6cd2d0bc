package tasks

import (
	"context"
	"slices"
	"sync"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/words"
)

// loadProcedures returns the networks that questions are answered from: the saved ones, or the learned ones that are procedures.
func (h *Handler) loadProcedures(ctx context.Context) ([]*htn.Network, error) {
	return h.procedureNetworks.Load(ctx, func(ctx context.Context) ([]*htn.Network, error) {
		networks, err := h.LoadNetworks(ctx, Options{})
		if err != nil || h.saved != nil {
			return networks, err
		}
		return slices.DeleteFunc(networks, func(network *htn.Network) bool { return !network.IsProcedure() }), nil
	})
}

// AddSubtasks adds the names of tasks and subtasks to v.
func (h *Handler) AddSubtasks(ctx context.Context, v *question.Vocabulary) {
	for _, subtask := range h.session.Project.Subtasks {
		v.Words = append(v.Words, subtask.Phrase)
	}
	v.Subtasks = sync.OnceValue(func() []question.Action {
		networks, _ := h.loadProcedures(context.WithoutCancel(ctx)) // Answer reports the error
		return phrase.Map(listSubtaskNames(networks), func(name string) question.Action { return question.Action{Label: name} })
	})
	if h.saved != nil {
		for _, subtask := range v.Subtasks() {
			v.Words = append(v.Words, subtask.Label)
		}
	}
}

// Answer answers a question about the steps of a task.
func (h *Handler) Answer(ctx context.Context, q query.Query) (*answer.Answer, error) {
	if len(h.session.LogPaths) > 0 {
		if dataset, err := h.session.LoadActionSteps(ctx); err != nil {
			return nil, err
		} else if dataset.ActionErr != nil {
			return nil, query.AmbiguityError("That seems to ask about the steps of a task, and there is " + dataset.ActionErr.Error())
		}
	}
	networks, err := h.loadProcedures(ctx)
	if err != nil {
		return nil, err
	} else if len(networks) == 0 {
		return nil, query.AmbiguityError("That seems to ask about the steps of a task, and these logs do not show several runs going through one")
	}
	position := Position{Run: q.Run, At: q.At}
	var a *answer.Answer
	if hasAction := q.Action.Labels != nil; q.Kind == query.KindRemaining || q.Kind == query.KindSkipped || q.Kind == query.KindNext && !hasAction {
		a, err = h.answerAboutRun(ctx, q, position)
	} else {
		a, err = h.answerAboutNetwork(ctx, networks, q, position)
	}
	if err == nil {
		a.Blocks.Add(answer.RoleNote, "Read as: "+a.Interpretation)
	}
	return a, err
}

// findNode returns the step or subtask that actions refers to, or nil if network has none of its labels.
func findNode(network *htn.Network, actions query.Actions) (*htn.Node, error) {
	// Matching steps take precedence: "the frame" means the steps that mention it, even if the root's name does too.
	var steps, descendantSteps []string
	for n := range network.Root.All() {
		if slices.Contains(actions.Labels, n.Name) {
			descendantSteps = append(descendantSteps, n.ListSteps()...)
			if n.Kind == htn.Step {
				steps = append(steps, n.Name)
			}
		}
	}
	if descendantSteps == nil {
		return nil, nil
	}
	for _, candidateSteps := range [][]string{steps, descendantSteps} {
		candidateSteps = slices.Compact(slices.Sorted(slices.Values(candidateSteps)))
		for n := range network.Root.All() {
			if slices.Equal(candidateSteps, slices.Sorted(slices.Values(n.ListSteps()))) {
				return n, nil
			}
		}
	}
	return nil, query.AmbiguityError(`"` + actions.Name + `" could be any of ` + words.FormatTruncatedList(actions.Labels, 6) + "; name one")
}

func (h *Handler) answerAboutRun(ctx context.Context, q query.Query, position Position) (*answer.Answer, error) {
	if q.Kind == query.KindSkipped && len(h.session.LogPaths) == 0 {
		_, err := h.session.ListInputs()
		return nil, err
	}
	f, a, err := h.loadAttempt(ctx, Options{}, position)
	if err != nil {
		return nil, err
	}
	done := a.Corpus.DecodeSteps(a.Run)
	f.All = q.All
	switch q.Kind {
	case query.KindNext:
		return f.describeNext(a, a.Network.PredictProgress(done)), nil
	case query.KindRemaining:
		return f.describeRemaining(a, a.Network.PredictProgress(done)), nil
	}
	if a.isPartial {
		a.Violations = a.Network.PredictProgress(done).Violations
	} else {
		a.Violations = a.Network.Check(done)
	}
	if q.Action.Labels == nil {
		return f.describeSkipped(a), nil
	}
	node, err := findNode(a.Network, q.Action)
	if err != nil {
		return nil, err
	} else if node == nil {
		return nil, query.AmbiguityError("No other run of this task has " + q.Action.Name)
	}
	return f.describeSkippedNode(a, a.Network.FindLastInstance(node)), nil
}

func (h *Handler) answerAboutNetwork(ctx context.Context, networks []*htn.Network, q query.Query, position Position) (*answer.Answer, error) {
	f, err := h.loadTrainingFormatter(ctx)
	if err != nil {
		return nil, err
	}
	f.All = q.All
	var attempt *Attempt
	if position.Run != "" || position.At != "" {
		d, err := h.loadDemonstrations(ctx)
		if err != nil {
			return nil, err
		}
		a, err := h.findLoggedAttempt(d, Options{}, position)
		if err != nil {
			return nil, err
		}
		if runNetwork, _ := findNetwork(networks, a.Corpus); runNetwork != nil {
			networks, attempt = []*htn.Network{runNetwork}, &a
		}
	}
	var matches []queryNodes
	for _, network := range networks {
		p := queryNodes{network: network, first: network.Root, attempt: attempt}
		if q.Action.Labels != nil {
			p.first, err = findNode(network, q.Action)
		}
		if q.Instead.Labels != nil && err == nil {
			p.second, err = findNode(network, q.Instead)
		}
		if err != nil {
			return nil, err
		} else if p.first != nil && (p.second != nil || q.Instead.Labels == nil) {
			matches = append(matches, p)
		}
	}
	if i := slices.IndexFunc(matches, func(p queryNodes) bool { return q.Action.Name == p.network.Task }); i >= 0 {
		matches = matches[i : i+1]
	}
	if len(matches) == 0 {
		return nil, query.AmbiguityError("No task that I have learnt has " + words.FormatList(slices.DeleteFunc([]string{q.Action.Name, q.Instead.Name}, func(name string) bool { return name == "" }), "as well as"))
	} else if len(matches) > 1 {
		taskNames := phrase.Map(matches, func(p queryNodes) string { return p.network.Task })
		return nil, query.AmbiguityError("That could be about any of the tasks " + words.FormatTruncatedList(taskNames, 6) + "; name one, or a run of it")
	}
	p := matches[0]
	if p.second != nil && slices.ContainsFunc(p.first.ListSteps(), func(step string) bool { return slices.Contains(p.second.ListSteps(), step) }) {
		return nil, query.AmbiguityError("One of those two is the other, or a part of it; name two different steps")
	}
	if p.second != nil { // A precedes B if the first occurrence of A precedes the last occurrence of B
		p.second = p.network.FindLastInstance(p.second)
	}
	switch q.Kind {
	case query.KindHow:
		return f.describeHow(p), nil
	case query.KindNext:
		return f.describeSuccessors(p), nil
	case query.KindWhyOrder:
		return f.describeWhyOrder(p), nil
	}
	return f.describeReorder(p), nil
}
