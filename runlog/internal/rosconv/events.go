package rosconv

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rosdef"
)

// ExtractEvents returns the log lines and commands in streams, sorted by time. The streams must have their values.
func ExtractEvents(streams []*runlog.Stream) []runlog.Event {
	isDecoded := map[string]bool{}
	for _, s := range streams {
		isDecoded[s.Name] = len(s.Columns) > 0
	}
	var events []runlog.Event
	for _, s := range streams {
		if extract := selectEventExtractor(s, isDecoded); extract != nil && isDecoded[s.Name] {
			events = append(events, extract(newStreamView(s))...)
		}
	}
	slices.SortStableFunc(events, func(a, b runlog.Event) int { return cmp.Compare(a.Time, b.Time) })
	return events
}

// selectEventExtractor returns the function that extracts the events of s, or nil if s has none or duplicates another stream's.
func selectEventExtractor(s *runlog.Stream, isDecoded map[string]bool) func(*streamView) []runlog.Event {
	switch typ := rosdef.ShortenTypeName(s.Type); {
	case typ == "rosgraph_msgs/Log" || typ == "rcl_interfaces/Log":
		if original, isCopy := strings.CutSuffix(s.Name, "_agg"); !isCopy || !isDecoded[original] {
			return extractLogLines
		}
	case typ == "geometry_msgs/PoseStamped" && isGoalTopic(s.Name):
		return func(v *streamView) []runlog.Event { return extractCommands(v, "goal", "pose.", includeAllRows) }
	case strings.HasSuffix(typ, "ActionGoal"):
		return func(v *streamView) []runlog.Event { return extractCommands(v, "goal", "goal.", includeAllRows) }
	case typ == "actionlib_msgs/GoalID" && path.Base(s.Name) == "cancel":
		return func(v *streamView) []runlog.Event { return extractCommands(v, "cancel", "id", includeAllRows) }
	case strings.HasSuffix(s.Name, "/_service_event"):
		return extractServiceRequests
	case typ == "action_msgs/GoalStatusArray" && !isDecoded[path.Dir(s.Name)+"/send_goal/_service_event"]:
		return extractAcceptedGoals
	}
	return nil
}

// isGoalTopic excludes topics such as move_base/current_goal, on which a robot republishes a goal that it received.
func isGoalTopic(topic string) bool {
	name := path.Base(topic)
	return strings.Contains(name, "goal") && !strings.Contains(name, "current")
}

func extractLogLines(v *streamView) (lines []runlog.Event) {
	node, level, text := v.getField("name"), v.getField("level"), v.getField("msg")
	levelThresholds := []float64{20, 30, 40, 50}
	if rosdef.ShortenTypeName(v.Type) == "rosgraph_msgs/Log" {
		levelThresholds = []float64{2, 4, 8, 16}
	}
	levelNames := []string{"debug", "info", "warning", "error", "fatal"}
	for row, time := range v.Times {
		if text.hasValue(row) {
			levelIndex, _ := slices.BinarySearch(levelThresholds, level.getNumber(row)+1)
			lines = append(lines, runlog.Event{
				Time: time, Kind: runlog.LogLine, Level: levelNames[levelIndex],
				Source: words.StripControlChars(node.getText(row)), Text: words.StripControlChars(text.getText(row)),
			})
		}
	}
	return lines
}

func includeAllRows(int) bool { return true }

// extractCommands returns an event for each row that includeRow accepts: verb, then the fields whose names start with prefix.
func extractCommands(v *streamView, verb, prefix string, includeRow func(row int) bool) (events []runlog.Event) {
	const maxArgumentCount = 8
	arguments := slices.DeleteFunc(slices.Clone(v.Columns), func(c *runlog.Column) bool {
		return !strings.HasPrefix(c.Field, prefix) || isMetadataField(c.Field)
	})
	for row, time := range v.Times {
		if !includeRow(row) {
			continue
		}
		parts := []string{verb}
		for _, c := range arguments {
			if value := formatArgument(c, c.Storage[row]); value != "" && len(parts) > maxArgumentCount {
				parts = append(parts, "…")
				break
			} else if value != "" {
				_, name, _ := strings.CutLast("."+c.Field, ".")
				parts = append(parts, name+"="+value)
			}
		}
		events = append(events, runlog.Event{Time: time, Kind: runlog.Command, Source: v.Name, Text: words.StripControlChars(strings.Join(parts, " "))})
	}
	return events
}

// isMetadataField reports whether a command's text omits the field as uninformative. The yaw represents an orientation.
func isMetadataField(name string) bool {
	return slices.ContainsFunc([]string{"header.", "stamp.", "goal_id.", "orientation."}, func(part string) bool {
		return strings.Contains(name, part)
	})
}

func formatArgument(c *runlog.Column, v float64) string {
	if _, hasLabel := c.LookupLabel(v); hasLabel || c.Kind != runlog.Number || runlog.IsMissing(v) || v == float64(int64(v)) {
		return c.Format(v)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// extractServiceRequests returns each request once, although both the client and the server may report it.
func extractServiceRequests(v *streamView) []runlog.Event {
	verb := "request"
	switch service := path.Dir(v.Name); {
	case strings.HasSuffix(service, "/_action/get_result"):
		return nil
	case strings.HasSuffix(service, "/_action/send_goal"):
		verb = "goal"
	case strings.HasSuffix(service, "/_action/cancel_goal"):
		verb = "cancel"
	}
	const requestSent, requestReceived = 0, 1
	eventType := v.getField("info.event_type")
	idColumns := slices.DeleteFunc(slices.Clone(v.Columns), func(c *runlog.Column) bool {
		return c.Field != "info.sequence_number" && !strings.HasPrefix(c.Field, "info.client_gid")
	})
	seen, isFirstReport := map[string]bool{}, make([]bool, len(v.Times))
	for _, row := range v.getTimeOrder() {
		if k := eventType.getNumber(row); k == requestSent || k == requestReceived {
			var id strings.Builder
			for _, c := range idColumns {
				id.WriteString(c.Format(c.Storage[row]) + " ")
			}
			isFirstReport[row] = !seen[id.String()]
			seen[id.String()] = true
		}
	}
	return extractCommands(v, verb, "request[0].", func(row int) bool { return isFirstReport[row] })
}

// extractAcceptedGoals detects each goal by its first status, because ROS 2 seldom records the goal messages.
func extractAcceptedGoals(v *streamView) (events []runlog.Event) {
	const accepted, executing = 1, 2
	goals, seen := listGoals(v), map[goalStamp]bool{}
	for _, row := range v.getTimeOrder() {
		g := findNewestGoal(goals, row)
		if status := g.status.getNumber(row); (status == accepted || status == executing) && !seen[g.getStamp(row)] {
			seen[g.getStamp(row)] = true
			events = append(events, runlog.Event{Time: v.Times[row], Kind: runlog.Command, Source: v.Name, Text: "goal accepted"})
		}
	}
	return events
}
