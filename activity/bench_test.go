package activity

import "testing"

func trainWithoutFirstSubject(b *testing.B) (*Model, dataset) {
	d := loadDataset(b, "utkinect")
	return mustTrain(b, d.body, d.recordings[2:]), d
}

func BenchmarkTrainUTKinect(b *testing.B) {
	d := loadDataset(b, "utkinect")
	for b.Loop() {
		mustTrain(b, d.body, d.recordings)
	}
}

func BenchmarkClassifyUTKinect(b *testing.B) {
	m, d := trainWithoutFirstSubject(b)
	for name, isPrefix := range map[string]bool{"whole": false, "partial": true} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				r := d.recordings[i%2]
				s := r.Segments[i/2%len(r.Segments)]
				m.Classify(r.Slice(s.From, s.To), isPrefix)
			}
		})
	}
}

// The first size is the case in the slides of Hayes and Shah (2017).
func BenchmarkSegment11Classes(b *testing.B) {
	actors := newSyntheticActors(20, 11, 1)
	m := mustTrain(b, actors.makeBody(), actors.recordGroups(8))
	var order []int
	for i := range 9000 {
		order = append(order, i%12-1)
	}
	stream := actors.record(0, order...)
	for name, frameCount := range map[string]int{"2700": 2700, "27000": 27_000, "270000": 270_000} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m.Segment(stream.Slice(0, frameCount))
			}
		})
	}
}
