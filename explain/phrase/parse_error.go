package phrase

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
)

// DescribeParseError returns the answer that names the phrase that was not understood, with questions that would be.
func (f Formatter) DescribeParseError(e query.ParseError, v question.Vocabulary) *answer.Answer {
	const maxListedCount = 12
	a := &answer.Answer{Kind: answer.KindUnclear}
	if e.Phrase != "" {
		a.Unknown = &answer.UnknownPhrase{Phrase: e.Phrase, NearestPhrases: e.Nearest}
	}
	var verbs []string
	for _, action := range v.Actions {
		if action.Label != policy.Background {
			verbs = append(verbs, f.FormatAction(action.Label))
		}
	}
	addSentence := func(format string, args ...any) { a.Blocks.Add(answer.RoleSentence, fmt.Sprintf(format, args...)) }
	_, _, isActor := v.AsIfTo("the " + strings.TrimPrefix(e.Phrase, "the "))
	isAboutActivity := question.IsAboutActivity(e.Kind)
	switch {
	case isActor:
		actor := v.Actors[0].Phrases[0]
		addSentence(`I cannot use "%s" in this question.`, e.Phrase)
		a.Unknown, a.Suggestions = nil, []string{"What was " + actor + " doing?", "What did " + actor + " do?"}
		if activities := v.Actors[0].Activities; len(activities) > 0 {
			a.Suggestions = append(a.Suggestions, "What do you do when "+actor+" is "+f.FormatActivity(activities[0].Label)+"?")
		}
	case e.Cause == query.UnknownAction && isAboutActivity:
		var labels []string
		for _, actor := range v.Actors {
			labels = append(labels, Map(actor.Activities, func(a question.Action) string { return a.Label })...)
		}
		addSentence(`I do not know the activity "%s". I know %s.`, e.Phrase, words.FormatTruncatedList(labels, maxListedCount))
	case e.Cause == query.UnknownName && isAboutActivity && e.Nearest != nil:
		addSentence(`I do not know who "%s" is. I watch %s.`, e.Phrase, words.FormatList(e.Nearest, "and"))
	case e.Cause == query.UnknownAction:
		addSentence(`I do not know the action "%s". In these logs I %s.`, e.Phrase, words.FormatTruncatedList(verbs, maxListedCount))
		for _, label := range e.Nearest {
			if slices.Contains(verbs, f.FormatAction(label)) {
				a.Suggestions = append(a.Suggestions, "When do you "+f.FormatAction(label)+"?")
			}
		}
	case e.Cause == query.UnknownCondition && f.Steps == nil:
		addSentence(`A saved model knows only its declared concepts and flags, and "%s" is not made of them. Name the logs as well.`, e.Phrase)
	case e.Cause == query.UnknownCondition:
		addSentence(`I do not know what "%s" means. Compare a signal with a value, or define it as a concept in debrief.yaml.`, e.Phrase)
		if e.Problem != "" {
			a.Blocks.Add(answer.RoleNote, "As an expression: "+e.Problem)
		}
		for _, condition := range e.Nearest {
			a.Suggestions = append(a.Suggestions, "What do you do when "+condition+"?")
		}
	case e.Cause == query.AmbiguousName:
		addSentence(`"%s" could be %s. Say which.`, e.Phrase, words.FormatList(e.Nearest, "or"))
	case e.Cause == query.UnknownName && e.Kind == query.KindHistory:
		addSentence(`I do not know "%s", and leaving it out would answer another question.`, e.Phrase)
		if e.Nearest != nil {
			addSentence("The nearest that I know: %s.", words.FormatList(e.Nearest, "and"))
		}
		a.Blocks.Add(answer.RoleNote, "If it is another name for something, add --means "+shellescape.Quote(e.Phrase+"=NAME")+" once, and I will remember.")
	case e.Cause == query.MisplacedPhrase && e.Problem != "":
		addSentence(`I cannot use "%s" here: %s.`, e.Phrase, e.Problem)
	case e.Phrase != "":
		addSentence(`I cannot place "%s" in this question, and leaving it out would answer another.`, e.Phrase)
		a.Suggestions = listExamples(e.Kind, verbs, v)
	case e.Problem != "":
		addSentence("%s.", e.Problem)
		a.Suggestions = listExamples(query.KindHistory, verbs, v)
	default:
		addSentence("I did not understand the question. `debrief help ask` lists the kinds that I do.")
		a.Suggestions = listExamples(query.KindUnclear, verbs, v)
	}
	if a.Suggestions != nil {
		addSentence("You could ask:")
	}
	AddItems(&a.Blocks, a.Suggestions)
	return a
}

// listExamples returns questions about this robot that resemble those of kind.
func listExamples(kind query.Kind, verbs []string, v question.Vocabulary) (examples []string) {
	if form := question.FindForm(kind); form.Area == question.AreaHealth {
		return form.Examples
	}
	if v.Past.Runs != nil && (kind == query.KindHistory || !v.Past.Stepwise) {
		examples = []string{"What did you do?", "What was your longest task?"}
		if task, ok := v.Past.Field(query.Task); ok && len(task.Labels) > 0 {
			examples = append(examples, "How many "+task.Labels[0]+" tasks were there?", "When was your last "+task.Labels[0]+" task?")
		}
		return examples
	}
	if len(verbs) > 0 {
		examples = []string{"When do you " + verbs[0] + "?", "Why did you " + verbs[0] + "?", "Why didn't you " + verbs[len(verbs)-1] + "?"}
	}
	return append(examples, "What can you do?", "How do you decide what to do?")
}
