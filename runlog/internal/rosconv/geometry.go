package rosconv

import (
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

type quaternion struct{ x, y, z, w field }

func (v *streamView) getQuaternion(name string) quaternion {
	return quaternion{v.getField(name + ".x"), v.getField(name + ".y"), v.getField(name + ".z"), v.getField(name + ".w")}
}

// computeYaw returns the heading in radians, from -π to π. It is missing for an all-zero quaternion, which is ROS's unset value.
func (q quaternion) computeYaw(row int) float64 {
	x, y, z, w := q.x.getNumber(row), q.y.getNumber(row), q.z.getNumber(row), q.w.getNumber(row)
	if x == 0 && y == 0 && z == 0 && w == 0 {
		return runlog.Missing()
	}
	return math.Atan2(2*(w*z+x*y), w*w+x*x-y*y-z*z)
}

// insertYawColumns returns the columns of v with a yaw column after each orientation: pose.yaw after pose.orientation.
func insertYawColumns(v *streamView) []*runlog.Column {
	columns := make([]*runlog.Column, 0, len(v.Columns))
	for _, c := range v.Columns {
		columns = append(columns, c)
		parent, found := strings.CutSuffix(c.Field, "orientation.w")
		if !found || parent != "" && !strings.HasSuffix(parent, ".") || v.byField[parent+"yaw"] != nil {
			continue
		}
		q := v.getQuaternion(parent + "orientation")
		if slices.Contains([]field{q.x, q.y, q.z}, field{}) {
			continue
		}
		yaw := &runlog.Column{Field: parent + "yaw", Storage: make([]float64, len(v.Times)), IsDerived: true}
		for row := range yaw.Storage {
			yaw.Storage[row] = q.computeYaw(row)
		}
		columns = append(columns, yaw)
	}
	return columns
}

var transformComponents = [...]string{
	"translation.x", "translation.y", "translation.z", "rotation.x", "rotation.y", "rotation.z", "rotation.w",
}

type recordedTransform struct {
	parent, child field
	components    [len(transformComponents)]field
	rotation      quaternion
}

type derivedTransform struct {
	components [len(transformComponents)]*stateColumn
	yaw        *stateColumn
}

// deriveTransforms derives columns for each pair of parent and child frames, such as odom.base_link.translation.x.
func deriveTransforms(v *streamView, out *stateSet) {
	recorded := v.mapElements("transforms", "child_frame_id", func(prefix string) (t recordedTransform) {
		t.parent, t.child = v.getField(prefix+"header.frame_id"), v.getField(prefix+"child_frame_id")
		for i, component := range transformComponents {
			t.components[i] = v.getField(prefix + "transform." + component)
		}
		t.rotation = v.getQuaternion(prefix + "transform.rotation")
		return t
	})
	type framePair struct{ parent, child string }
	derivedByFrames := map[framePair]*derivedTransform{}
	for row := range v.Times {
		for i := 0; i < len(recorded) && recorded[i].child.hasValue(row); i++ {
			source := &recorded[i]
			pair := framePair{source.parent.getText(row), source.child.getText(row)}
			target := derivedByFrames[pair]
			if target == nil {
				target = newDerivedTransform(out, sanitizeName(pair.parent)+"."+sanitizeName(pair.child)+".")
				derivedByFrames[pair] = target
			}
			for component, s := range target.components {
				s.set(row, source.components[component].getNumber(row))
			}
			target.yaw.set(row, source.rotation.computeYaw(row))
		}
	}
}

func newDerivedTransform(out *stateSet, prefix string) *derivedTransform {
	var t derivedTransform
	for i, component := range transformComponents {
		t.components[i] = out.getOrCreate(prefix+component, runlog.Number, nil)
	}
	t.yaw = out.getOrCreate(prefix+"yaw", runlog.Number, nil)
	return &t
}
