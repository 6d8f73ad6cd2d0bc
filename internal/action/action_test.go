package action

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// loadTable loads CSV text in which rows are separated by spaces.
func loadTable(t *testing.T, rows string) *runlog.Log {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log.csv")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(rows, " ", "\n")+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	log, err := load.Read(t.Context(), []string{path}, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return log
}

// loadTopics is loadTable with one stream per topic. Each column is named TOPIC.FIELD, and a topic's columns are adjacent.
func loadTopics(t *testing.T, rows string) *runlog.Log {
	t.Helper()
	log := loadTable(t, rows)
	table := log.Streams[0]
	log.Streams = nil
	for _, column := range table.Columns {
		topic, field, _ := strings.Cut(column.Name, ".")
		if n := len(log.Streams); n == 0 || log.Streams[n-1].Name != "/"+topic {
			log.Streams = append(log.Streams, &runlog.Stream{Name: "/" + topic, Times: table.Times, RunBounds: table.RunBounds})
		}
		column.Field = field
		stream := log.Streams[len(log.Streams)-1]
		stream.Columns = append(stream.Columns, column)
	}
	return log
}

// formatRamp returns rows for loadTable: header, then the 20 values first, first+1, ….
func formatRamp(header string, first float64) string {
	for i := range 20 {
		header += fmt.Sprint(" ", first+float64(i))
	}
	return header
}

func parseProject(t *testing.T, text string) *project.Project {
	t.Helper()
	p, err := project.Parse(text, project.FileName)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func findSpec(t *testing.T, log *runlog.Log, p *project.Project) Spec {
	t.Helper()
	spec, err := FindSpec(log, p.Settings)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestFindSpecSignalAndMapping(t *testing.T) {
	for _, c := range []struct {
		name, projectText string
		log               *runlog.Log
		expected          string // signal, mapping, IsInferred and the conditions
	}{
		{"standard name", "", loadTable(t, "x,action 1,go 2,stop"), "action labels false"},
		{"named column", "columns: {action: MODE}", loadTable(t, "mode,action 1,go 2,stop"), "mode levels false"},
		{"boolean", "", loadTable(t, "x,action 1,true 2,false"), "action switch false"},
		{"small integers", "", loadTable(t, formatRamp("action", 0)), "action levels false"},
		{"signed", "", loadTable(t, formatRamp("action", -9.5)), "action sign false; action > 0; action < 0; action == 0"},
		{"positive", "", loadTable(t, formatRamp("action", 0.5)), "action split false; action > 9.5; action <= 9.5"},
		{"declared", "actions: {go: {when: v > 0}, wait: {say: rest}}", loadTable(t, "v,action 1,a 0,b"), "v declared false; v > 0"},
		{"task column", "", loadTable(t, "x,task 1,fetch 2,fetch 3,dock"), "task labels true"},
		{"flight mode", "", loadTopics(t, "battery.v,vehicle_status.nav_state 9,2 8,3"), "vehicle_status.nav_state flight-mode true"},
		{"behavior tree", "", loadTopics(t, "odom.x,behavior_tree_log.running 1,Spin 2,Spin 3,Wait"), "behavior_tree_log.running labels true"},
		{"shortest velocity command", "", loadTopics(t, "cmd_vel_nav.linear.x,cmd_vel_nav.angular.z,cmd_vel.linear.x,cmd_vel.angular.z 1,0.01,1,0.01 1,0.01,1,0.01 0,2,0,2 0,2,0,2"),
			"cmd_vel.angular.z velocity true; cmd_vel.angular.z > 0.2; cmd_vel.angular.z < -0.2; cmd_vel.linear.x > 0; cmd_vel.linear.x < 0; cmd_vel.linear.x == 0"},
	} {
		spec := findSpec(t, c.log, parseProject(t, c.projectText))
		actual := fmt.Sprintf("%s %s %v", spec.Signal, spec.Mapping, spec.IsInferred)
		for _, actionCase := range spec.Cases {
			actual += "; " + actionCase.Condition.String()
		}
		if err := spec.Validate(); actual != c.expected || err != nil {
			t.Errorf("%s: expected %q, actual %q (error %v)", c.name, c.expected, actual, err)
		}
	}
}

func TestFindSpecErrorHints(t *testing.T) {
	for _, c := range []struct{ column, rows, expected string }{
		{"", "x,y 1,2 3,4", "name one with --action-column"},
		{"", "x,mode 1,1 2,2", "try --action-column mode"},
		{"", "gear,mode low,a low,a high,b", "try --action-column mode (or gear)"},
		{"", "action_0,action_1 1,2 3,4", "is a vector (action_0 and action_1)"},
		{"force", "force_x,force_y 1,2 3,4", "force is a vector (force_x and force_y)"},
		{"mdoe", "x,mode 1,1 2,2", "did you mean mode?"},
	} {
		_, err := FindSpec(loadTable(t, c.rows), project.Settings{Columns: project.Columns{Action: c.column}})
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s: expected an error that contains %q, actual %v", c.rows, c.expected, err)
		}
		if expected, actual := c.column == "", IsNotFound(err); actual != expected {
			t.Errorf("%s: expected IsNotFound %v, actual %v", c.rows, expected, actual)
		}
	}
}

func TestBuildScopeLabelsSteps(t *testing.T) {
	for _, c := range []struct{ projectText, rows, expected string }{
		{"", "x,action 1,go 2,stop 3,go", "action: go|stop|go"},
		{"", "x,action 1,7 2, 3,5 4,7", "action_taken: 7||5|7"},
		{"actions: {fast: {when: v > 2}, slow: {when: v > 0}}", "v 3 1 0", "action: fast|slow|"},
	} {
		log, p := loadTable(t, c.rows), parseProject(t, c.projectText)
		scope, err := findSpec(t, log, p).BuildScope(log, p, false)
		if err != nil {
			t.Fatal(err)
		}
		column := scope.Steps.Action
		var labels []string
		for _, code := range column.ReadAll() {
			labels = append(labels, column.Format(code))
		}
		if actual := column.Name + ": " + strings.Join(labels, "|"); actual != c.expected {
			t.Errorf("%s: expected %q, actual %q", c.rows, c.expected, actual)
		}
	}
}

func TestBuildScopeLocatesUnknownSignal(t *testing.T) {
	log := loadTable(t, "speed 1 0")
	for _, condition := range []string{"sped > 0", "speed > 0 && sped > 0"} {
		p := parseProject(t, "actions:\n  go:\n    when: "+condition)
		_, err := findSpec(t, log, p).BuildScope(log, p, false)
		if expected := "debrief.yaml, line 3: "; err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%s: expected an error that starts with %q, actual %v", condition, expected, err)
		}
	}
}

func TestFindStreamByTopic(t *testing.T) {
	log := loadTopics(t, "odom.x,mode.data 1,a 2,b")
	if actual, err := (Spec{Signal: "/mode"}).FindStream(log); actual != log.Streams[1] {
		t.Errorf("expected the stream /mode, actual %v (error %v)", actual, err)
	}
	if _, err := (Spec{Signal: "/gear"}).FindStream(log); err == nil {
		t.Error("expected an error for /gear, actual nil")
	}
}

func TestMatchActionSignalsOfTablesAndTopics(t *testing.T) {
	for _, c := range []struct {
		column   string
		log      *runlog.Log
		expected []string
	}{
		{"cmd_speed", loadTable(t, "x,cmd_speed,cmd_steer 1,1,0 2,0,1"), []string{"cmd_speed", "cmd_steer"}},
		{"drive.gear", loadTopics(t, "odom.x,drive.gear,drive.brake 1,1,0 2,2,1"), []string{"drive.gear", "drive.brake"}},
		{"drive.gear", loadTopics(t, "drive.gear,drive.x 1,0 2,1"), []string{"drive.gear"}},
		{"", loadTopics(t, "odom.x,vehicle_status.nav_state,commander_state.id 1,2,2 2,3,3"), []string{"vehicle_status.nav_state", "commander_state.id"}},
	} {
		p := &project.Project{}
		p.Columns.Action = c.column
		spec := findSpec(t, c.log, p)
		scope, err := spec.BuildScope(c.log, p, false)
		if err != nil {
			t.Fatal(err)
		}
		isActionSignal := spec.MatchActionSignals(scope)
		var actual []string
		for _, signal := range listSignals(c.log) {
			if isActionSignal(signal) {
				actual = append(actual, signal.Name)
			}
		}
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%s: expected %q, actual %q", spec.Signal, c.expected, actual)
		}
	}
}

func TestValidateIncompleteSpec(t *testing.T) {
	for name, spec := range map[string]Spec{
		"no signal":    {Mapping: Labels},
		"missing case": {Signal: "v", Mapping: MedianSplit, Cases: []Case{newCase("high", "v > 1")}},
		"no condition": {Signal: "v", Mapping: Declared, Cases: []Case{{Name: "go"}}},
	} {
		if spec.Validate() == nil {
			t.Errorf("%s: expected an error, actual nil", name)
		}
	}
}

func TestCanUseTopicPrefixes(t *testing.T) {
	for prefix, expected := range map[string]bool{"vehicle_status": true, "cmd_vel": true, "nav.behavior_tree_log": true, "arm.action": true, "odom": false} {
		if actual := CanUseTopic(prefix); actual != expected {
			t.Errorf("%s: expected %v, actual %v", prefix, expected, actual)
		}
	}
}
