package activity_test

import (
	"context"
	"fmt"
	"math"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/activity/motion"
)

func Example() {
	body := motion.Body{Signals: []string{"hand.x", "hand.y"}, Units: []string{"m", "m"},
		Objects: []motion.Object{{Name: "hand", Signals: []int{0, 1}, Position: []int{0, 1}}}}
	// The hand moves out and back in one second, forward or upward.
	makeClip := func(forward, up float64) motion.Frames {
		f := motion.Frames{Width: 2}
		for i := range 20 {
			extension := math.Sin(math.Pi * float64(i) / 19)
			f.Times, f.Values = append(f.Times, int64(i)*50e6), append(f.Values, forward*extension, up*extension)
		}
		return f
	}
	var recordings []activity.Recording
	for i, size := range []float64{0.4, 0.45, 0.5, 0.55} {
		recordings = append(recordings,
			activity.Recording{Frames: makeClip(size, 0.1), Segments: []motion.Segment{{Label: "reach", To: 20}}, Group: i},
			activity.Recording{Frames: makeClip(0.1, size), Segments: []motion.Segment{{Label: "raise", To: 20}}, Group: i})
	}
	model, err := activity.Train(context.Background(), body, recordings, activity.Options{})
	if err != nil {
		panic(err)
	}
	highClip := makeClip(0.1, 0.9)
	result := model.Classify(highClip, false)
	anomaly := model.FindAnomalies(highClip, result.Class)[0]
	fmt.Printf("%s, with %s %.1f m too high\n", model.Classes()[result.Class].Label, body.Signals[anomaly.Signal], anomaly.Offset)
	// Output: raise, with hand.y 0.4 m too high
}
