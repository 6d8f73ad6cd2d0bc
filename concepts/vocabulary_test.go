package concepts

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

func TestNewVocabularyExclusions(t *testing.T) {
	const stepCount = 300
	random := rand.New(rand.NewPCG(1, 1))
	stream := &runlog.Stream{IsTable: true, RunBounds: []int{0, stepCount}}
	for step := range stepCount {
		stream.Times = append(stream.Times, int64(step)*1e8)
	}
	addColumn := func(name string, getValue func(step int) float64) *runlog.Column {
		column := &runlog.Column{Name: name, Field: name}
		for step := range stepCount {
			column.Append(getValue(step))
		}
		stream.Columns = append(stream.Columns, column)
		return column
	}
	action := addColumn("action", func(int) float64 { return float64(random.IntN(2)) })
	action.Kind, action.Labels = runlog.Category, []string{"stop", "go"}
	for _, name := range []string{"distance", "command", "debug", "reward", "next_distance", "pose.covariance", "stamp"} {
		addColumn(name, func(int) float64 { return random.Float64() })
	}
	addColumn("wheel_radius", func(int) float64 { return 0.1 })
	addColumn("wheel_speed", func(step int) float64 { return 0.5 * action.At(step) })
	addColumn("tick", func(step int) float64 { return float64(step) })
	addColumn("order_id", func(step int) float64 { return float64(step * 37 % 1009) })
	addColumn("tag_id", func(int) float64 { return float64(random.IntN(4)) })

	scope := &expr.Scope{Steps: runlog.NewSteps(&runlog.Log{Runs: make([]runlog.Run, 1), Streams: []*runlog.Stream{stream}}, stream)}
	scope.Steps.Action, scope.Definitions = action, expr.Definitions{}
	for name, source := range map[string]string{"moving": `action == "go"`, "was_moving": `prev(action) == "go"`, "late": "tick > 100"} {
		var err error
		scope.Definitions[name], err = expr.Parse(source)
		if err != nil {
			t.Fatal(err)
		}
	}
	vocabulary := NewVocabulary(scope, Settings{
		Declared:       []string{"moving", "was_moving", "late"},
		IsActionSignal: func(s runlog.Signal) bool { return s.Name == "action" || s.Name == "command" },
		IsIgnored:      func(name string) bool { return name == "debug" },
	})

	expectedReasons := map[string]string{
		"command": reasonActionMessage, "moving": reasonActionMessage, "debug": reasonIgnored, "reward": reasonAfterStep,
		"next_distance": reasonAfterStep, "pose.covariance": reasonMetadata, "stamp": reasonClock, "tick": reasonClock,
		"wheel_speed": reasonRestatesAction, "order_id": reasonIdentifier,
	}
	actualReasons := map[string]string{}
	for _, exclusion := range vocabulary.exclusions {
		actualReasons[exclusion.Name] = exclusion.Why
	}
	if diff := cmp.Diff(expectedReasons, actualReasons); diff != "" {
		t.Errorf("exclusions (-expected +actual):\n%s", diff)
	}
	var actualTerms []string
	for _, term := range slices.Concat(vocabulary.DeclaredTerms(), vocabulary.ListSignalTerms()) {
		actualTerms = append(actualTerms, string(term.Form)+" "+term.Source)
	}
	if expected := []string{"concept was_moving", "concept late", "quantity distance", "choice tag_id"}; !slices.Equal(actualTerms, expected) {
		t.Errorf("actual terms %q, expected %q", actualTerms, expected)
	}
	if actual, expected := vocabulary.ListCounters(), []string{"stamp", "tick", "order_id"}; !slices.Equal(actual, expected) {
		t.Errorf("actual counters %q, expected %q", actual, expected)
	}
}

func TestIsMiddlewareTopicMatchesLastSegment(t *testing.T) {
	for topic, expected := range map[string]bool{"/rosout": true, "/amcl/transition_event": true, "log": false, "/log/odom": false} {
		if actual := IsMiddlewareTopic(topic); actual != expected {
			t.Errorf("%s: actual %v, expected %v", topic, actual, expected)
		}
	}
}
