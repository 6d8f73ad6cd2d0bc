package recognition

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A formatter describes an actor's activities. Its steps are the frames.
type formatter struct {
	phrase.Formatter
	model     *activity.Model
	actorName string
	// trainingColumn has the labels that the model was trained on in this session. It is empty for a saved model.
	trainingColumn string
}

// A clip is a range of frames with its classification.
type clip struct {
	from, to    int // steps; to is exclusive
	seconds     float64
	loggedLabel string
	isPartial   bool
	// missingSignals have no value in the clip. isEmpty is set if too little remains to classify.
	missingSignals []int
	isEmpty        bool
	activity.Classification
	// anomalies are deviations from referenceClass, and alternativeAnomalies from alternativeClass.
	referenceClass, alternativeClass int
	anomalies, alternativeAnomalies  []activity.Anomaly
	evidence                         *activity.Evidence // for Class over alternativeClass
}

// inferActorName returns "the robot" if the signal names are those of a machine, and otherwise "".
func inferActorName(body motion.Body) string {
	hasWord := func(names ...string) bool {
		return slices.ContainsFunc(words.SplitLower(strings.Join(body.Signals, " ")), func(w string) bool { return slices.Contains(names, strings.TrimRight(w, "0123456789")) })
	}
	if hasWord("joint", "gripper", "ee", "tcp", "tool", "flange", "robot", "wheel", "motor") && !hasWord("head", "hand", "knee", "foot", "hip") {
		return "the robot"
	}
	return ""
}

func (f formatter) getLabel(class int) string { return f.model.Classes()[class].Label }

func (f formatter) formatClass(class int) string { return f.formatNoun(f.getLabel(class)) }

func (f formatter) formatNoun(label string) string {
	return strings.TrimPrefix(f.FormatActivity(label), "doing ")
}

// formatConfidence never rounds p to 0% or 100%.
func formatConfidence(p float64) string {
	switch {
	case p > 0.99:
		return "over 99%"
	case p < 0.01:
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}

func (f formatter) convertClip(c clip) answer.Recognition {
	r := answer.Recognition{Run: f.GetRun(c.from).ID, Start: f.GetMoment(c.from).At, End: f.GetMoment(c.to - 1).At, LoggedLabel: c.loggedLabel, Anomalies: []answer.MotionAnomaly{}}
	if c.isEmpty {
		return r
	}
	r.Label, r.Confidence, r.IsNovel, r.Probabilities = f.getLabel(c.Class), words.RoundDigits(c.Probabilities[c.Class], 4), c.IsNovel, map[string]float64{}
	for class, p := range c.Probabilities {
		r.Probabilities[f.getLabel(class)] = math.Round(p*1e4) / 1e4
	}
	if c.isPartial {
		r.Progress = c.Progress
	} else {
		r.ReferenceLabel = f.getLabel(c.referenceClass)
	}
	objects := f.model.Body().Objects
	round := func(x float64) float64 { return words.RoundDigits(x, 3) }
	for _, a := range c.anomalies {
		if !a.IsRare {
			continue
		}
		anomaly := answer.MotionAnomaly{Object: objects[a.Object].Name, From: round(a.From), To: round(a.To), Score: round(a.Score),
			Offset: round(a.Offset), Factor: round(a.TravelRatio), Text: f.formatAnomaly(a, "I expect")}
		if a.Signal >= 0 {
			anomaly.Signal = f.model.Body().Signals[a.Signal]
		}
		r.Anomalies = append(r.Anomalies, anomaly)
	}
	if c.evidence != nil {
		r.AlternativeLabel = f.getLabel(c.alternativeClass)
		for _, object := range rankObjects(c.evidence) {
			bins := c.evidence.Objects[object][:]
			r.Evidence = append(r.Evidence, answer.ObjectEvidence{Object: objects[object].Name, Total: round(floats.Sum(bins)), TimeBins: phrase.Map(bins, round)})
		}
	}
	return r
}

// rankObjects returns the objects in descending order of total evidence.
func rankObjects(e *activity.Evidence) []int {
	totals, order := make([]float64, len(e.Objects)), make([]int, len(e.Objects))
	for object := range totals {
		totals[object] = -floats.Sum(e.Objects[object][:])
	}
	floats.ArgsortStable(totals, order)
	return order
}

func (f formatter) formatClipTime(c clip) string {
	if c.to-c.from < 2 {
		return "at " + f.FormatTimeAndRun(c.from)
	}
	return "from " + f.FormatTime(c.from) + " to " + strings.TrimPrefix(f.FormatTimeAndRun(c.to-1), "t = ")
}

func (f formatter) addClassification(b *answer.Blocks, c clip) {
	if c.isEmpty {
		b.Add(answer.RoleSentence, fmt.Sprintf("I cannot tell what %s was doing %s: %s.", f.actorName, f.formatClipTime(c), c.explainEmpty()))
		return
	}
	p, activityText := c.Probabilities[c.Class], f.FormatActivity(f.getLabel(c.Class))
	switch {
	case c.IsNovel:
		b.Add(answer.RoleSentence, fmt.Sprintf("What %s did %s may be none of the activities that I know. It is nearest to %s.", f.actorName, f.formatClipTime(c), f.formatClass(c.Class)))
	case p < 0.7:
		b.Add(answer.RoleSentence, fmt.Sprintf("%s was perhaps %s (%s) %s, or else %s (%s).", words.Capitalize(f.actorName), activityText, formatConfidence(p),
			f.formatClipTime(c), f.FormatActivity(f.getLabel(c.FindRunnerUp())), formatConfidence(c.Probabilities[c.FindRunnerUp()])))
	default:
		b.Add(answer.RoleSentence, fmt.Sprintf("%s was %s %s (%s sure).", words.Capitalize(f.actorName), activityText, f.formatClipTime(c), formatConfidence(p)))
	}
	if c.isPartial {
		b.Add(answer.RoleEvidence, fmt.Sprintf("It looks about %.0f%% done.", 100*c.Progress))
	}
	if c.loggedLabel != "" && c.loggedLabel != f.getLabel(c.Class) {
		b.Add(answer.RoleEvidence, "The log labels it "+c.loggedLabel+".")
	}
	if c.missingSignals != nil {
		b.Add(answer.RoleNote, "There were no values of "+f.formatMissingSignals(c)+".")
	}
}

// addClipCheck adds the command that lists the clip's steps with the signals that the answer mentions.
func (f formatter) addClipCheck(b *answer.Blocks, c clip) {
	var signals []string
	body := f.model.Body()
	add := func(indexes ...int) {
		for _, i := range indexes {
			if name := expr.FormatName(body.Signals[i]); len(signals) < 6 && !slices.Contains(signals, name) {
				signals = append(signals, name)
			}
		}
	}
	for _, a := range c.anomalies[:min(maxAnomalyCount, len(c.anomalies))] {
		if a.Signal >= 0 && (a.IsRare || c.referenceClass != c.Class) {
			add(a.Signal)
		} else if a.IsRare || c.referenceClass != c.Class {
			add(body.Objects[a.Object].Signals...)
		}
	}
	if c.evidence != nil {
		for _, object := range rankObjects(c.evidence)[:min(2, len(body.Objects))] {
			add(body.Objects[object].Signals...)
		}
	}
	if signals == nil {
		add(body.Objects[floats.MaxIdx(f.model.ComputeObjectWeights())].Signals...)
	}
	flags := []string{"--from", runlog.FormatNumber(f.GetMoment(c.from).At), "--to", runlog.FormatNumber(f.GetMoment(c.to - 1).At), "--select", strings.Join(signals, ",")}
	if len(f.Steps.Log.Runs) > 1 {
		flags = append([]string{"--run", f.GetRun(c.from).ID}, flags...)
	}
	if len(f.Steps.Log.Streams) > 1 {
		flags = append(flags, "--rows-of", body.Signals[0])
	}
	if f.trainingColumn != "" {
		ending := phrase.Choose(c.loggedLabel != "", ", which include this stretch.", ".")
		b.Add(answer.RoleNote, "I learnt these activities from the labels in "+f.trainingColumn+ending)
	}
	f.AddStepsCheck(b, "", flags...)
	f.AddLogsNote(b)
}

// describeClips describes one clip in full and several in a table. With hasReference, each gets a few lines of comparison.
func (f formatter) describeClips(clips []clip, hasReference bool) *answer.Recognitions {
	result := &answer.Recognitions{}
	rows, labeledCount, correctCount, longCount := [][]string{{"run", "start", "end", "activity", "confidence", ""}}, 0, 0, 0
	for _, c := range clips {
		r := f.convertClip(c)
		result.Runs = append(result.Runs, r)
		if c.loggedLabel != "" {
			labeledCount++
			if c.loggedLabel == r.Label {
				correctCount++
			}
		}
		if !slices.ContainsFunc(f.model.Classes(), func(class activity.Class) bool { return c.seconds <= 3*class.MaxSeconds }) {
			longCount++
		}
		switch {
		case hasReference:
			f.addComparison(&result.Blocks, c)
		case len(clips) == 1:
			f.addClassification(&result.Blocks, c)
			f.addEvidence(&result.Blocks, c)
		default:
			rows = append(rows, []string{r.Run, runlog.FormatNumber(r.Start), runlog.FormatNumber(r.End), cmp.Or(r.Label, "?"), formatConfidence(r.Confidence), f.formatClipNotes(c, r)})
		}
	}
	if len(rows) > 1 {
		result.AddTable(rows)
		if labeledCount > 0 {
			result.Add(answer.RoleEvidence, "That agrees with the log on "+phrase.FormatOutOf(correctCount, labeledCount, "labelled clip")+".")
		}
		result.Add(answer.RoleNote, "For the reasons behind one, add --run, --from and --to.")
	} else if len(clips) == 1 {
		f.addClipCheck(&result.Blocks, clips[0])
	}
	if longCount > 0 {
		result.Add(answer.RoleNote, words.Capitalize(phrase.FormatOutOf(longCount, len(clips), "clip"))+" lasted far longer than any example. To find the activities in a stream, use `debrief activity segment`.")
	}
	return result
}

func (f formatter) formatClipNotes(c clip, r answer.Recognition) string {
	var notes []string
	addNote := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	if c.isEmpty {
		return c.explainEmpty()
	}
	addNote(c.IsNovel, "may be none of these")
	addNote(r.Confidence < 0.7, "or "+f.getLabel(c.FindRunnerUp()))
	addNote(c.isPartial, fmt.Sprintf("about %.0f%% done", 100*c.Progress))
	addNote(c.loggedLabel != "" && c.loggedLabel != r.Label, "logged as "+c.loggedLabel)
	addNote(c.missingSignals != nil, "without "+f.formatMissingSignals(c))
	if len(r.Anomalies) > 0 {
		addNote(true, "odd: "+r.Anomalies[0].Object)
	}
	return strings.Join(notes, "; ")
}

func (f formatter) formatMissingSignals(c clip) string {
	return words.FormatTruncatedList(phrase.Map(c.missingSignals, func(signal int) string { return f.model.Body().Signals[signal] }), 3)
}

func (c clip) explainEmpty() string {
	return phrase.Choose(c.to-c.from < 2, "one frame shows no motion", "most signals have no values")
}
