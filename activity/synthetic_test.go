package activity

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/debrief-workbench/debrief/activity/motion"
)

const framePeriodNanos = 33_333_333

// syntheticActors generates motion. In activity k, joint k moves along one axis and the other joints are stationary.
type syntheticActors struct {
	jointCount, classCount int
	*rand.Rand
}

func newSyntheticActors(jointCount, classCount int, seed uint64) syntheticActors {
	return syntheticActors{jointCount, classCount, rand.New(rand.NewPCG(seed, 0))}
}

func (a syntheticActors) makeBody() (b motion.Body) {
	for j := range a.jointCount {
		signals := []int{3 * j, 3*j + 1, 3*j + 2}
		b.Objects = append(b.Objects, motion.Object{Name: fmt.Sprint("joint", j), Signals: signals, Position: signals})
		for _, axis := range "xyz" {
			b.Signals, b.Units = append(b.Signals, fmt.Sprintf("joint%d.%c", j, axis)), append(b.Units, "")
		}
	}
	return b
}

func formatLabel(class int) string { return fmt.Sprintf("move%02d", class) }

// record returns one actor, at a random position, performing classes in order. Class −1 is an idle interval.
func (a syntheticActors) record(group int, classes ...int) Recording {
	r := Recording{Width: 3 * a.jointCount, Group: group}
	x, bodyScale := 3*a.Float64(), 0.9+0.2*a.Float64()
	for _, class := range classes {
		frameCount, amplitude := 30+a.IntN(30), 0.3+0.15*a.Float64()
		if class >= 0 {
			r.Segments = append(r.Segments, motion.Segment{Label: formatLabel(class), From: r.Len(), To: r.Len() + frameCount})
		}
		for i := range frameCount {
			r.Times = append(r.Times, int64(r.Len())*framePeriodNanos)
			for j := range a.jointCount {
				position := [3]float64{x + 0.3*bodyScale*math.Sin(float64(5*j)), 1.7 * bodyScale * float64(j) / float64(a.jointCount), 0.1 * math.Cos(float64(j))}
				if class >= 0 && j == class%a.jointCount {
					position[class/a.jointCount%3] += amplitude * math.Sqrt(math.Sin(math.Pi*(float64(i)+0.5)/float64(frameCount)))
				}
				for _, v := range position {
					r.Values = append(r.Values, v+0.01*a.NormFloat64())
				}
			}
		}
	}
	return r
}

// recordShuffled records every activity once, in random order, with idle intervals between.
func (a syntheticActors) recordShuffled(group int) Recording {
	order := []int{-1}
	for _, class := range a.Perm(a.classCount) {
		order = append(order, class, -1)
	}
	return a.record(group, order...)
}

func (a syntheticActors) recordGroups(n int) (recordings []Recording) {
	for group := range n {
		recordings = append(recordings, a.recordShuffled(group))
	}
	return recordings
}
