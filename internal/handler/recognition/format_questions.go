package recognition

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/words"
)

// runSegments holds one run's activities.
type runSegments struct {
	index    int
	segments []motion.Segment
	isLogged bool // rather than recognized
}

// A selection is the activity that a query refers to.
type selection struct {
	run runSegments
	// step is the queried step if isInstantQuery is set.
	step           int
	isInstantQuery bool
	// clip is the latest segment that started by step, or nil. label is that segment's label.
	clip  *clip
	label string
}

var firstPerson = regexp.MustCompile(`\b(I logged|[Dd]id you log|I have|I am|[Mm]y logs|[Mm]y latest record|I|[Mm]y|[Ww]ere you|[Aa]re you|[Hh]ave you|[Dd]o you|your|you)\b`)

// RewriteInThirdPerson rewrites a history answer as one about the actor.
func (actor *Actor) RewriteInThirdPerson(a *answer.Answer) {
	name, column := actor.getDisplayName(), actor.Name
	replacements := map[string]string{"i logged": "I saw", "did you log": "did you see", "i have": name + " has", "i am": name + " is", "i": name, "my": name + "'s", "your": name + "'s", "you": name,
		"were you": "was " + name, "are you": "is " + name, "have you": "has " + name, "do you": "does " + name}
	rewrite := func(text string) string {
		for _, prefix := range []string{"The ", "Which "} {
			text = strings.Replace(text, prefix+column+" ", prefix+"activity ", min(1, len(column)))
		}
		text = firstPerson.ReplaceAllStringFunc(text, func(match string) string { return cmp.Or(replacements[strings.ToLower(match)], match) })
		if interpretation, isInterpretation := strings.CutPrefix(text, "Read as: "); isInterpretation {
			return "Read as: " + words.Capitalize(interpretation)
		}
		return words.Capitalize(strings.ReplaceAll(text, ". "+name, ". "+words.Capitalize(name)))
	}
	a.Interpretation = rewrite(a.Interpretation)
	for i, block := range a.Blocks {
		if block.Role != answer.RoleCheck && block.Role != answer.RoleTable {
			a.Blocks[i].Text = rewrite(block.Text)
		}
	}
	if column != "" {
		a.Blocks.Add(answer.RoleNote, "Activities that are recognised from motion can be mistaken; `debrief activity eval` tells how often.")
	}
}

// describeSelection builds the answer about one step. If it is between activities, addDetails receives the preceding clip.
func (f formatter) describeSelection(kind answer.Kind, interpretation string, selected selection, addDetails func(b *answer.Blocks, c clip, isBetween bool)) *answer.Answer {
	a, c := &answer.Answer{Kind: kind, Moment: f.GetMoment(selected.step)}, selected.clip
	if !selected.isInstantQuery {
		selected.step, a.Moment = c.from, f.GetMoment(c.from)
	}
	a.Interpretation = interpretation + " at " + f.FormatTimeAndRun(selected.step) + "?"
	a.Segments = ConvertTimeline(f.Steps, selected.run.index, selected.run.segments).Segments
	isBetween := c == nil || selected.step >= c.to
	if isBetween {
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("At %s, %s was doing none of the activities that I know.", f.FormatTimeAndRun(selected.step), f.actorName))
	}
	if c != nil {
		a.Recognition = new(f.convertClip(*c))
		if !isBetween {
			a.Action = a.Recognition.Label
		}
		addDetails(&a.Blocks, *c, isBetween)
		if !selected.run.isLogged && !c.isEmpty && selected.label != a.Recognition.Label {
			a.Blocks.Add(answer.RoleNote, "From its frames one by one I took it for "+f.formatNoun(selected.label)+", so this one is doubtful.")
		}
		f.addClipCheck(&a.Blocks, *c)
	} else if len(selected.run.segments) > 0 {
		next, offset := selected.run.segments[0], f.Steps.Source.RunBounds[selected.run.index]
		a.Blocks.Add(answer.RoleEvidence, fmt.Sprintf("The first that I saw was %s, from %s.", f.formatNoun(next.Label), f.FormatTime(offset+next.From)))
		f.addClipCheck(&a.Blocks, clip{from: selected.step, to: offset + next.To})
	}
	a.Blocks.Add(answer.RoleNote, "Read as: "+a.Interpretation)
	return a
}

// describeActivity states the activity at a step or, if class is not negative, whether it was class.
func (f formatter) describeActivity(selected selection, class int) *answer.Answer {
	interpretation := "What was " + f.actorName + " doing"
	if class >= 0 {
		interpretation = "Was " + f.actorName + " " + f.FormatActivity(f.getLabel(class))
	}
	return f.describeSelection(answer.KindActivity, interpretation, selected, func(b *answer.Blocks, c clip, isBetween bool) {
		first := len(*b)
		f.addClassification(b, c)
		switch lead := &(*b)[first]; {
		case isBetween:
			lead.Role, lead.Text = answer.RoleEvidence, "Before that: "+lead.Text
		case class < 0 || c.isEmpty || c.IsNovel || c.Probabilities[c.Class] < 0.7:
		case class == c.Class:
			lead.Text = "Yes. " + lead.Text
		default:
			lead.Text = "No. " + lead.Text
		}
	})
}

// describeWhy gives the evidence for the predicted class, against class if that differs.
func (f formatter) describeWhy(selected selection, class int) *answer.Answer {
	interpretation := "How can you tell what " + f.actorName + " was doing"
	if class >= 0 {
		interpretation = "Why do you think " + f.actorName + " was " + f.FormatActivity(f.getLabel(class))
	}
	return f.describeSelection(answer.KindWhyActivity, interpretation, selected, func(b *answer.Blocks, c clip, _ bool) {
		if class >= 0 && class != c.Class && !c.isEmpty {
			b.Add(answer.RoleSentence, "I do not think so.")
		}
		f.addClassification(b, c)
		f.addEvidence(b, c)
	})
}

// describeWhyNot states how the motion deviates from the examples of class.
func (f formatter) describeWhyNot(selected selection, class int) *answer.Answer {
	return f.describeSelection(answer.KindWhyNotActivity, "Why wasn't it "+f.formatClass(class), selected, func(b *answer.Blocks, c clip, _ bool) { f.addComparison(b, c) })
}
