package htn_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/runlog"
)

// buildSteps returns a log with one row per second and per element of runs, in which "-" is a missing action.
func buildSteps(runs [][]string, columns ...*runlog.Column) *runlog.Steps {
	stream := &runlog.Stream{RunBounds: []int{0}, Columns: columns}
	log := &runlog.Log{Streams: []*runlog.Stream{stream}}
	for i, run := range runs {
		log.Runs = append(log.Runs, runlog.Run{ID: strconv.Itoa(i)})
		for row := range run {
			stream.Times = append(stream.Times, int64(row)*1e9)
		}
		stream.RunBounds = append(stream.RunBounds, len(stream.Times))
	}
	steps := runlog.NewSteps(log, stream)
	steps.Action = buildCategory("action", slices.Concat(runs...))
	return steps
}

func buildCategory(name string, labels []string) *runlog.Column {
	column := &runlog.Column{Name: name, Kind: runlog.Category, Labels: slices.Compact(slices.Sorted(slices.Values(labels)))}
	for _, label := range labels {
		if label == "-" {
			column.Append(runlog.Missing())
		} else {
			column.Append(float64(slices.Index(column.Labels, label)))
		}
	}
	return column
}

func TestExtractDemonstrationsSplitsByTask(t *testing.T) {
	steps := buildSteps(parseRuns("a a - b b b c c, , c d"))
	corpora := htn.ExtractDemonstrations(steps, buildCategory("task", strings.Fields("y y - y - y x x x x")))
	actual := map[string][]string{}
	for _, c := range corpora {
		for _, run := range c.Runs {
			actual[c.Task] = append(actual[c.Task], fmt.Sprint(run.ID, c.DecodeSteps(run), run.StartRows, run.Durations))
		}
	}
	assertEqual(t, "runs by task", map[string][]string{
		"":  {"1[] [] []"},
		"x": {"0[c] [6] [1s]", "2[c d] [8 9] [1s 0s]"},
		"y": {"0[a b] [0 3] [3s 2s]"},
	}, actual)
}

// Each step is logged with the state before it: grasp fills the hand, insert empties it, and press raises the force.
func TestLearnConditionsFromPlantedState(t *testing.T) {
	const runCount = 12
	holding, force := &runlog.Column{Name: "holding", Kind: runlog.Bool}, &runlog.Column{Name: "seat_force"}
	for run := range runCount {
		holding.Append(0, 1, 0, 0)
		offset := math.Sin(float64(run))
		force.Append(offset, offset/2, -offset, 20+offset)
	}
	steps := buildSteps(slices.Repeat(parseRuns("grasp insert press leave"), runCount), holding, force)
	corpus := htn.ExtractDemonstrations(steps, nil)[0]
	net, err := htn.Learn(t.Context(), corpus, htn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := net.LearnConditions(t.Context(), corpus, concepts.NewVocabulary(&expr.Scope{Steps: steps}, concepts.Settings{})); err != nil {
		t.Fatal(err)
	}
	grasp, insert := findStep(net, "grasp"), findStep(net, "insert")
	assertEqual(t, "effects of grasp", "[holding]", fmt.Sprint(grasp.Effects))
	assertEqual(t, "preconditions of insert", "[holding]", fmt.Sprint(insert.Preconditions))
	assertEqual(t, "is provided", true, insert.Preconditions[0].IsProvided)
	assertEqual(t, "enabling facts", "[holding]", fmt.Sprint(net.Relate(insert, grasp).EnablingFacts))
	assertEqual(t, "insert undoes grasp", true, slices.ContainsFunc(insert.Effects, grasp.Effects[0].Contradicts))
	if e := findStep(net, "press").Effects; len(e) != 1 || e[0].Term.Source != "seat_force" || e[0].Value < 1 || e[0].Value > 19 {
		t.Errorf("effects of press: expected a threshold on seat_force between 1 and 19, actual %v", e)
	}
	assertEqual(t, "first initial fact", "!holding", net.InitialFacts[0].String())
	assertEqual(t, "has durations", true, net.HasDurations())
}

func TestCrossValidatorHoldsOutEachRun(t *testing.T) {
	corpus := htn.ExtractDemonstrations(buildSteps(slices.Concat(parseRuns("a c b d"), slices.Repeat(parseRuns("a b c d"), 9))), nil)[0]
	validator := htn.NewCrossValidator(t.Context(), corpus)
	if validator == nil {
		t.Fatal("expected a validator, actual nil")
	}
	for i, run := range corpus.Runs {
		violations := validator.GetHeldOutNetwork(run).Check(corpus.DecodeSteps(run))
		assertEqual(t, "is misordered", i == 0, violations != nil && violations[0].IsOmissionOrMisorder())
		assertEqual(t, "violations of the full network", nil, validator.FullNetwork.Check(corpus.DecodeSteps(run)))
	}
	for _, runs := range [][][]string{parseRuns("a b c, a b c"), slices.Repeat(parseRuns("l r f r l f l r l, f l r l f r f l f r"), 4)} {
		if htn.NewCrossValidator(t.Context(), htn.ExtractDemonstrations(buildSteps(runs), nil)[0]) != nil {
			t.Errorf("%v: expected no validator for too few runs or a reactive policy", runs)
		}
	}
}
