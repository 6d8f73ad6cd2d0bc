package rosconv

import (
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
)

// deriveRunningNode derives the most recently started behavior-tree node that is still running.
func deriveRunningNode(v *streamView, out *stateSet) {
	type change struct{ name, uid, status field }
	type node struct{ name, uid string } // Names may repeat within a tree; later versions of Nav2 add uid.
	changes := v.mapElements("event_log", "node_name", func(prefix string) change {
		return change{v.getField(prefix + "node_name"), v.getField(prefix + "uid"), v.getField(prefix + "current_status")}
	})
	if len(changes) == 0 {
		return
	}
	// Without a recorded definition, a uid that occupies what would be padding is not detected in every message.
	if slices.ContainsFunc(changes, func(c change) bool { return c.uid.countValues() != c.name.countValues() }) {
		for i := range changes {
			changes[i].uid = field{}
		}
	}
	running := out.getOrCreate("running", runlog.Category, nil)
	stack := []node{{name: "idle", uid: "none"}}
	for _, row := range v.getTimeOrder() {
		for i := 0; i < len(changes) && changes[i].name.hasValue(row); i++ {
			n := node{changes[i].name.getText(row), changes[i].uid.getText(row)}
			isRunning, index := changes[i].status.getText(row) == "RUNNING", slices.Index(stack, n)
			if isRunning && index < 0 {
				stack = append(stack, n)
			} else if !isRunning && index > 0 {
				stack = slices.Delete(stack, index, index+1)
			}
		}
		running.setLabel(row, stack[len(stack)-1].name)
	}
}

// A goal is one entry of an action server's status list.
type goal struct{ status, sec, nanosec field }

// A goalStamp is the time at which a goal was accepted, and identifies the goal.
type goalStamp struct{ sec, nanosec float64 }

func (g goal) getStamp(row int) goalStamp {
	return goalStamp{g.sec.getNumber(row), g.nanosec.getNumber(row)}
}

func (s goalStamp) isBefore(other goalStamp) bool {
	return s.sec < other.sec || s.sec == other.sec && s.nanosec < other.nanosec
}

func listGoals(v *streamView) []goal {
	return v.mapElements("status_list", "status", func(prefix string) goal {
		stamp := prefix + "goal_info.stamp."
		if v.byField[stamp+"sec"] == nil {
			stamp = prefix + "goal_id.stamp."
		}
		return goal{v.getField(prefix + "status"), v.getField(stamp + "sec"), v.getField(stamp + "nanosec")}
	})
}

// findNewestGoal returns the goal with the latest stamp in row, or the zero goal if the row's list is empty.
func findNewestGoal(goals []goal, row int) (latest goal) {
	for i := 0; i < len(goals) && goals[i].status.hasValue(row); i++ {
		if !goals[i].getStamp(row).isBefore(latest.getStamp(row)) {
			latest = goals[i]
		}
	}
	return latest
}

func deriveGoalStatus(v *streamView, out *stateSet) {
	goals := listGoals(v)
	if len(goals) == 0 {
		return
	}
	status := out.getOrCreate("status", runlog.Number, goals[0].status.getConstants())
	for row := range v.Times {
		status.set(row, findNewestGoal(goals, row).status.getNumber(row))
	}
}
