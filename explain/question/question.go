// Package question reads an English question into a typed [query.Query], after Perera and Veloso (2018).
//
// The words are first matched with what is known: general phrases, the robot's
// own [Vocabulary], times, and what people have taught ([Knowledge]). A
// conditional random field then tells the kind of question and the part that
// each word plays, and the tagged words are grounded in the log.
//
// A word is never dropped. The tagger may pass over only those that are known to
// add nothing to that kind of question, and every other must find a place in the
// query. If one does not, the query is [query.KindUnclear] and says which it was.
package question

import (
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/query"
)

// MaxLength is the most bytes that a question may have.
const MaxLength = 2000

// A Form is one kind of question. To add one, give it a row in Forms and a file
// of templates in testdata/corpus, and run go generate.
type Form struct {
	Kind     query.Kind
	Area     Area
	Examples []string // for help and completion
	corpus   string   // the name of its file of templates
	// slots are the phrases that it may have, and needs those that it must.
	slots, needs tags
}

// Forms lists the questions that can be asked.
var Forms = []Form{
	{query.KindWhen, AreaPolicy, []string{"When do you charge?"}, "when", setOf(tagAction), setOf(tagAction)},
	{query.KindWhy, AreaPolicy, []string{"Why did you halt?"}, "why", setOf(tagAction, tagTime), 0},
	{query.KindWhyNot, AreaPolicy, []string{"Why didn't you inspect the part?", "Why did you wait instead of inspecting?"}, "why-not", setOf(tagAction, tagInstead, tagTime), setOf(tagAction)},
	{query.KindWhatIf, AreaPolicy, []string{"What do you do when the battery is below 10?"}, "what-if", setOf(tagCondition), setOf(tagCondition)},
	{query.KindAbilities, AreaPolicy, []string{"What can you do?"}, "abilities", 0, 0},
	{query.KindPolicy, AreaPolicy, []string{"How do you decide what to do?"}, "policy", 0, 0},
	{query.KindHistory, AreaHistory, []string{"How many deliveries did you make last week?", "How long does it usually take to get to the lab?", "What was your longest task?",
		"Did you charge yesterday?", "When did you last fail?", "Where did you go this morning?", "What did you do in run 3?", "What are you doing?",
		"What was your top speed?", "What was your battery at 40 s?"}, "history", historyTags, 0},
	{query.KindFailure, AreaHealth, []string{"Why did you fail?"}, "failure", setOf(tagTime), 0},
	{query.KindAnomalies, AreaHealth, []string{"Did anything unusual happen?"}, "unusual", setOf(tagTime), 0},
	{query.KindInTime, AreaHealth, []string{"Will you finish in time?"}, "in-time", setOf(tagTime), 0},
	{query.KindConfidence, AreaHealth, []string{"How confident are you?"}, "confidence", setOf(tagTime), 0},
	{query.KindRisks, AreaHealth, []string{"What could go wrong?"}, "risks", setOf(tagTime), 0},
	{query.KindAssumptions, AreaHealth, []string{"What do you assume?"}, "assumptions", setOf(tagTime), 0},
	{query.KindHow, AreaTask, []string{"How do you attach the frame?"}, "how", setOf(tagAction), 0},
	{query.KindWhyOrder, AreaTask, []string{"Why did you place the peg before getting the frame?"}, "why-order", setOf(tagAction, tagInstead, tagTime), 0},
	{query.KindReorder, AreaTask, []string{"Could you have placed the frame first?"}, "reorder", setOf(tagAction, tagInstead, tagTime), 0},
	{query.KindNext, AreaTask, []string{"What comes next?"}, "next", setOf(tagAction, tagTime), 0},
	{query.KindRemaining, AreaTask, []string{"What is left?"}, "left", setOf(tagTime), 0},
	{query.KindSkipped, AreaTask, []string{"Did you skip anything?"}, "skipped", setOf(tagAction, tagTime), 0},
	{query.KindActivity, AreaActivity, []string{"What was the person doing at 12 s?", "When did the person wave?"}, "doing", setOf(tagCondition, tagAction, tagTime), 0},
	{query.KindWhyActivity, AreaActivity, []string{"Why do you think so?"}, "why-seen", setOf(tagCondition, tagAction, tagTime), 0},
	{query.KindWhyNotActivity, AreaActivity, []string{"Why wasn't that a carry?"}, "why-not-seen", setOf(tagCondition, tagAction, tagInstead, tagTime), setOf(tagAction)},
	{query.KindRating, AreaRating, []string{"How did run 3 look to people?"}, "looks", setOf(tagTime), 0},
}

// An Area groups the kinds of question that are about the same model.
type Area uint8

const (
	AreaPolicy Area = iota + 1
	AreaHealth
	AreaTask
	AreaActivity
	AreaRating
	AreaHistory
)

// FindForm returns the row of Forms for kind, or the zero Form.
func FindForm(kind query.Kind) Form {
	if i := slices.IndexFunc(Forms, func(f Form) bool { return f.Kind == kind }); i >= 0 {
		return Forms[i]
	}
	return Form{}
}

// IsAboutActivity reports whether kind is in [AreaActivity].
func IsAboutActivity(kind query.Kind) bool { return FindForm(kind).Area == AreaActivity }

// A Vocabulary is the words of one robot. Any part may be absent.
type Vocabulary struct {
	Actions  []Action
	Concepts []Concept
	Scope    *expr.Scope   // its signals
	Past     *query.Schema // its tasks, places and runs
	// Subtasks gives the parts of its task networks. It is called only for questions about those, as they have to be learnt.
	Subtasks func() []Action
	// Actors are those whose activities can be asked about.
	Actors []Actor
	// Words are further ones that are no slips of the keys.
	Words []string
}

// An Action is a label with the phrases that mean it.
type Action struct {
	Label   string
	Phrases []string
}

// A Concept is a name with the sentences that assert and deny it.
type Concept struct {
	Name, Say, Not string
}

// IsOpening reports whether a word is one that questions start with.
func IsOpening(word string) bool {
	return slices.Contains([]string{"when", "why", "what", "how", "which", "under", "where", "who", "did", "have", "will"}, strings.ToLower(word))
}

// A Reader reads questions about one robot. It is safe for concurrent use.
type Parser struct {
	Vocabulary
	names *index
	model *model
}

// NewParser indexes a robot's words.
func NewParser(v Vocabulary) *Parser { return newReader(v, embedded()) }

func newReader(v Vocabulary, m *model) *Parser {
	if v.Past == nil {
		v.Past = &query.Schema{Stepwise: true}
	}
	return &Parser{v, newIndex(v), m}
}

// Read reads one question, with nothing taught, as of this moment.
func Read(text string, v Vocabulary) query.Query { return NewParser(v).Parse(text, time.Now(), nil) }

// Parse reads a question. Now gives "today" and its zone. The knowledge may be nil.
func (r *Parser) Parse(text string, now time.Time, taught *AliasStore) query.Query {
	if len(text) > MaxLength {
		return query.Query{}
	}
	q := r.read(text, now, taught, func(query.Kind) bool { return false })
	if q.Kind != query.KindUnclear {
		return q
	} else if IsAboutActivity(q.Error.Kind) { // "why wasn't the part inspected?" has the shape of one
		if own := r.read(text, now, taught, IsAboutActivity); own.Kind != query.KindUnclear && own.Kind != query.KindHistory {
			return own
		}
	}
	if plain, ok := r.literally(text); ok {
		return plain
	}
	return q
}

func (r *Parser) read(text string, now time.Time, taught *AliasStore, barred func(query.Kind) bool) query.Query {
	s := r.segment(text, now, taught)
	unclear := query.Query{Error: s.strangeWords(), Substitutions: s.taken}
	// The reading is the likeliest that can be grounded, as in the paper's joint model.
	for i, form := range r.model.classify(s, barred) {
		if i > 0 && form.Kind == query.KindHistory {
			continue // almost any few names can be read as a list of tasks
		} else if i > 0 {
			s = r.segment(text, now, taught) // grounding leaves its marks
		}
		r.model.tag(s, form)
		q, doubt := s.ground(form)
		if doubt == nil {
			q.Kind, q.Substitutions = form.Kind, s.taken
			return q
		} else if i == 0 {
			unclear.Error, unclear.Error.Kind = *doubt, form.Kind
		}
	}
	return unclear
}
