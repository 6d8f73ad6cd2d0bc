package sim

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A Rating is a simulated rater's score of a path on three factors: competent, broken and curious.
type Rating [3]float64

// A simulated rater is either lenient or strict. RaterStdDev is the standard deviation within each group.
const (
	LenientFraction = 0.55
	RaterStdDev     = 0.3
)

// ComputeMeanRatings returns each group's mean rating of a path in HouseMap. Off-task motion raises the curiosity score of lenient
// raters and lowers the competence score of strict ones. The formulas are synthetic: they are not fitted to any person's ratings.
func ComputeMeanRatings(path []image.Point) (lenient, strict Rating) {
	visited := map[image.Point]bool{}
	var cleanedCount, offTaskCount, stopCount, revisitCount, collisionCount float64
	for i, position := range path {
		switch {
		case i > 0 && position == path[i-1]:
			stopCount++
		case getCellType(position) == 'v':
			collisionCount++
		case visited[position]:
			revisitCount++
		case getCellType(position) == 'g':
			cleanedCount++
		default:
			offTaskCount++
		}
		visited[position] = true
	}
	stepCount := float64(len(path))
	uncleanedFraction, stopScore, revisitScore := 1-cleanedCount/float64(len(findCells('g'))), math.Tanh(4*stopCount/stepCount), math.Tanh(2*revisitCount/stepCount)
	offTaskScore := math.Tanh(offTaskCount/50 + collisionCount/8)
	lenient = Rating{1.5 - 2*uncleanedFraction - 1.2*stopScore - 0.6*revisitScore, -1.5 + 0.8*uncleanedFraction + 2.2*stopScore + 0.4*revisitScore, -0.8 + 3*offTaskScore}
	strict = Rating{1.2 - 2*uncleanedFraction - 0.4*stopScore - 2.2*offTaskScore, -0.7 + 0.8*uncleanedFraction + 2*stopScore + 1.4*revisitScore, -1.2 + 0.6*offTaskScore}
	return lenient, strict
}

// SampleRating returns the rating of path by one random simulated rater.
func SampleRating(path []image.Point, random *rand.Rand) Rating {
	rating, strict := ComputeMeanRatings(path)
	if random.Float64() > LenientFraction {
		rating = strict
	}
	for i := range rating {
		rating[i] += RaterStdDev * random.NormFloat64()
	}
	return rating
}

// SimulateVacuumPath returns the positions of one run of the vacuum world.
func SimulateVacuumPath(run int, seed uint64) (path []image.Point) {
	for _, s := range generateVacuumSteps(newRunRandom(run, seed)) {
		path = append(path, s.position)
	}
	return path
}

// surveyItems are the 12 adjectives of Walker et al. (2021), grouped by the factor of a Rating that each measures here.
var surveyItems = [3][]string{
	{"competent", "responsible", "efficient", "reliable", "intelligent", "focused"},
	{"broken", "lost", "clumsy", "confused"},
	{"curious", "investigative"},
}

// generateVacuumSurvey returns a CSV table with 671 ratings per 126 runs, as in the paper. An answer is 1 to 7 or "don't know".
func generateVacuumSurvey(runCount int, seed uint64) []byte {
	out := bytes.NewBufferString("run,rater,simulated," + strings.Join(slices.Concat(surveyItems[:]...), ","))
	random, raterCount := newRunRandom(0, seed), 0
	for run := 1; run <= runCount; run++ {
		for path := SimulateVacuumPath(run, seed); raterCount < run*671/126; {
			raterCount++
			fmt.Fprintf(out, "\n%d,simulated-%d,true", run, raterCount)
			for factor, value := range SampleRating(path, random) {
				for i := range surveyItems[factor] {
					noise := 0.35 + 0.3*float64(min(i, 1)) // the first item of each factor has the least noise
					answer := strconv.Itoa(int(min(7, max(1, math.Round(4+1.3*value+noise*random.NormFloat64())))))
					if random.Float64() < 0.02 {
						answer = "don't know"
					}
					out.WriteString("," + answer)
				}
			}
		}
	}
	return append(out.Bytes(), '\n')
}
