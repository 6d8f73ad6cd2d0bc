package motion

import (
	"cmp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/activity/internal/check"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Body is the signals that move, grouped into objects.
type Body struct {
	Signals []string `json:"signals"`
	Units   []string `json:"units"` // by signal; empty where the log has none
	Objects []Object `json:"objects"`
}

// An Object is a body part or a physical object. Its fields are indexes into the body's signals.
type Object struct {
	Name     string `json:"name"`
	Signals  []int  `json:"signals"`
	Position []int  `json:"position,omitempty"` // x, y and optionally z
	Rotation []int  `json:"rotation,omitempty"` // a quaternion's w, x, y and z
}

// metadataWords are the last words in the names of counters, timestamps and identifiers.
var metadataWords = []string{"id", "seq", "index", "idx", "stamp", "timestamp", "time", "sec", "secs", "nsec", "nsecs", "nanosec", "frame", "covariance", "subject", "fold"}

// positionWords occur in the names of arrays that hold a position.
var positionWords = []string{"pos", "position", "xyz", "translation", "head", "hand", "foot", "elbow", "wrist", "shoulder", "knee", "ankle", "hip", "neck", "spine", "torso", "pelvis"}

// nonPositionWords occur in the names of vectors that have x and y components but are not positions.
var nonPositionWords = []string{"acc", "accel", "acceleration", "accelerometer", "gyro", "gyr", "gyroscope", "vel", "velocity", "speed", "linear", "angular", "twist", "jerk",
	"force", "torque", "wrench", "mag", "magnetic", "magnetometer", "gravity", "orientation", "rotation", "rot", "quat", "quaternion", "euler", "angle", "rate", "imu"}

// InferBody groups the numeric and Boolean signals that include accepts into objects. Declared objects come first; other signals form
// one object if their names agree up to the last dot or up to an axis. A signal that is constant within every run identifies the
// subject, and is retained only as part of a pose.
func InferBody(steps *runlog.Steps, declared []project.Object, include func(runlog.Signal) bool) Body {
	type member struct {
		runlog.Signal
		axis string
	}
	var names []string
	groups := map[string][]member{}
	matchers := make([]func(string) bool, len(declared))
	for i, o := range declared {
		matchers[i], names = project.NewMatcher(o.SignalPatterns), append(names, o.Name)
	}
	for _, s := range steps.Signals() {
		name, axis := splitAxis(s.Name)
		if len(steps.ListArrayElements(name)) > 3 {
			axis = ""
		}
		declaredIndex := slices.IndexFunc(matchers, func(matches func(string) bool) bool { return matches(s.Name) })
		if declaredIndex >= 0 {
			name = declared[declaredIndex].Name
		}
		if s.Role != runlog.SignalRole || s.Kind != runlog.Number && s.Kind != runlog.Bool || !include(s) || declaredIndex < 0 && isMetadata(s.Name) {
			continue
		}
		if groups[name] == nil && declaredIndex < 0 && !slices.Contains(names[:len(declared)], name) {
			names = append(names, name)
		}
		groups[name] = append(groups[name], member{s, axis})
	}
	var body Body
	for _, name := range names {
		members := slices.DeleteFunc(groups[name], func(m member) bool { return m.ComputeExtent().Count == 0 })
		axes := make([]string, len(members))
		for i, m := range members {
			axes[i] = m.axis
		}
		o := Object{Name: name}
		o.Position, o.Rotation = findPose(axes)
		if len(o.Position) > 0 && containsAny(words.SplitLower(members[o.Position[0]].Name), nonPositionWords) {
			o.Position = nil
		}
		indexes := make([]int, len(members))
		for i, m := range members {
			indexes[i] = len(body.Signals)
			if slices.Contains(o.Position, i) || slices.Contains(o.Rotation, i) || variesWithinRun(m.Signal) {
				o.Signals, body.Signals, body.Units = append(o.Signals, indexes[i]), append(body.Signals, m.Name), append(body.Units, m.Unit)
			}
		}
		for _, pose := range [][]int{o.Position, o.Rotation} {
			for i := range pose {
				pose[i] = indexes[pose[i]]
			}
		}
		if o.Signals != nil {
			body.Objects = append(body.Objects, o)
		}
	}
	return body
}

func containsAny(parts, list []string) bool {
	return slices.ContainsFunc(parts, func(w string) bool { return slices.Contains(list, w) })
}

func isMetadata(name string) bool {
	if array, _, ok := runlog.SplitIndex(name); ok {
		name = array
	}
	parts := words.SplitLower(name)
	return len(parts) > 0 && slices.Contains(metadataWords, parts[len(parts)-1])
}

// splitAxis returns hand and x for hand.x, hand_x, HandX and "hand x (m)", and ee and qw for ee.orientation.w.
func splitAxis(signal string) (object, axis string) {
	if array, index, ok := runlog.SplitIndex(signal); ok {
		if parts := words.SplitLower(array); index < 3 && containsAny(parts, positionWords) && !containsAny(parts, []string{"joint", "joints"}) {
			axis = "xyz"[index : index+1]
		}
		return array, axis
	}
	parts, lengthUnits := words.Split(signal), []string{"m", "cm", "mm"}
	if n := len(parts); n > 1 && slices.Contains(lengthUnits, strings.ToLower(parts[n-1])) {
		parts = parts[:n-1]
	}
	if n := len(parts); n > 0 && slices.Contains([]string{"x", "y", "z", "w", "qx", "qy", "qz", "qw"}, strings.ToLower(parts[n-1])) {
		axis = strings.ToLower(parts[n-1])
		object, _, _ = strings.CutLast(signal, parts[n-1])
		// The position and orientation of a pose belong to one object.
		if component := strings.ToLower(parts[max(0, n-2)]); slices.Contains([]string{"position", "pos", "translation", "orientation", "rotation", "quat"}, component) {
			object, _, _ = strings.CutLast(object, parts[n-2])
			if slices.Contains(nonPositionWords, component) {
				axis = "q" + strings.TrimPrefix(axis, "q")
			}
		}
		object = strings.TrimRight(object, "._- /")
		if object == "" {
			object = "position"
		}
		return object, axis
	}
	if len(parts) > 1 && slices.Contains([]string{"x", "y", "z"}, strings.ToLower(parts[0])) && strings.HasPrefix(signal, parts[0]) {
		return strings.TrimLeft(signal[1:], "._- "), strings.ToLower(parts[0])
	}
	if prefix, _, _ := strings.CutLast(signal, "."); prefix != "" {
		return prefix, ""
	}
	return signal, ""
}

func findPose(axes []string) (position, rotation []int) {
	findAxes := func(names ...string) (indexes []int) {
		for _, name := range names {
			i := slices.Index(axes, name)
			if i < 0 || slices.Contains(axes[i+1:], name) {
				return nil
			}
			indexes = append(indexes, i)
		}
		return indexes
	}
	if rotation := findAxes("w", "x", "y", "z"); rotation != nil {
		return nil, rotation
	}
	position = findAxes("x", "y", "z")
	if position == nil {
		position = findAxes("x", "y")
	}
	return position, findAxes("qw", "qx", "qy", "qz")
}

func (b Body) HasMotion(steps *runlog.Steps) bool {
	return slices.ContainsFunc(b.Signals, func(name string) bool {
		s, ok := steps.LookupSignal(name)
		return ok && variesWithinRun(s)
	})
}

func variesWithinRun(s runlog.Signal) bool {
	for run := range len(s.Stream.RunBounds) - 1 {
		from, to := s.Stream.GetRowRange(run)
		extent := runlog.NewExtent()
		for _, v := range s.ReadRange(from, to) {
			extent.Add(v)
			if extent.Min < extent.Max {
				return true
			}
		}
	}
	return false
}

// FindObject returns the index of the object called name, ignoring case and separators, or -1.
func (b Body) FindObject(name string) int {
	return slices.IndexFunc(b.Objects, func(o Object) bool { return words.Normalize(o.Name) == words.Normalize(name) })
}

func (b Body) Validate() error {
	err := cmp.Or(check.Positive("the length of body.objects", len(b.Objects)), check.Length("body.units", len(b.Signals), b.Units))
	for _, o := range b.Objects {
		err = cmp.Or(err, check.Positive("the signal count of "+o.Name, len(o.Signals)),
			check.Range("a signal index of "+o.Name, 0, len(b.Signals)-1, slices.Concat(o.Signals, o.Position, o.Rotation)...),
			check.That(len(o.Position) != 1 && len(o.Position) <= 3, "the position of %s has length %d, expected 0, 2 or 3", o.Name, len(o.Position)),
			check.That(len(o.Rotation) == 0 || len(o.Rotation) == 4, "the rotation of %s has length %d, expected 0 or 4", o.Name, len(o.Rotation)))
	}
	return err
}
