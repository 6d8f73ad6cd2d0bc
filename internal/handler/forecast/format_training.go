package forecast

import (
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

// describeModel summarizes the training runs, checkers and method of model.
func (f formatter) describeModel(model *aat.Model, trainFlags []string) *answer.Forecaster {
	result := &answer.Forecaster{RunCount: len(model.Runs), RunCountByResult: map[string]int{}, Checkers: []string{}}
	for _, o := range model.Runs {
		result.RunCountByResult[string(o.Result)]++
	}
	var outcomeCounts, declared, learned []string
	for _, r := range []struct {
		aat.Result
		text string
	}{{aat.Succeeded, "succeeded"}, {aat.Late, "finished late"}, {aat.Overdue, "had not finished by the limit"}, {aat.Failed, "failed"},
		{aat.Unfinished, "ended unfinished"}, {aat.Stopped, "got stopped"}, {aat.Unknown, "had no known outcome"}} {
		if count := result.RunCountByResult[string(r.Result)]; count > 0 {
			outcomeCounts = append(outcomeCounts, words.FormatInt(count)+" "+r.text)
		}
	}
	result.Add(answer.RoleSentence, fmt.Sprintf("I learnt from %s: %s.", words.FormatCount(result.RunCount, "run"), words.FormatList(outcomeCounts, "and")))
	for _, c := range model.Checkers {
		result.Checkers = append(result.Checkers, c.Name)
		if c.IsLearned {
			learned = append(learned, c.Name)
		} else {
			declared = append(declared, c.Name)
		}
	}
	if declared != nil {
		result.Add(answer.RoleEvidence, "Declared checkers: "+words.FormatTruncatedList(declared, 8)+".")
	}
	if learned != nil {
		result.Add(answer.RoleEvidence, "From the logs: "+words.FormatTruncatedList(learned, 8)+".")
	}
	result.Method, result.NeighborCount = model.DescribeMethod()
	switch {
	case model.Published != nil:
		result.Method = "paper"
		result.Add(answer.RoleEvidence, fmt.Sprintf("Forecasts come from the %d nearest steps, as published, and are not calibrated.", result.NeighborCount))
	case result.NeighborCount > 0:
		result.Add(answer.RoleEvidence, fmt.Sprintf("Forecasts come from the %d nearest runs, which did best on runs left out.", result.NeighborCount))
	default:
		result.Add(answer.RoleEvidence, "Forecasts come from a forest, as nearest runs did no better on runs left out.")
	}
	if count := result.RunCountByResult[string(aat.Unfinished)]; count > 0 && model.Published == nil && model.IsUnfinishedFailure {
		result.Add(answer.RoleNote, "Those that ended unfinished count as failures.")
	} else if count > 0 && model.Published == nil {
		result.Add(answer.RoleNote, "Those that ended unfinished count as cut short, as nothing foretold their ends; if they failed, name them with --failed.")
	}
	if !model.HasOutcomes() {
		result.Add(answer.RoleNote, "I can only forecast the time until a run ends. For a chance of success, set task.success or task.limit in debrief.yaml, or give --failed.")
	}
	f.AddCheck(&result.Blocks, "aat eval", "", trainFlags...)
	f.AddLogsNote(&result.Blocks)
	return result
}

// An evaluationMethod is the phrase for the source of an evaluation's forecasts.
type evaluationMethod string

const (
	byCrossValidation evaluationMethod = "each forecast by a model that was trained on other runs"
	bySavedModel      evaluationMethod = "each forecast by the saved model"
)

func formatOptional(format string, x *float64) string {
	if x == nil {
		return "-"
	}
	return fmt.Sprintf(format, *x)
}

func formatFraction(x float64) string {
	return phrase.Choose(math.IsNaN(x), "-", fmt.Sprintf("%.0f%%", 100*x))
}

func (f formatter) describeEvaluation(ablation aat.Ablation, method evaluationMethod) *answer.Evaluation {
	overall := ablation.All.ComputeScore()
	result := &answer.Evaluation{RunCount: len(f.outcomes), Brier: roundOrNil(overall.Brier), Coverage: roundOrNil(overall.Coverage), Calibration: []answer.Calibration{}, Groups: []answer.GroupScore{}}
	rows := [][]string{{"mission time", "runs", "AUC", "alignment only", "progress only", "Brier", "in 90% interval", "mean error"}}
	for _, fraction := range aat.MissionFractions {
		isAtFraction := func(t aat.Prediction) bool { return t.Fraction == fraction }
		predictions := ablation.All.Filter(isAtFraction)
		score := predictions.ComputeScore()
		t := answer.TimeScore{TimeFraction: fraction, RunCount: len(predictions), AUC: roundOrNil(score.AUC), AlignmentAUC: roundOrNil(ablation.Alignment.Filter(isAtFraction).ComputeScore().AUC),
			ProgressAUC: roundOrNil(ablation.Progress.Filter(isAtFraction).ComputeScore().AUC), Brier: roundOrNil(score.Brier), Coverage: roundOrNil(score.Coverage), ErrorSeconds: roundOrNil(score.MeanErrorSeconds)}
		meanError := "-"
		if t.ErrorSeconds != nil {
			meanError = f.formatApproximateDuration(*t.ErrorSeconds)
		}
		result.Times = append(result.Times, t)
		rows = append(rows, []string{formatFraction(fraction), words.FormatInt(t.RunCount), formatOptional("%.2f", t.AUC), formatOptional("%.2f", t.AlignmentAUC), formatOptional("%.2f", t.ProgressAUC), formatOptional("%.3f", t.Brier), formatFraction(score.Coverage), meanError})
	}
	result.Add(answer.RoleSentence, fmt.Sprintf("%s, %s while they were still under way:", words.Capitalize(words.FormatCount(result.RunCount, "run")), method))
	result.Blocks = append(result.Blocks, answer.Block{Role: answer.RoleTable, Rows: removeEmptyColumns(rows)})
	if result.Brier == nil {
		result.Add(answer.RoleNote, "Nothing says which runs succeeded, so only the time left is scored.")
		return result
	}
	baseRate := float64(overall.SuccessCount) / float64(overall.OutcomeCount)
	result.Add(answer.RoleNote, fmt.Sprintf("An AUC of 0.5 is guessing and 1 is perfect. The Brier score is %.3f over all; always saying %s would score %.3f.", overall.Brier, formatFraction(baseRate), baseRate*(1-baseRate)))
	f.addCalibration(result, ablation.All)
	f.addGroupScores(result, ablation)
	return result
}

func removeEmptyColumns(rows [][]string) [][]string {
	for column := range slices.Backward(rows[0]) {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "-" }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

func (f formatter) addCalibration(result *answer.Evaluation, predictions aat.Predictions) {
	const binCount = 5
	rows := [][]string{{"chance given", "forecasts", "on average", "succeeded"}}
	for bin := range binCount {
		score := predictions.Filter(func(t aat.Prediction) bool { return min(int(t.Success*binCount), binCount-1) == bin }).ComputeScore()
		if score.OutcomeCount > 0 {
			c := answer.Calibration{ForecastCount: score.OutcomeCount, PredictedRate: *roundOrNil(score.MeanForecast), ObservedRate: *roundOrNil(float64(score.SuccessCount) / float64(score.OutcomeCount))}
			result.Calibration = append(result.Calibration, c)
			rows = append(rows, []string{fmt.Sprintf("%d to %d%%", 100*bin/binCount, 100*(bin+1)/binCount), words.FormatInt(c.ForecastCount), formatFraction(c.PredictedRate), formatFraction(c.ObservedRate)})
		}
	}
	result.Add(answer.RoleSentence, "Calibration:")
	result.Blocks = append(result.Blocks, answer.Block{Role: answer.RoleTable, Rows: rows})
}

func (f formatter) addGroupScores(result *answer.Evaluation, ablation aat.Ablation) {
	if ablation.Groups == nil {
		return
	}
	rows := [][]string{{"group", "checkers", "alone", "without it", ""}}
	for _, g := range ablation.Groups {
		score := answer.GroupScore{Name: g.Name, CheckerCount: g.CheckerCount, AUCAlone: roundOrNil(g.Alone.ComputeEarlyAUC()), AUCWithout: roundOrNil(g.Without.ComputeEarlyAUC()), IsRecommended: g.IsSelected}
		result.Groups = append(result.Groups, score)
		rows = append(rows, []string{g.Name, words.FormatInt(g.CheckerCount), formatOptional("%.2f", score.AUCAlone), formatOptional("%.2f", score.AUCWithout), phrase.Choose(g.IsSelected, "keep", "can be spared")})
	}
	result.Add(answer.RoleSentence, fmt.Sprintf("Groups of alignment checkers, by their mean AUC over the first %s of the mission:", formatFraction(aat.EarlyFraction)))
	result.Blocks = append(result.Blocks, answer.Block{Role: answer.RoleTable, Rows: rows})
	result.Add(answer.RoleNote, "Those to keep come within 0.01 of all groups together. The rest may still help a diagnosis.")
}
