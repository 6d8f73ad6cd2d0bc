package project

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseValidFile(t *testing.T) {
	p, err := Parse(`version: 1
logs: runs/*.mcap
columns: {time: stamp, run: trial, action: mode}
ignore: [debug.*]
actions:
  zoom: &words {say: go fast, also: [hurry]}
  turn: {when: "abs(cmd_vel.angular.z) > 0.1"}
  dash: *words
concepts:
  in_reach: {when: "8 <= part_x <= 10", say: the part is within reach, not: the part is out of reach}
  low: battery < 20
assumptions:
  camera_clean: {holds: "camera_noise < 0.1", affects: [part_seen], group: sensor}
progress:
  covered: {value: "1 - to_go / first(to_go)", weight: 3}
task: {success: "to_go <= 0", limit: 150}
objects: {left_hand: [left_hand.*]}
places: {F3201: {at: [12.5, 3], also: [the lab]}}
`, filepath.Join("robot", FileName))
	if err != nil {
		t.Fatal(err)
	}
	actual := []any{p.LogPaths, p.Columns.Run, p.Actions[0].Name, p.Actions[1].Condition.String(), p.Actions[2].Aliases, p.Concepts[0].NegatedPhrase, p.Concepts[1].Condition.String(),
		p.Concepts[1].Condition.Line, p.Assumptions[0].Weight, p.Progress[0].Weight, p.Task.LimitSeconds, p.Objects[0].SignalPatterns, p.Locations[0].Position}
	expected := []any{[]string{filepath.Join("robot", "runs", "*.mcap")}, "trial", "zoom", "abs(cmd_vel.angular.z) > 0.1", []string{"hurry"}, "the part is out of reach", "battery < 20",
		11, 1.0, 3.0, 150.0, []string{"left_hand.*"}, []float64{12.5, 3}}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func TestParseErrorLinesAndHints(t *testing.T) {
	for text, expected := range map[string]string{
		"version: 1\nconcept:\n  a: b":               `line 2: unknown key "concept"; did you mean concepts?`,
		"concepts:\n  a: {wen: x}":                   `line 2: unknown key "wen"; did you mean when?`,
		"concepts:\n  free:\n    when: !docked":      "line 3: YAML reads an unquoted !docked as a tag; put the whole expression in quotes",
		"concepts:\n  a: {when: \"x = 1\"}":          "line 2: in `x = 1` at column 3: write == to compare",
		"concepts:\n  a: {say: hello}":               "line 2: a has no expression",
		"concepts:\n  a: b && x\n  b: a || y":        "line 3: b uses a, which depends on b",
		"concepts:\n  my concept: x":                 `line 2: expressions cannot use "my concept" as a name`,
		"version: 2":                                 "upgrade debrief",
		"logs: [*.csv]":                              "line 1: YAML reads an unquoted * as an alias",
		"task: {limit: soon}":                        `"soon" is not a number`,
		"actions: [a, b]":                            "expected keys with values",
		"logs: a\nlogs: b":                           "line 2",
		"logs: " + strings.Repeat("[", 100_000):      "brackets nest more than 32 deep",
		"logs: a\n---\nignore: b":                    "line 3: a second YAML document",
		"concepts:\n  a: {when: \"mini(x, y) < 1\"}": "there is no function mini; did you mean min?",
	} {
		if _, err := Parse(text, FileName); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40q: expected error %q, actual %v", text, expected, err)
		}
	}
}

func TestNewMatcherPatterns(t *testing.T) {
	matches := NewMatcher([]string{"debug.*", "scan", "*_raw"})
	for name, expected := range map[string]bool{"debug.x": true, "debugger": false, "scan.ranges[0]": true, "scan[1]": true, "scanner": false, "IMU_raw": true, "raw": false} {
		if matches(name) != expected {
			t.Errorf("%s: expected %v, actual %v", name, expected, !expected)
		}
	}
}
