package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/timeline"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
)

// A questionParser parses questions with one robot's vocabulary. Building it trains no model.
type questionParser struct {
	*question.Parser
	formatter phrase.Formatter
	actionErr error // why the logs have no action, if they have none
}

func (w *Workbench) parseQuestion(ctx context.Context, request Question) (query.Query, error) {
	if len(request.Text) > question.MaxLength {
		return query.Query{}, UsageError(fmt.Sprintf("the question has %s, and the limit is %s; ask one thing at a time, or name long conditions as concepts",
			words.FormatCount(len(request.Text), "byte"), words.FormatInt(question.MaxLength)))
	}
	parser, err := w.loadParser(ctx)
	if err != nil {
		return query.Query{}, err
	}
	request.Now = cmp.Or(request.Now, time.Now()).In(cmp.Or(w.Session.Options.Zone, time.UTC))
	q, err := w.parseWithAliases(ctx, parser, request)
	q.Now, q.All = request.Now, request.All
	return q, err
}

func (w *Workbench) loadParser(ctx context.Context) (*questionParser, error) {
	return w.parser.Load(ctx, func(ctx context.Context) (*questionParser, error) {
		if len(w.Session.LogPaths) > 0 {
			return w.buildLogParser(ctx)
		}
		saved := w.Session.Saved.GetSettings()
		formatter := phrase.NewFormatter(w.Session)
		formatter.Spec = saved.Action
		actions, scope := w.Rules.ListSavedActions()
		vocabulary := buildVocabulary(formatter, append(actions, w.Tasks.ListSavedTaskSteps()...))
		vocabulary.Scope = scope
		if w.Session.ModelKind == session.NetworkModel {
			w.Tasks.AddSubtasks(ctx, &vocabulary)
		}
		return &questionParser{Parser: question.NewParser(vocabulary), formatter: formatter}, nil
	})
}

func (w *Workbench) buildLogParser(ctx context.Context) (*questionParser, error) {
	dataset, err := w.Session.LoadActionSteps(ctx)
	if err != nil {
		return nil, err
	}
	history, err := w.Queries.LoadHistory(ctx)
	if err != nil {
		return nil, err
	}
	var labels []string
	if action := dataset.Scope.Steps.Action; action != nil {
		labels = slices.Sorted(slices.Values(action.Labels))
		if action.ComputeExtent().Count < action.Len() {
			labels = append(labels, policy.Background)
		}
	}
	formatter := phrase.NewFormatter(w.Session).WithSteps(dataset.Spec, dataset.Scope.Steps)
	vocabulary := buildVocabulary(formatter, append(labels, w.Tasks.ListSavedTaskSteps()...))
	w.Tasks.AddSubtasks(ctx, &vocabulary)
	if vocabulary.Actors, err = w.Recognition.ListActorPhrases(ctx); err != nil {
		return nil, err
	}
	vocabulary.Words = append(vocabulary.Words, question.ActorWords(vocabulary.Actors)...)
	vocabulary.Scope, vocabulary.Past = dataset.Scope, &history.Schema
	return &questionParser{question.NewParser(vocabulary), formatter, dataset.ActionErr}, nil
}

// buildVocabulary returns the phrases that formatter uses for actions and for the project's concepts.
func buildVocabulary(formatter phrase.Formatter, actions []string) (v question.Vocabulary) {
	indexByLabel := map[string]int{}
	addAction := func(label string) *question.Action {
		if _, found := indexByLabel[label]; !found {
			indexByLabel[label] = len(v.Actions)
			v.Actions = append(v.Actions, question.Action{Label: label, Phrases: []string{formatter.FormatAction(label)}})
		}
		return &v.Actions[indexByLabel[label]]
	}
	for _, label := range actions {
		addAction(label)
	}
	// A switch's name alone means turning it on.
	spec := formatter.Spec
	isSwitch := spec.Mapping == action.Boolean || spec.Mapping == action.Levels && len(actions) <= 2
	if on := slices.IndexFunc(v.Actions, func(a question.Action) bool { return a.Label == "true" || a.Label == "1" }); on >= 0 && isSwitch {
		v.Actions[on].Phrases = append(v.Actions[on].Phrases, spec.Signal, formatter.FormatSwitchName())
	}
	for _, c := range spec.Cases {
		addAction(c.Name) // a question may name an action that is defined but never taken
	}
	for _, declared := range formatter.Settings.Actions {
		name := declared.Name
		for _, label := range actions {
			if _, isExact := indexByLabel[declared.Name]; !isExact && words.Normalize(label) == words.Normalize(name) {
				name = label
			}
		}
		a := addAction(name)
		a.Phrases = append(a.Phrases, declared.Aliases...)
	}
	for _, c := range formatter.Settings.Concepts {
		positive, negative := formatter.FormatConcept(c.Name)
		v.Concepts = append(v.Concepts, question.Concept{Name: c.Name, Say: positive, Not: negative})
	}
	return v
}

// ListCompletions returns what a partly typed question can be completed from.
func (w *Workbench) ListCompletions(ctx context.Context) (timeline.Completions, error) {
	parser, err := w.loadParser(ctx)
	if err != nil {
		return timeline.Completions{}, err
	}
	return timeline.ListCompletions(ctx, parser.formatter, parser.Parser), ctx.Err()
}

// answerUnclear explains q.Error, and suggests questions that would be understood.
func (w *Workbench) answerUnclear(ctx context.Context, q query.Query) (*answer.Answer, error) {
	parser, err := w.loadParser(ctx)
	if err != nil {
		return nil, err
	}
	if area := question.FindForm(q.Error.Kind).Area; parser.actionErr != nil && (area == question.AreaPolicy || area == question.AreaTask) {
		if parser.Past.Stepwise {
			return nil, parser.actionErr
		}
		// A task table is valid without an action, so the error is in the question.
		q.Error = query.ParseError{Problem: "That seems to ask how I choose my actions, and there is " + parser.actionErr.Error()}
	}
	return parser.formatter.DescribeParseError(q.Error, parser.Vocabulary), nil
}
