package question

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/words"
)

// plainOpenings are those of the questions that debrief itself suggests, as words.SplitLower spells them.
var plainOpenings = []struct {
	words string
	kind  query.Kind
}{{"when do you ", query.KindWhen}, {"why did you not ", query.KindWhyNot}, {"why did you ", query.KindWhy}, {"why didn t you ", query.KindWhyNot}}

// literally reads a plain opening and then an action in exactly the robot's words. Those can be
// any words, so the tagger may miss them: "place the frame" has a noun for its verb.
func (v Vocabulary) literally(text string) (query.Query, bool) {
	said := strings.Join(words.SplitLower(text), " ")
	for _, opening := range plainOpenings {
		rest, opens := strings.CutPrefix(said, opening.words)
		names := func(phrase string) bool { return strings.Join(words.SplitLower(phrase), " ") == rest }
		if !opens || !slices.ContainsFunc(v.Actions, func(a Action) bool { return names(a.Label) || slices.ContainsFunc(a.Phrases, names) }) {
			continue
		}
		action, doubt := v.action(rest)
		return query.Query{Kind: opening.kind, Action: action}, doubt == nil
	}
	return query.Query{}, false
}
