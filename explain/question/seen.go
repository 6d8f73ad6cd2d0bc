package question

import (
	"regexp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/words"
)

// An Actor is someone whose activities can be recognised.
type Actor struct {
	Phrases    []string // that name them
	Activities []Action
	Column     string // that holds them
}

// anyone are the words that mean whoever is watched.
var anyone = strings.Fields(`person people worker coworker co human operator colleague user man woman subject participant teammate partner player
	actor performer he she they someone somebody anyone anybody guy arm`)

func (v Vocabulary) namesActor(word string) bool {
	return slices.ContainsFunc(v.Actors, func(a Actor) bool {
		return slices.ContainsFunc(a.Phrases, func(phrase string) bool { return strings.EqualFold(strings.TrimPrefix(phrase, "the "), word) })
	})
}

// groundActor finds who is meant, and makes their activities the actions that the rest of the question can name.
func (s *sentence) groundActor(q *query.Query) *query.ParseError {
	if len(s.Actors) == 0 {
		return &query.ParseError{Problem: "That asks what someone was doing, and I know no activities; learn some with `debrief activity train`, and give the model with -m"}
	}
	if first, last := s.phrase(tagCondition); first >= 0 {
		phrase := strings.TrimSuffix(strings.TrimSuffix(s.meant(first, last), "'s"), "’s")
		said := stems(phrase, articles, []string{"that", "this", "our"})
		q.Actor = slices.IndexFunc(s.Actors, func(a Actor) bool {
			return slices.ContainsFunc(a.Phrases, func(name string) bool { return slices.Equal(stems(name, articles), said) })
		})
		if q.Actor < 0 && (len(s.Actors) > 1 || len(stems(phrase, articles, anyone, []string{"that", "this", "our"})) > 0) {
			doubt := &query.ParseError{Phrase: phrase, Cause: query.UnknownName}
			for _, a := range s.Actors {
				doubt.Nearest = append(doubt.Nearest, a.Phrases[0])
			}
			return doubt
		}
		q.Actor = max(0, q.Actor)
		for _, u := range s.units[first : last+1] {
			u.tag = tagPerson // so that it is not read as a condition
		}
	}
	q.IsPresent = slices.ContainsFunc(s.units, func(u *unit) bool { return u.is("is", "are") }) && !slices.ContainsFunc(s.units, func(u *unit) bool { return u.is("when") })
	watching := *s.Parser
	watching.Actions, s.Parser = s.Actors[q.Actor].Activities, &watching
	return nil
}

// ActorWords lists the words of actors and their activities, none of which is a slip of the keys.
func ActorWords(actors []Actor) (all []string) {
	for _, actor := range actors {
		all = append(all, words.SplitLower(strings.Join(actor.Phrases, " "))...)
		for _, a := range actor.Activities {
			all = append(all, words.SplitLower(a.Label+" "+strings.Join(a.Phrases, " "))...)
		}
	}
	return all
}

func isRobot(word string) bool { return word == "you" || word == "your" || word == "robot" }

// AsIfTo rewords a question about an actor as if it were put to them: "when did the worker wave?" gives "when did you wave?".
// If it names none, or speaks of the robot as well, it stays as it is.
func (v Vocabulary) AsIfTo(text string) (actor int, reworded string, named bool) {
	const auxiliary = `(?i)\b(?:(was|is|does|has|did you see|have you seen) )?`
	forms := map[string]string{"": "", "was": "were ", "is": "are ", "does": "do ", "has": "have ", "did you see": "did ", "have you seen": "have "}
	for actor, a := range v.Actors {
		var names []string
		for _, phrase := range a.Phrases {
			names = append(names, regexp.QuoteMeta(strings.TrimPrefix(phrase, "the ")))
		}
		subject := `(?:the|that|this|my|our|your) (?:` + strings.Join(names, "|") + `)`
		if len(v.Actors) == 1 {
			subject += `|(?:the|that|this|my|our|your) (?:co-worker|` + strings.Join(anyone, "|") + `)|he|she|they`
		}
		pattern := regexp.MustCompile(auxiliary + `(?:` + subject + `|` + regexp.QuoteMeta(a.Phrases[0]) + `)(['’]s)?\b`)
		if rest := pattern.ReplaceAllString(text, ""); rest == text || slices.ContainsFunc(words.SplitLower(rest), isRobot) {
			continue
		}
		return actor, pattern.ReplaceAllStringFunc(text, func(said string) string {
			parts := pattern.FindStringSubmatch(said)
			if parts[2] != "" {
				return strings.TrimLeft(parts[1]+" your", " ")
			}
			return forms[strings.ToLower(parts[1])] + "you"
		}), true
	}
	return 0, text, false
}
