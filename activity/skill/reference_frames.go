package skill

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

// A Scene is a body with one effector. Its other objects with a position are candidate targets.
type Scene struct {
	motion.Body
	Effector      int // -1 if no object has a position
	clusterRadius float64
}

// NewScene uses the object at index effector or, if that is -1, the object that travels farthest in occurrences.
func NewScene(body motion.Body, effector int, occurrences []motion.Frames) Scene {
	const coarseFrameCount, maxOccurrences, radiusFraction = 8, 256, 0.15
	var coarse []motion.Frames // resampled, so that jitter does not count as travel
	for _, f := range numeric.Subsample(occurrences, maxOccurrences) {
		coarse = append(coarse, f.Resample(min(coarseFrameCount, f.Len())))
	}
	s, maxTravel := Scene{Body: body, Effector: effector}, 0.0
	for i, o := range body.Objects {
		if o.Position == nil || effector >= 0 && i != effector {
			continue
		}
		var travel float64
		var visited []r3.Vec
		for _, f := range coarse {
			for frame := range f.Len() {
				if position := readPose(o, f.Row(frame)).position; numeric.IsFinite(r3.Norm(position)) {
					if frame > 0 && visited != nil {
						travel += r3.Norm(r3.Sub(position, visited[len(visited)-1]))
					}
					visited = append(visited, position)
				}
			}
		}
		if travel > maxTravel {
			_, rmsRadius := computeCentroid(visited)
			s.Effector, s.clusterRadius, maxTravel = i, radiusFraction*rmsRadius, travel
		}
	}
	return s
}

func computeCentroid(points []r3.Vec) (center r3.Vec, rmsRadius float64) {
	for _, p := range points {
		center = r3.Add(center, r3.Scale(1/float64(len(points)), p))
	}
	for _, p := range points {
		rmsRadius += r3.Norm2(r3.Sub(p, center)) / float64(len(points))
	}
	return center, math.Sqrt(rmsRadius)
}

// A Reference is a coordinate frame: an object's or the world's.
type Reference struct {
	Object string `json:"object,omitempty"` // empty for the world
	// Rotates reports that the frame follows the object's rotation as well as its position.
	Rotates bool `json:"turns,omitempty"`
}

func (r Reference) getPose(body motion.Body, row []float64) rigidPose {
	if r.Object == "" {
		return identityPose
	}
	p := readPose(body.Objects[body.FindObject(r.Object)], row)
	if !r.Rotates {
		p.rotation = identityPose.rotation
	}
	return p
}

// An Anchor is a point at which a skill ends, in the reference frame in which those end points cluster.
type Anchor struct {
	Reference
	Offset    []float64 `json:"offset"`
	EndCount  int       `json:"ends"`
	RMSRadius float64   `json:"spread"`
}

// ListReferences returns the candidate frames for a skill, simplest first.
func (s Scene) ListReferences() []Reference {
	references := []Reference{{}}
	for i, o := range s.Objects {
		if i != s.Effector && o.Position != nil {
			references = append(references, Reference{Object: o.Name})
			if o.Rotation != nil {
				references = append(references, Reference{o.Name, true})
			}
		}
	}
	return references
}

// FindAnchors clusters the effector's end points in each of references (Niekum et al. 2012), and returns the largest cluster first. It
// returns nil unless the clusters contain most end points. An object's frame is taken at the start of an occurrence, since a carried
// object would otherwise always appear to be the target.
func (s Scene) FindAnchors(occurrences []motion.Frames, references []Reference) (anchors []Anchor) {
	if s.Effector < 0 || s.Objects[s.Effector].Position == nil {
		return nil
	}
	effector := s.Objects[s.Effector]
	ends := make([][]r3.Vec, len(references))
	for i, r := range references {
		for _, f := range occurrences {
			ends[i] = append(ends[i], r.getPose(s.Body, f.Row(0)).invert().compose(readPose(effector, f.Row(f.Len()-1))).position)
		}
	}
	remaining := numeric.MakeIndexes(len(occurrences))
	for minEndCount := max(2, min(3, len(occurrences)), len(occurrences)/6); ; {
		var best Anchor
		var clustered []int
		for i, r := range references {
			members := s.findLargestCluster(ends[i], remaining)
			var points []r3.Vec
			for _, m := range members {
				points = append(points, ends[i][m])
			}
			// A simpler frame is replaced only by a clearly better one.
			if center, rmsRadius := computeCentroid(points); 9*len(members) > 10*best.EndCount || len(members) >= best.EndCount && rmsRadius < best.RMSRadius/2 {
				best, clustered = Anchor{r, []float64{center.X, center.Y, center.Z}[:len(effector.Position)], len(members), rmsRadius}, members
			}
		}
		if best.EndCount < minEndCount && 2*len(remaining) >= len(occurrences) {
			return nil // small clusters occur at random
		} else if best.EndCount < minEndCount {
			slices.SortStableFunc(anchors, func(a, b Anchor) int { return cmp.Compare(b.EndCount, a.EndCount) })
			return anchors
		}
		anchors = append(anchors, best)
		remaining = slices.DeleteFunc(remaining, func(i int) bool {
			_, found := slices.BinarySearch(clustered, i)
			return found
		})
	}
}

// findLargestCluster returns the largest subset of candidates within clusterRadius of one of them.
func (s Scene) findLargestCluster(points []r3.Vec, candidates []int) (members []int) {
	const maxCenters = 64
	for _, center := range numeric.Subsample(candidates, maxCenters) {
		neighbors := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !(r3.Norm(r3.Sub(points[i], points[center])) <= s.clusterRadius) })
		if len(neighbors) > len(members) {
			members = neighbors
		}
	}
	return members
}

// A rigidPose is a position and an orientation, which also define a coordinate frame.
type rigidPose struct {
	position r3.Vec
	rotation quat.Number
}

var identityPose = rigidPose{rotation: quat.Number{Real: 1}}

// readPose reads the pose of o from row. Components that o lacks are those of the identity.
func readPose(o motion.Object, row []float64) rigidPose {
	var xyz [3]float64
	for axis, signal := range o.Position {
		xyz[axis] = row[signal]
	}
	p := rigidPose{r3.Vec{X: xyz[0], Y: xyz[1], Z: xyz[2]}, identityPose.rotation}
	if o.Rotation != nil {
		q := quat.Number{Real: row[o.Rotation[0]], Imag: row[o.Rotation[1]], Jmag: row[o.Rotation[2]], Kmag: row[o.Rotation[3]]}
		if norm := quat.Abs(q); norm > 0 {
			p.rotation = quat.Scale(1/norm, q)
		}
	}
	return p
}

func (p rigidPose) write(o motion.Object, row []float64) {
	for axis, signal := range o.Position {
		row[signal] = [...]float64{p.position.X, p.position.Y, p.position.Z}[axis]
	}
	for axis, signal := range o.Rotation {
		row[signal] = [...]float64{p.rotation.Real, p.rotation.Imag, p.rotation.Jmag, p.rotation.Kmag}[axis]
	}
}

// compose converts inner from p's frame to the world frame.
func (p rigidPose) compose(inner rigidPose) rigidPose {
	return rigidPose{r3.Add(p.position, r3.Rotation(p.rotation).Rotate(inner.position)), quat.Mul(p.rotation, inner.rotation)}
}

func (p rigidPose) invert() rigidPose {
	conjugate := quat.Conj(p.rotation)
	return rigidPose{r3.Rotation(conjugate).Rotate(r3.Scale(-1, p.position)), conjugate}
}

// alignSign returns whichever of q and −q, which are the same rotation, is closer to nearby.
func alignSign(q, nearby quat.Number) quat.Number {
	if quat.Mul(q, quat.Conj(nearby)).Real < 0 {
		return quat.Scale(-1, q)
	}
	return q
}

// computeRotationVector returns the axis of a unit quaternion, scaled by its angle, which may be up to 2π.
func computeRotationVector(q quat.Number) r3.Vec {
	axis := r3.Vec{X: q.Imag, Y: q.Jmag, Z: q.Kmag}
	if sine := r3.Norm(axis); sine > 0 {
		return r3.Scale(2*math.Atan2(sine, q.Real)/sine, axis)
	}
	return axis
}

func makeQuaternion(v r3.Vec) quat.Number {
	return quat.Exp(quat.Number{Imag: v.X / 2, Jmag: v.Y / 2, Kmag: v.Z / 2})
}

func computeAngleDegrees(a, b quat.Number) float64 {
	return r3.Norm(computeRotationVector(quat.Mul(alignSign(a, b), quat.Conj(b)))) * 180 / math.Pi
}
