package history

import (
	"math"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A track is where the robot was over time.
type track struct {
	stream *runlog.Stream
	x, y   *runlog.Column // nil where there is only an odometer
	global bool           // x and y are longitude and latitude
	places []project.Location
	reach  float64 // how near to a place counts as being there
	// covered is the distance from the start of the log to each record.
	covered func() []float64
}

// What comes before "x" in the name of the robot's own position, likeliest first. Any other x may be a part's or a goal's.
var positionNames = []string{"", "pos", "position", "pose", "robot", "robotpos", "robotposition", "robotpose", "base", "poseposition", "loc", "location",
	"amclposeposeposeposition", "poseposeposition", "odom", "odomposeposeposition", "odometryfilteredposeposeposition", "vehiclelocalposition", "localposition"}

func findTrack(steps *runlog.Steps, places []project.Location) *track {
	byKey := map[string]runlog.Signal{}
	for _, s := range steps.Signals() {
		if _, _, element := runlog.SplitIndex(s.Name); s.Kind == runlog.Number && !element {
			parts := words.SplitLower(s.Name)
			if n := len(parts); n > 1 && (parts[n-1] == "m" || parts[n-1] == "deg") {
				parts = parts[:n-1]
			}
			byKey[strings.Join(parts, "")] = s
		}
	}
	pair := func(xKey, yKey string, global bool) *track {
		x, y := byKey[xKey], byKey[yKey]
		if x.Column == nil || x.Stream != y.Stream {
			return nil
		}
		t := &track{stream: x.Stream, x: x.Column, y: y.Column, global: global}
		if !global {
			t.places = slices.DeleteFunc(slices.Clone(places), func(p project.Location) bool { return len(p.Position) < 2 })
		}
		t.reach, t.covered = reach(t.places), sync.OnceValue(t.measure)
		return t
	}
	for _, name := range positionNames {
		if t := pair(name+"x", name+"y", false); t != nil {
			return t
		} else if t = pair("x"+name, "y"+name, false); t != nil {
			return t
		}
	}
	for _, name := range []string{"", "gps", "fix", "gpsfix"} {
		for lon, lat := range map[string]string{"longitude": "latitude", "lon": "lat", "lng": "lat"} {
			if t := pair(name+lon, name+lat, true); t != nil {
				return t
			}
		}
	}
	return nil
}

// reach is a metre, or a quarter of the way between the two closest places if that is more. No spot is at two places.
func reach(places []project.Location) float64 {
	closest := math.Inf(1)
	for i, a := range places {
		for _, b := range places[:i] {
			closest = min(closest, math.Hypot(a.Position[0]-b.Position[0], a.Position[1]-b.Position[1]))
		}
	}
	if len(places) < 2 {
		return 1
	}
	return words.RoundDigits(max(closest/4, min(1, closest*0.45)), 2)
}

// odometer takes distances from a column that counts them up. Positions stay in use if they are of the same records.
func odometer(positions *track, stream *runlog.Stream, c *runlog.Column, size float64) *track {
	t := &track{stream: stream}
	if positions != nil && positions.stream == stream {
		*t = *positions
	}
	t.covered = sync.OnceValue(func() []float64 {
		return t.accumulate(func(row int) bool { return numeric.IsFinite(c.At(row)) }, func(a, b int) float64 { return max(0, c.At(b)-c.At(a)) * size })
	})
	return t
}

func (t *track) known(row int) bool {
	return t.x != nil && numeric.IsFinite(t.x.At(row)) && numeric.IsFinite(t.y.At(row))
}

// metres gives a record's position on a plane that touches the Earth at the latitude of another record.
func (t *track) metres(row, near int) (x, y float64) {
	const metresPerDegree = 111_195
	if x, y = t.x.At(row), t.y.At(row); t.global {
		return x * metresPerDegree * math.Cos(t.y.At(near)*math.Pi/180), y * metresPerDegree
	}
	return x, y
}

func (t *track) measure() []float64 {
	return t.accumulate(t.known, func(a, b int) float64 {
		ax, ay := t.metres(a, a)
		bx, by := t.metres(b, a)
		return math.Hypot(bx-ax, by-ay)
	})
}

// accumulate adds up the legs between each run's known records.
func (t *track) accumulate(known func(row int) bool, leg func(a, b int) float64) []float64 {
	covered, total := make([]float64, len(t.stream.Times)), 0.0
	for run := range len(t.stream.RunBounds) - 1 {
		previous := -1
		for row, to := t.stream.GetRowRange(run); row < to; row++ {
			if known(row) {
				if previous >= 0 {
					total += leg(previous, row)
				}
				previous = row
			}
			covered[row] = total
		}
	}
	return covered
}

// between returns the records in force at the start and the end of a stretch of a run. There are none if last < first.
func (t *track) between(run int, start, end int64) (first, last int) {
	from, _ := t.stream.GetRowRange(run)
	return max(from, t.stream.FindRowAt(run, start)), t.stream.FindRowAt(run, end)
}

func (t *track) distance(run int, start, end int64) float64 {
	first, last := t.between(run, start, end)
	for first <= last && !t.known(last) {
		last--
	}
	if last < first {
		return runlog.Missing()
	}
	covered := t.covered()
	return math.Round((covered[last]-covered[first])*1e9) / 1e9
}

// A Waypoint is where the robot was at one time.
type Waypoint struct {
	Time  int64
	X, Y  float64
	Place string // the nearest, if the project names any
	There bool   // it was at that place, and not merely nearest to it
}

func (t *track) waypoint(row int) Waypoint {
	w := Waypoint{Time: t.stream.Times[row], X: t.x.At(row), Y: t.y.At(row)}
	least := math.Inf(1)
	for _, p := range t.places {
		if d := math.Hypot(p.Position[0]-w.X, p.Position[1]-w.Y); d < least {
			least, w.Place, w.There = d, p.Name, d <= t.reach
		}
	}
	return w
}

// placeAt names the place that the robot was at, or nothing.
func (t *track) placeAt(row int) string {
	if w := t.waypoint(row); w.There {
		return w.Place
	}
	return ""
}

// route returns the start of a stretch, its main turning points and its end. It
// keeps adding the point farthest from the route so far (Douglas and Peucker, 1973).
func (t *track) route(run int, start, end int64) (route []Waypoint) {
	const mostTurns, leastDetour = 4, 0.04 // a detour is a share of the whole distance
	first, last := t.between(run, start, end)
	for first <= last && !t.known(first) {
		first++
	}
	for first <= last && !t.known(last) {
		last--
	}
	if last < first {
		return nil
	}
	rows, length := slices.Compact([]int{first, last}), t.covered()[last]-t.covered()[first]
	for range mostTurns {
		turn, farthest := -1, leastDetour*length
		for leg := 1; leg < len(rows); leg++ {
			for row := rows[leg-1] + 1; row < rows[leg]; row++ {
				if d := t.detour(rows[leg-1], row, rows[leg]); d > farthest {
					turn, farthest = row, d
				}
			}
		}
		if turn >= 0 {
			rows = slices.Insert(rows, sort.SearchInts(rows, turn), turn)
		}
	}
	for _, row := range rows {
		route = append(route, t.waypoint(row))
	}
	route[0].Time = max(route[0].Time, start)
	return route
}

// detour is the distance from a record to the straight leg between two others.
func (t *track) detour(from, row, to int) float64 {
	ax, ay := t.metres(from, from)
	px, py := t.metres(row, from)
	bx, by := t.metres(to, from)
	dx, dy, along := bx-ax, by-ay, 0.0
	if dx != 0 || dy != 0 {
		along = max(0, min(1, ((px-ax)*dx+(py-ay)*dy)/(dx*dx+dy*dy)))
	}
	return math.Hypot(px-ax-along*dx, py-ay-along*dy)
}
