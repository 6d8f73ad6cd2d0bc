package forecast

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// newForecastAnswer starts an answer about c, and reports whether c has a forecast. If not, the answer states why.
func (f formatter) newForecastAnswer(kind answer.Kind, question string, c Context) (*answer.Answer, bool) {
	a := &answer.Answer{Kind: kind, Interpretation: fmt.Sprintf("%s at %s?", question, f.FormatTimeAndRun(c.Step)), Moment: f.GetMoment(c.Step)}
	switch {
	case c.HasEnded:
		a.Blocks.Add(answer.RoleSentence, "That is settled. "+f.FormatOutcome(f.outcomes[f.Steps.Source.FindRunByRow(c.Step)]))
		a.Blocks.Add(answer.RoleNote, "For what I expected earlier in the run, give a time with --at.")
	case c.trainingErr != nil:
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I cannot tell: %s.", c.trainingErr))
		f.AddViolations(a, c.Step, c.violations)
		a.Blocks.Add(answer.RoleNote, "Name the logs of past runs as well, or give -m a model from `debrief aat train`.")
	default:
		a.Forecast = new(convertForecast(f.GetRun(c.Step), f.Steps.Source.Times[c.Step], c.Forecast))
		return a, true
	}
	return a, false
}

func (f formatter) formatApproximateDuration(seconds float64) string {
	return strings.Replace(f.FormatDuration(words.RoundDigits(math.Round(seconds*10)/10, 2)), "0 ms", "0 s", 1)
}

func (f formatter) describeRemainingTime(c Context) string {
	text := fmt.Sprintf("I expect to need about %s more (nine times in ten, %s to %s)", f.formatApproximateDuration(c.Median), f.formatApproximateDuration(c.Low), f.formatApproximateDuration(c.High))
	if c.model.FailureModel != nil { // the remaining time is then learned only from runs without a failure
		if c.Success < 0.1 {
			return "Runs like this seldom finish, so I cannot say how long I would need."
		}
		text = "If nothing stops me, " + text
	}
	if secondsToLimit := c.model.Task.LimitSeconds - c.Elapsed; c.model.Task.LimitSeconds > 0 && secondsToLimit >= 0 {
		text += ", and I have " + f.FormatDuration(secondsToLimit) + " left"
	}
	return text + "."
}

// finishForecastAnswer adds the current violations, the nearest runs and the check.
func (f formatter) finishForecastAnswer(a *answer.Answer, c Context) *answer.Answer {
	if c.IsNovel {
		name, _ := english.FormatSignal(c.NovelInput)
		a.Blocks.Add(answer.RoleSentence, "But no past run was like this, above all in "+name+", so do not rely on that.")
	}
	f.AddViolations(a, c.Step, c.violations)
	a.NearestRuns = phrase.Map(c.nearestRuns, phrase.ConvertOutcome)
	nearest := phrase.Map(c.nearestRuns, func(o aat.Outcome) string {
		return o.Run + " (" + phrase.Choose(o.Result == aat.Unknown, "", string(o.Result)+", ") + f.FormatDuration(o.Seconds) + ")"
	})
	a.Blocks.Add(answer.RoleEvidence, fmt.Sprintf("Of %s, the most like this were %s.", words.FormatCount(len(c.model.Runs), "past run"), words.FormatList(nearest, "and")))
	if f.Session.ModelKind == session.ForecastModel {
		f.AddCheck(&a.Blocks, "aat assess", "", "--run", f.GetRun(c.Step).ID)
	} else if f.Session.Options.Baseline == nil {
		f.AddCheck(&a.Blocks, "aat eval", "")
	}
	a.Blocks.Add(answer.RoleNote, "Read as: "+a.Interpretation)
	f.AddLogsNote(&a.Blocks)
	return a
}

// describeSuccessProbability states the probability of success. If there is none, conclusion is empty and text is the reason.
func (f formatter) describeSuccessProbability(c Context) (conclusion, text string) {
	limit := c.model.Task.LimitSeconds
	goal := phrase.Choose(limit > 0, "finishing within "+f.FormatDuration(limit), "succeeding")
	switch p := c.Success; {
	case math.IsNaN(p):
		return "", "I cannot give a chance of success, as nothing says which runs succeeded; set task.success or task.limit in debrief.yaml."
	case limit == 0 && !slices.ContainsFunc(c.model.Runs, func(r aat.Outcome) bool { return r.Result.IsFailure() }):
		return "", "No past run failed, and there is no limit on the time; task.limit in debrief.yaml sets one."
	case limit > 0 && c.Elapsed > limit:
		return "I have not made it. ", fmt.Sprintf("The limit of %s passed %s ago.", f.FormatDuration(limit), f.FormatDuration(c.Elapsed-limit))
	case c.IsNovel && p >= 0.5:
		return "I cannot tell. ", "I put my chance of " + goal + " no higher than a half."
	default:
		// These avoid "yes" and "no", because "will you be late?" is the same query with the opposite polarity.
		conclusions := []string{"I will almost certainly not make it. ", "I will probably not make it. ", "It could go either way. ", "I will probably make it. ", "I will almost certainly make it. "}
		i, _ := slices.BinarySearch([]float64{0.05, 0.35, 0.65, 0.95}, p)
		return conclusions[i], fmt.Sprintf("My chance of %s is %s.", goal, phrase.FormatProbability(p))
	}
}

// describeInTime answers "will you finish in time?".
func (f formatter) describeInTime(c Context) *answer.Answer {
	a, hasForecast := f.newForecastAnswer(answer.KindInTime, "Will you finish in time, as things stood", c)
	if !hasForecast {
		return a
	}
	if conclusion, probabilityText := f.describeSuccessProbability(c); conclusion == "" {
		a.Blocks.Add(answer.RoleSentence, f.describeRemainingTime(c))
		a.Blocks.Add(answer.RoleSentence, probabilityText)
	} else {
		a.Blocks.Add(answer.RoleSentence, conclusion+probabilityText)
		a.Blocks.Add(answer.RoleSentence, f.describeRemainingTime(c))
	}
	return f.finishForecastAnswer(a, c)
}

// describeConfidence answers "how confident are you?".
func (f formatter) describeConfidence(c Context) *answer.Answer {
	const minReliableRunCount = 20
	a, hasForecast := f.newForecastAnswer(answer.KindConfidence, "How confident were you", c)
	if !hasForecast {
		return a
	}
	_, probabilityText := f.describeSuccessProbability(c)
	a.Blocks.Add(answer.RoleSentence, probabilityText)
	a.Blocks.Add(answer.RoleSentence, f.describeRemainingTime(c))
	if runCount := len(c.model.Runs); !c.IsNovel && runCount < minReliableRunCount {
		a.Blocks.Add(answer.RoleSentence, "I have been in states like this before, but "+words.FormatCount(runCount, "run")+" are few to go by.")
	} else if !c.IsNovel && c.model.Published == nil {
		a.Blocks.Add(answer.RoleSentence, "I have been in states like this before, and those figures allow for how far off I was on runs that I had not seen.")
	}
	return f.finishForecastAnswer(a, c)
}

func (f formatter) describeRisks(c Context) *answer.Answer {
	a, hasForecast := f.newForecastAnswer(answer.KindRisks, "What could go wrong, as things stood", c)
	if hasForecast {
		if conclusion, probabilityText := f.describeSuccessProbability(c); conclusion != "" {
			a.Blocks.Add(answer.RoleSentence, probabilityText)
		}
		if c.IsNovel {
			a.Blocks.Add(answer.RoleSentence, "No past run was like this, above all in "+c.NovelInput+".")
		}
		f.AddViolations(a, c.Step, c.violations)
	} else if c.trainingErr == nil {
		a.Interpretation, a.Blocks, a.Moment = "What could go wrong?", nil, nil
	}
	return a
}

// roundOrNil rounds x to 4 decimals. It returns nil for NaN.
func roundOrNil(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return new(math.Round(x*1e4) / 1e4)
}

func convertForecast(run *runlog.Run, t int64, forecast aat.Forecast) answer.Assessment {
	round := func(seconds float64) float64 { return math.Round(min(seconds, 1e12)*1e3) / 1e3 }
	return answer.Assessment{Run: run.ID, Time: run.ToDisplayTime(t), SuccessProbability: roundOrNil(forecast.Success), IsNovel: forecast.IsNovel, Violated: append([]string{}, forecast.Violated...),
		RemainingSeconds: answer.Interval{Low: round(forecast.Low), Median: round(forecast.Median), High: round(forecast.High)}}
}
