package timeline

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/runlog"
)

// SuggestQuestions returns questions about c, most relevant first. It trains no model.
func (t *Timelines) SuggestQuestions(c Cursor) (questions []string) {
	add := func(applies bool, question string) {
		if applies {
			questions = append(questions, question)
		}
	}
	hasFailed := t.Runs[c.Run].HasFailed
	action, nearbyActions, hasAction := t.findActions(c)
	add(hasFailed, "Why did you fail?")
	add(hasAction, "Why did you "+t.formatter.FormatAction(action)+"?")
	for _, other := range nearbyActions {
		add(true, "Why didn't you "+t.formatter.FormatAction(other)+"?")
	}
	add(action != "", "When do you "+t.formatter.FormatAction(action)+"?")
	add(t.canForecast(), "Will you succeed?")
	add(!hasFailed, "Did anything unusual happen?")
	add(len(t.alignmentScores) > 0 || !hasAction, "What do you assume?")
	return questions
}

// SuggestWhyQuestion asks for the cause of the action at c or, if the logs have no action, for what went wrong.
func (t *Timelines) SuggestWhyQuestion(c Cursor) string {
	if action, _, hasAction := t.findActions(c); hasAction {
		return "Why did you " + t.formatter.FormatAction(action) + "?"
	}
	return phrase.Choose(t.Runs[c.Run].HasFailed, "Why did you fail?", "Did anything unusual happen?")
}

// findActions returns the action at c, which may be empty, and the nearest different one after and before it.
// hasAction is false if the logs have no action or the run has no steps.
func (t *Timelines) findActions(c Cursor) (action string, nearby []string, hasAction bool) {
	const maxStepDistance = 20_000
	column := t.dataset.Scope.Steps.Action
	first, end := t.dataset.Scope.Steps.Source.GetRowRange(c.Run)
	if column == nil || first == end {
		return "", nil, false
	}
	step, values := max(first, t.findStep(c)), column.ReadAll()
	for _, direction := range []int{1, -1} {
		for other := step; other >= max(first, step-maxStepDistance) && other < min(end, step+maxStepDistance); other += direction {
			if v := values[other]; v != values[step] && !runlog.IsMissing(v) && !slices.Contains(nearby, column.Format(v)) {
				nearby = append(nearby, column.Format(v))
				break
			}
		}
	}
	return column.Format(values[step]), nearby, true
}

// Completions holds the candidates for completing a partly typed question.
type Completions struct {
	Questions []string // complete ones, in the robot's words
	Phrases   []string // its actions, concepts, signals, tasks and locations
}

// ListCompletions returns the completions that parser understands.
func ListCompletions(ctx context.Context, f phrase.Formatter, parser *question.Parser) Completions {
	var questions, phrases []string
	v := parser.Vocabulary
	const maxLabelCount = 2000
	for _, a := range v.Actions {
		verb := f.FormatAction(a.Label)
		questions = append(questions, "Why did you "+verb+"?", "Why didn't you "+verb+"?", "When do you "+verb+"?")
		phrases = append(phrases, a.Phrases...)
	}
	for _, c := range v.Concepts {
		for _, text := range []string{c.Say, c.Not} {
			text = strings.TrimSpace(toSecondPerson.Replace(" " + text + " "))
			questions, phrases = append(questions, "What do you do when "+text+"?"), append(phrases, text)
		}
		phrases = append(phrases, c.Name)
	}
	for _, form := range question.Forms {
		if form.Area == question.AreaHealth || slices.Contains([]query.Kind{query.KindAbilities, query.KindPolicy, query.KindNext, query.KindRemaining, query.KindSkipped}, form.Kind) {
			questions = append(questions, form.Examples...)
		}
	}
	for _, field := range v.Past.Fields {
		phrases = append(phrases, field.Labels[:min(len(field.Labels), maxLabelCount)]...)
	}
	for _, signal := range v.Scope.Steps.Signals() {
		phrases = append(phrases, v.Scope.FormatName(signal.Name))
	}
	slices.Sort(phrases)
	questions = slices.DeleteFunc(append(questions, "What are you doing?", "What did you do?"), func(text string) bool {
		return ctx.Err() != nil || parser.Parse(text, time.Now(), nil).Kind == query.KindUnclear
	})
	return Completions{questions, slices.Compact(phrases)}
}

// toSecondPerson converts the robot's first-person phrases to questions addressed to it.
var toSecondPerson = strings.NewReplacer(" I am ", " you are ", " I was ", " you were ", " I ", " you ", " my ", " your ")
