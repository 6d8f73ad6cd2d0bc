package concepts

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

// A sensorArray is a sequence of adjacent sensors: an array, or signals whose names differ only in a number.
type sensorArray struct {
	name       string // empty for numbered signals
	members    []string
	isCircular bool // an arc may wrap past the end
}

var numberedNamePattern = regexp.MustCompile(`^(\D+)(\d{1,4})(\D*)$`)

func (v *Vocabulary) findSensorArrays(signals []runlog.Signal, exclusionReasons map[string]string) {
	const minMembers = 4
	var patterns []string
	groups, numbers := map[string][]string{}, map[string]int{}
	var candidates []sensorArray
	for _, s := range signals {
		arrayName, index, isElement := runlog.SplitIndex(s.Name)
		if m := numberedNamePattern.FindStringSubmatch(s.Name); s.Kind != runlog.Number || s.Constants != nil {
			continue
		} else if isElement && index == 0 {
			array := sensorArray{arrayName, v.Scope.Steps.ListArrayElements(arrayName), true}
			if _, incrementRadians, ok := v.readScanGeometry(arrayName); ok {
				array.isCircular = math.Abs(incrementRadians)*float64(len(array.members)+2) >= 2*math.Pi
			}
			candidates = append(candidates, array)
		} else if !isElement && m != nil {
			pattern := m[1] + "#" + m[3]
			if groups[pattern] == nil {
				patterns = append(patterns, pattern)
			}
			numbers[s.Name], _ = strconv.Atoi(m[2])
			groups[pattern] = append(groups[pattern], s.Name)
		}
	}
	for _, pattern := range patterns {
		slices.SortStableFunc(groups[pattern], func(a, b string) int { return numbers[a] - numbers[b] })
		candidates = append(candidates, sensorArray{members: groups[pattern], isCircular: true})
	}
	for _, array := range candidates {
		varyingCount, isUsable := 0, true
		for _, name := range array.members {
			signal, _ := v.Scope.Steps.LookupSignal(name)
			isUsable = isUsable && signal.Kind == runlog.Number && (exclusionReasons[name] == "" || exclusionReasons[name] == reasonConstant)
			if exclusionReasons[name] == "" {
				varyingCount++
			}
		}
		if isUsable && varyingCount >= minMembers {
			v.sensorArrays = append(v.sensorArrays, array)
		}
	}
}

// readScanGeometry returns the angle of the first ray of a laser scan, and the angle between rays.
func (v *Vocabulary) readScanGeometry(array string) (minRadians, incrementRadians float64, ok bool) {
	message, ok := strings.CutSuffix(array, "ranges")
	readField := func(name string) float64 {
		if signal, exists := v.Scope.Steps.LookupSignal(message + name); exists {
			if i := slices.IndexFunc(signal.ReadAll(), func(x float64) bool { return x-x == 0 }); i >= 0 {
				return signal.At(i)
			}
		}
		ok = false
		return 0
	}
	minRadians, incrementRadians = readField("angle_min"), readField("angle_increment")
	return minRadians, incrementRadians, ok && incrementRadians != 0
}

// computeBearings returns the direction of each laser ray in signals, or nil if any signal is not a laser ray.
func (v *Vocabulary) computeBearings(signals ...string) (degrees []float64) {
	for _, name := range signals {
		array, index, _ := runlog.SplitIndex(name)
		minRadians, incrementRadians, ok := v.readScanGeometry(array)
		if !ok {
			return nil
		}
		precision := math.Pow10(max(0, -int(math.Floor(math.Log10(math.Abs(incrementRadians)*180/math.Pi*1.05)))))
		degrees = append(degrees, math.Round(math.Remainder((minRadians+incrementRadians*float64(index))*180/math.Pi, 360)*precision)/precision)
	}
	return degrees
}

func (v *Vocabulary) newArcTerm(array sensorArray, form Form, a Arc) *Term {
	t := &Term{Form: form}
	var args []string
	if array.name != "" {
		t.Names, t.Arc = []string{array.name}, &a
		args = a.formatSlices(v.Scope.FormatName(array.name))
		t.BearingsDegrees = v.computeBearings(array.members[a.From], array.members[(a.From+a.Width-1)%a.Length])
	} else {
		t.Names = slices.Concat(array.members, array.members)[a.From:][:a.Width]
		for _, name := range t.Names {
			args = append(args, v.Scope.FormatName(name))
		}
	}
	t.Source = map[Form]string{ArcMin: "min(", ArcMax: "max("}[form] + strings.Join(args, ", ") + ")"
	return t
}

// findArc returns the arc of t, and whether t belongs to array.
func (array sensorArray) findArc(t *Term) (Arc, bool) {
	if t.Arc != nil {
		return *t.Arc, t.Names[0] == array.name
	}
	from := slices.Index(array.members, t.Names[0])
	return Arc{from, len(t.Names), len(array.members)}, from >= 0
}
