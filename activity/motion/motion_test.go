package motion_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

func parseSteps(table string) *runlog.Steps {
	log, err := load.Read(context.Background(), []string{load.StdinPath}, load.Options{Stdin: strings.NewReader(table)})
	if err != nil {
		panic(err)
	}
	return runlog.NewSteps(log, log.Streams[0])
}

func includeAll(runlog.Signal) bool { return true }

func Example() {
	steps := parseSteps("t,hand_x,hand_y,grip\n0,0,1,0\n1,,3,0\n4,8,5,1\n")
	body := motion.InferBody(steps, nil, includeAll)
	reader, _ := body.NewReader(steps)
	fmt.Println(body.Objects, reader.ReadFrames(0, 3).Row(1))
	// Output: [{hand [0 1] [0 1] []} {grip [2] [] []}] [2 3 0]
}

func TestInferBodyFromSignalNames(t *testing.T) {
	for header, expected := range map[string]string{
		"hand.x,hand.y,hand.z":                      "hand:3:3:0",
		"LeftHandX,LeftHandY,LeftHandZ":             "LeftHand:3:3:0",
		"Hand X (m),Hand Y (m)":                     "Hand:2:2:0",
		"x_head,y_head,hand[0],hand[1],hand[2]":     "head:2:2:0 hand:3:3:0",
		"x,y,yaw":                                   "position:2:2:0 yaw:1:0:0",
		"accel.x,accel.y,gyro_x,gyro_y":             "accel:2:0:0 gyro:2:0:0",
		"ee.x,ee.y,ee.z,ee.qw,ee.qx,ee.qy,ee.qz":    "ee:7:3:4",
		"pos[0],pos[1],joint_pos[0],joint_pos[1]":   "pos:2:2:0 joint_pos:2:0:0",
		"arm.j1,arm.j2,frame_id,subject,header.seq": "arm:2:0:0",
		"pose.position.x,pose.position.y,pose.orientation.x,pose.orientation.y,pose.orientation.z,pose.orientation.w": "pose:6:2:4",
	} {
		n := strings.Count(header, ",") + 1
		var actual []string
		for _, o := range motion.InferBody(parseSteps("t,"+header+"\n0"+strings.Repeat(",0.5", n)+"\n1"+strings.Repeat(",1.5", n)), nil, includeAll).Objects {
			actual = append(actual, fmt.Sprintf("%s:%d:%d:%d", o.Name, len(o.Signals), len(o.Position), len(o.Rotation)))
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%s: actual %v, expected %s", header, actual, expected)
		}
	}
}

func TestInferBodyDropsConstantSignals(t *testing.T) {
	body := motion.InferBody(parseSteps("run,t,age,bin.x,bin.y,v\n1,0,30,1,2,0\n1,1,30,1,2,5\n2,0,41,3,4,0\n2,1,41,3,4,6\n"), nil, includeAll)
	if diff := cmp.Diff([]string{"bin.x", "bin.y", "v"}, body.Signals); diff != "" {
		t.Error(diff)
	}
}

func TestResampleLinearSignal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		intervalNanos, count, n := rapid.Int64Range(1, 1e9).Draw(t, "gap"), rapid.IntRange(2, 300).Draw(t, "count"), rapid.IntRange(2, 40).Draw(t, "n")
		f := motion.Frames{Width: 1}
		for i := range count {
			f.Times, f.Values = append(f.Times, 1e18+int64(i)*intervalNanos), append(f.Values, float64(i))
		}
		resampled := f.Resample(n)
		for i, v := range resampled.Values {
			if expected := float64(i*(count-1)) / float64(n-1); math.Abs(v-expected) > 0.51 || !slices.IsSorted(resampled.Times) {
				t.Fatalf("frame %d: actual %v, expected %v", i, v, expected)
			}
		}
	})
}

func TestReaderMissingSignalsAndSampleInterval(t *testing.T) {
	body := motion.Body{Signals: []string{"GRIP", "force"}}
	reader, err := body.NewReader(parseSteps("t,grip\n0,\n1,2\n5,\n"))
	if missing, ok := errors.AsType[*motion.MissingSignalsError](err); !ok || !slices.Equal(missing.Signals, []string{"force"}) {
		t.Fatalf("actual error %v, expected force to be missing", err)
	}
	reader.SetSampleInterval(10)
	expected := motion.Frames{Times: []int64{0, 10, 20}, Width: 2, Values: []float64{2, math.NaN(), 2, math.NaN(), 2, math.NaN()}}
	if diff := cmp.Diff(expected, reader.ReadFrames(0, 3), cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestValidateBody(t *testing.T) {
	for expected, object := range map[string]motion.Object{
		"<nil>": {Name: "hand", Signals: []int{0, 1}, Position: []int{0, 1}},
		"the signal count of hand is 0, expected a positive number": {Name: "hand"},
		"a signal index of hand is 2, expected 0 to 1":              {Name: "hand", Signals: []int{2}},
		"the position of hand has length 1, expected 0, 2 or 3":     {Name: "hand", Signals: []int{0}, Position: []int{0}},
		"the rotation of hand has length 1, expected 0 or 4":        {Name: "hand", Signals: []int{0}, Rotation: []int{0}},
	} {
		body := motion.Body{Signals: []string{"x", "y"}, Units: []string{"", ""}, Objects: []motion.Object{object}}
		if actual := fmt.Sprint(body.Validate()); actual != expected {
			t.Errorf("actual error %q, expected %q", actual, expected)
		}
	}
}
