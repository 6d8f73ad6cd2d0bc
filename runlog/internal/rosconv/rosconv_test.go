package rosconv_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

var newCDR, newROS1 = rostest.NewCDREncoder, rostest.NewROS1Encoder

func newTopic(name, typeName string) rostest.Topic {
	if strings.Count(typeName, "/") == 1 {
		return rostest.Topic{Name: name, Type: typeName, Encoding: "ros1"}
	}
	return rostest.Topic{Name: name, Type: typeName, Encoding: "cdr"}
}

func assertEvents(t *testing.T, r rostest.Recording, expected ...string) {
	t.Helper()
	var actual []string
	for _, e := range r.Load(t).Events {
		kind := [...]string{runlog.LogLine: e.Level, runlog.Command: "command"}[e.Kind]
		actual = append(actual, fmt.Sprint((e.Time-rostest.StartNanos)/1e9, " ", kind, " ", e.Source, ": ", e.Text))
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

// encodeTransforms returns a message that translates each child from odom by x, with a yaw of π.
func encodeTransforms(x float64, children ...string) []byte {
	e := newCDR().PutLen(len(children))
	for _, child := range children {
		e.PutHeader(0, "/odom").PutString(child).PutFloat64(x, 0, 0, 0, 0, 1, 0)
	}
	return e.Data
}

func TestDeriveTransformsFillsForward(t *testing.T) {
	r := rostest.NewRecording(newTopic("/tf", "tf2_msgs/msg/TFMessage"),
		encodeTransforms(1, "base"), encodeTransforms(2, "r2/arm", "base"), encodeTransforms(3, "r2/arm"),
		encodeTransforms(math.NaN(), "base"), encodeTransforms(5, "base"))
	r.Messages[4].TimeNanos = rostest.StartNanos + 1 // Last in the file, and second in time.
	s := r.Load(t).Streams[0]
	rostest.AssertFields(t, s, "odom.base.translation.x: 1 2 2 - 5", "odom.r2.arm.translation.x: - 2 3 3 -",
		"transforms[1].transform.translation.x: - 2 - - -")
	if yaw := s.FindColumn("odom.base.yaw"); !yaw.IsDerived || yaw.Storage[0] != math.Pi {
		t.Errorf("expected a derived yaw of π, actual %+v", yaw)
	}
}

func TestDeriveTransformsRetainsAllStaticFrames(t *testing.T) {
	var links []string
	for i := range 100 {
		links = append(links, fmt.Sprint("link", i))
	}
	s := rostest.NewRecording(newTopic("/tf_static", "tf2_msgs/msg/TFMessage"), encodeTransforms(7, links...)).Load(t).Streams[0]
	rostest.AssertFields(t, s, "odom.link99.translation.x: 7")
	if !s.IsLatched {
		t.Error("expected /tf_static to be latched")
	}
}

func encodePose(e *rostest.Encoder, x, yaw float64) []byte {
	return e.PutHeader(0, "map").PutFloat64(x, 2, 0, 0, 0, 3*math.Sin(yaw/2), 3*math.Cos(yaw/2)).Data
}

func TestDeriveYaw(t *testing.T) {
	unsetPose := newCDR().PutHeader(0, "").PutFloat64(make([]float64, 7)...).Data
	r := rostest.NewRecording(newTopic("/pose", "geometry_msgs/msg/PoseStamped"), encodePose(newCDR(), 0, -2), unsetPose)
	if yaw := r.Load(t).Streams[0].FindColumn("pose.yaw").Storage; math.Abs(yaw[0]+2) > 1e-12 || !runlog.IsMissing(yaw[1]) {
		t.Errorf("expected yaws [-2 NaN], actual %v", yaw)
	}
	assertEvents(t, r)
}

func TestDeriveRunningNode(t *testing.T) {
	for _, hasIDs := range []bool{false, true} {
		encodeLog := func(changes ...string) []byte {
			e := newCDR().PutInt(4, 0, 0).PutLen(len(changes))
			for _, change := range changes {
				name, status, _ := strings.Cut(change, " ")
				e.PutInt(4, 0, 0).PutString(name)
				if hasIDs {
					e.PutInt(2, int64(name[0]))
				}
				e.PutString("IDLE", status)
			}
			return e.Data
		}
		r := rostest.NewRecording(newTopic("/behavior_tree_log", "nav2_msgs/msg/BehaviorTreeLog"), encodeLog("Check FAILURE"),
			encodeLog("Root RUNNING", "Follow RUNNING"), encodeLog("Plan RUNNING", "Root RUNNING"), encodeLog(),
			encodeLog("Plan SUCCESS"), encodeLog("Root IDLE", "Follow FAILURE"))
		rostest.AssertFields(t, r.Load(t).Streams[0], "running: idle Follow Plan Plan Follow idle")
	}
}

func TestDeriveGoalStatus(t *testing.T) {
	type goal struct{ stamp, status int64 }
	encodeList := func(goals ...goal) []byte {
		e := newCDR().PutLen(len(goals))
		for _, g := range goals {
			e.PutBytes(make([]byte, 16)).PutInt(4, g.stamp, 0).PutInt(1, g.status)
		}
		return e.Data
	}
	r := rostest.NewRecording(newTopic("/go/_action/status", "action_msgs/msg/GoalStatusArray"),
		encodeList(goal{1, 1}), encodeList(goal{1, 2}), encodeList(goal{5, 2}, goal{1, 4}), encodeList(goal{1, 4}, goal{5, 6}), encodeList())
	rostest.AssertFields(t, r.Load(t).Streams[0], "status: accepted executing executing aborted -")
	assertEvents(t, r, "0 command /go/_action/status: goal accepted", "2 command /go/_action/status: goal accepted")
}

func TestDeriveDiagnostics(t *testing.T) {
	encodeStatus := func(name string, level int64, value string) []byte {
		return newCDR().PutHeader(0, "").PutLen(1).PutInt(1, level).PutString(name, "fine", "").PutLen(1).PutString("Temp (C)", value).Data
	}
	r := rostest.NewRecording(newTopic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray"),
		encodeStatus("base: Motor", 0, "20"), encodeStatus("Laser", 1, "cool"), encodeStatus("base: Motor", 2, " 81.5"), encodeStatus("base: Motor", 3, "n/a"))
	rostest.AssertFields(t, r.Load(t).Streams[0], "base_motor.level: ok ok error stale", "base_motor.temp_c: 20 20 81.5 -",
		"laser.temp_c: - cool cool cool", "laser.message: - fine fine fine", "status[0].name: absent")
}

func TestExtractLogLines(t *testing.T) {
	encodeLine := func(level int64, text string) []byte {
		return newCDR().PutInt(4, 0, 0).PutInt(1, level).PutString("nav", text, "", "").PutInt(4, 1).Data
	}
	assertEvents(t, rostest.NewRecording(newTopic("/rosout", "rcl_interfaces/msg/Log"),
		encodeLine(10, "a\nb\a"), encodeLine(30, "\x1b[1;33mstuck\x1b[0m\n"), nil, encodeLine(50, "\x1b]0;title\adown")),
		"0 debug nav: a b", "1 warning nav: stuck", "3 fatal nav: down")

	ros1Line := newROS1().PutHeader(0, "").PutInt(1, 8).PutString("/amcl", "lost", "", "").PutInt(4, 1).PutLen(0).Data
	r := rostest.NewRecording(newTopic("/rosout", "rosgraph_msgs/Log"), ros1Line, ros1Line)
	r.Topics, r.Messages[1].Topic = append(r.Topics, newTopic("/rosout_agg", "rosgraph_msgs/Log")), 1
	assertEvents(t, r, "0 error /amcl: lost")
}

func TestExtractGoalCommands(t *testing.T) {
	assertEvents(t, rostest.NewRecording(newTopic("/goal_pose", "geometry_msgs/msg/PoseStamped"), encodePose(newCDR(), 1.23456, 0.5)),
		"0 command /goal_pose: goal x=1.235 y=2 z=0 yaw=0.5")

	action := newTopic("/dock/goal", "a/DockActionGoal")
	action.Definition = "Header header\nactionlib_msgs/GoalID goal_id\nDockGoal goal\n===\nMSG: a/DockGoal\nstring station"
	assertEvents(t, rostest.NewRecording(action, newROS1().PutHeader(0, "").PutInt(4, 0, 0).PutString("id", "east").Data),
		"0 command /dock/goal: goal station=east")
}

func TestExtractServiceRequests(t *testing.T) {
	encodeEvent := func(kind, sequence int64) *rostest.Encoder {
		return newCDR().PutInt(1, kind).PutInt(4, 0, 0).PutBytes(make([]byte, 16)).PutInt(8, sequence)
	}
	service := newTopic("/grip/_service_event", "a/srv/Grip_Event")
	service.Definition = "bool close\n---\nbool done"
	encodeRequest := func(kind, sequence int64) []byte {
		return encodeEvent(kind, sequence).PutLen(1).PutInt(1, 1).PutLen(0).Data
	}
	assertEvents(t, rostest.NewRecording(service, encodeRequest(0, 1), encodeRequest(1, 1),
		encodeEvent(2, 1).PutLen(0).PutLen(1).PutInt(1, 1).Data, encodeEvent(1, 2).PutLen(0).PutLen(0).Data),
		"0 command /grip/_service_event: request close=true", "3 command /grip/_service_event: request")
}

// FuzzConventions uses JSON messages to give the well-known types arbitrary fields.
func FuzzConventions(f *testing.F) {
	f.Add(`{"transforms": [{"child_frame_id": "a", "transform": {"rotation": {"w": "x"}}}], "orientation": {"x": 0, "y": 0, "z": 1, "w": 1}}`,
		`{"status": [{"name": "a", "level": 1, "values": [{"key": "k", "value": "2"}]}], "msg": "m", "level": 1e9}`)
	f.Add(`{"event_log": [{"node_name": "idle", "uid": "none", "current_status": "RUNNING"}], "pose": {"x": 1e300}}`,
		`{"status_list": [{"status": 2}], "info": {"event_type": 0}, "request": [{"a": 1}]}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, typeName := range []string{
			"tf/tfMessage", "diagnostic_msgs/DiagnosticArray", "nav2_msgs/BehaviorTreeLog", "action_msgs/GoalStatusArray",
			"rosgraph_msgs/Log", "geometry_msgs/PoseStamped",
		} {
			for _, name := range []string{"/goal", "/s/_service_event"} {
				rostest.NewRecording(rostest.Topic{Name: name, Type: typeName, Encoding: "json"}, []byte(first), []byte(second), []byte(first)).Load(t)
			}
		}
	})
}
