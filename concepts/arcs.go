package concepts

import (
	"slices"
	"sort"
)

const (
	levelCount       = 128
	missingLevel     = levelCount // above every level, so that a minimum skips it
	maxBlocks        = 36         // the coarse search divides an array into at most this many blocks
	maxNumberedWidth = 8          // for an arc of numbered signals, whose expression names each one
)

// quantizeArray maps the sampled values of all members of array to levelCount common quantile bins.
func (s *sample) quantizeArray(array sensorArray) [][]uint8 {
	var readings []float64
	stride := 1 + len(s.steps)*len(array.members)/4096
	for m, name := range array.members {
		for i, values := m%stride, s.getSignalValues(name); i < len(values); i += stride {
			if values[i] == values[i] {
				readings = append(readings, values[i])
			}
		}
	}
	slices.Sort(readings)
	var edges []float64
	for i := 1; i < levelCount && len(readings) > 0; i++ {
		edges = append(edges, readings[i*len(readings)/levelCount])
	}
	levels := make([][]uint8, len(array.members))
	for m, name := range array.members {
		levels[m] = make([]uint8, len(s.steps))
		for i, x := range s.getSignalValues(name) {
			levels[m][i] = missingLevel
			if x == x {
				levels[m][i] = uint8(sort.SearchFloat64s(edges, x))
			}
		}
	}
	return levels
}

// An arcSearch finds the arc whose minimum level best separates a training set.
type arcSearch struct {
	sensorArray
	training *trainingSet
	levels   [][]uint8 // by member, then by training row
	maxWidth int
}

func newArcSearch(array sensorArray, sampleLevels [][]uint8, training *trainingSet, form Form) arcSearch {
	a := arcSearch{sensorArray: array, training: training, maxWidth: len(array.members)}
	if array.name == "" {
		a.maxWidth = min(a.maxWidth, maxNumberedWidth)
	}
	for _, member := range sampleLevels {
		levels := make([]uint8, len(training.rows))
		for i, row := range training.rows {
			levels[i] = member[row]
			if form == ArcMax && member[row] != missingLevel {
				levels[i] = levelCount - 1 - member[row]
			}
		}
		a.levels = append(a.levels, levels)
	}
	return a
}

func updateMinLevels(minLevels, levels []uint8) {
	for i, level := range levels[:len(minLevels)] {
		minLevels[i] = min(minLevels[i], level)
	}
}

// computeImpurity returns the Gini impurity after the best threshold on levels.
func (a arcSearch) computeImpurity(levels []uint8) float64 {
	var positive, negative [256]float32
	for i, level := range levels[:a.training.positiveCount] {
		positive[level] += a.training.weights[i]
	}
	for i, level := range levels[a.training.positiveCount:] {
		negative[level] += a.training.weights[a.training.positiveCount+i]
	}
	gini := func(w, v float64) float64 { return w * v / (w + v + 1e-9) }
	totalPositive, totalNegative := a.training.positiveWeight, a.training.negativeWeight
	best, w, v := gini(totalPositive, totalNegative), 0.0, 0.0
	for level := range levelCount {
		if positive[level] == 0 && negative[level] == 0 {
			continue
		}
		w, v = w+float64(positive[level]), v+float64(negative[level])
		// Rows with a missing value fail the test in either direction.
		w2, v2 := w+float64(positive[missingLevel]), v+float64(negative[missingLevel])
		best = min(best, gini(w, v)+gini(totalPositive-w, totalNegative-v))
		if positive[missingLevel]+negative[missingLevel] > 0 {
			best = min(best, gini(w2, v2)+gini(totalPositive-w2, totalNegative-v2))
		}
	}
	return best
}

// extend grows an arc from blocks[from] in direction, and returns the smallest width with the lowest impurity.
func (a arcSearch) extend(blocks [][]uint8, from, direction, maxBlockCount int) (width int, impurity float64) {
	minLevels := slices.Clone(blocks[from])
	width, impurity = 1, a.computeImpurity(minLevels)
	for w := 2; w <= maxBlockCount; w++ {
		next := from + direction*(w-1)
		if !a.isCircular && (next < 0 || next >= len(blocks)) {
			break
		}
		updateMinLevels(minLevels, blocks[(next+len(blocks))%len(blocks)])
		if candidate := a.computeImpurity(minLevels); candidate < impurity*0.999-1e-6 {
			width, impurity = w, candidate
		}
	}
	return width, impurity
}

// searchBlocks returns the best arc that starts and ends at block boundaries.
func (a arcSearch) searchBlocks() Arc {
	memberCount := len(a.members)
	blockCount := min(memberCount, maxBlocks)
	if a.name == "" {
		blockCount = memberCount
	}
	getBlockStart := func(block int) int { return block * memberCount / blockCount }
	blocks := make([][]uint8, blockCount)
	for b := range blocks {
		blocks[b] = slices.Clone(a.levels[getBlockStart(b)])
		for _, member := range a.levels[getBlockStart(b)+1 : getBlockStart(b+1)] {
			updateMinLevels(blocks[b], member)
		}
	}
	var best Arc
	minImpurity := 0.0
	for b := range blocks {
		maxBlockCount := min(a.maxWidth, blockCount/2+1)
		if b == 0 || !a.isCircular {
			maxBlockCount = min(a.maxWidth, blockCount)
		}
		if width, impurity := a.extend(blocks, b, 1, maxBlockCount); b == 0 || impurity < minImpurity {
			best, minImpurity = Arc{getBlockStart(b), getBlockStart(b+width) - getBlockStart(b), memberCount}, impurity
		}
	}
	return best
}

// refine optimizes the two ends of arc alternately.
func (a arcSearch) refine(arc Arc) Arc {
	for range 2 {
		maxWidth := min(a.maxWidth, arc.Width+max(2, 2*arc.Length/maxBlocks))
		arc.Width, _ = a.extend(a.levels, arc.From, 1, maxWidth)
		last := (arc.From + arc.Width - 1) % arc.Length
		arc.Width, _ = a.extend(a.levels, last, -1, maxWidth)
		arc.From = (last - arc.Width + 1 + arc.Length) % arc.Length
	}
	return arc
}

// listNeighborArcs returns arc and the arcs with one end moved by 1, which quantization may have ranked incorrectly.
func (a arcSearch) listNeighborArcs(arc Arc) (arcs []Arc) {
	for _, move := range [][2]int{{0, 0}, {1, -1}, {0, -1}, {-1, 1}, {0, 1}} {
		from, width := arc.From+move[0], arc.Width+move[1]
		if width >= 2 && width <= a.maxWidth && (a.isCircular || from >= 0 && from+width <= arc.Length) {
			if width == arc.Length {
				from = 0
			}
			arcs = append(arcs, Arc{(from + arc.Length) % arc.Length, width, arc.Length})
		}
	}
	return arcs
}
