package baseline

// An excursion is a range of rows over which the cumulative surprisal rises to a peak.
type excursion struct {
	from, to int // inclusive; to is the row of the peak
	peak     float64
	isOpen   bool // the sum had not reset by the last row
}

// findExcursions runs the CUSUM test of Page (1954) and returns the excursions whose peak exceeds minPeak.
func findExcursions(surprisals []float64, minPeak float64) (excursions []excursion) {
	const minDrop = 30
	var e excursion
	sum := 0.0
	for row, s := range surprisals {
		if sum == 0 {
			if s <= 0 {
				continue
			}
			e = excursion{from: row}
		}
		sum += s
		if sum > e.peak {
			e.peak, e.to = sum, row
		}
		// Reset after a large drop: a long excursion would take equally long to decay to zero.
		if drop := e.peak - sum; sum <= 0 || drop > minDrop && drop > e.peak/2 {
			sum = 0
			if e.peak > minPeak {
				excursions = append(excursions, e)
			}
		}
	}
	if sum > 0 && e.peak > minPeak {
		e.isOpen = true
		excursions = append(excursions, e)
	}
	return excursions
}

func findMaxPeak(surprisals []float64, getWeight func(excursion) float64) (maxPeak float64) {
	for _, e := range findExcursions(surprisals, 0) {
		maxPeak = max(maxPeak, e.peak*getWeight(e))
	}
	return maxPeak
}

// findAlarmRow returns the first row at which the sum reaches evidence, or else the peak's row, and the sum there.
func (e *excursion) findAlarmRow(surprisals []float64, evidence float64) (row int, sum float64) {
	for row, sum = e.from, surprisals[e.from]; row < e.to && sum < evidence; sum += surprisals[row] {
		row++
	}
	return row, sum
}

// trimStart drops leading rows that are only noise before the change. It returns the abruptness of the new start.
func (e *excursion) trimStart(surprisals []float64, alarmEvidence float64) (abruptness float64) {
	const initialRowCount, driftFraction = 3, 0.4
	alarmRow, sum := e.findAlarmRow(surprisals, alarmEvidence)
	meanSurprisal := max(sum/float64(alarmRow-e.from+1), e.peak/float64(e.to-e.from+1))
	maxSum, suffixSum, start := 0.0, 0.0, e.from
	for row := alarmRow; row >= e.from; row-- {
		suffixSum += surprisals[row] - driftFraction*meanSurprisal
		if suffixSum > maxSum {
			maxSum, start = suffixSum, row
		}
	}
	e.from = start
	for row := range initialRowCount {
		abruptness += surprisals[min(start+row, e.to)] / maxSurprisal / initialRowCount
	}
	return abruptness
}

const minAbruptness = 0.4 // above it, an onset needs no backtracking

// locateOnset moves e.from to the onset. A gradual change is traced back to where the values left the center of their band.
func (e *excursion) locateOnset(surprisals []float64, alarmEvidence float64) (abruptness float64) {
	abruptness = e.trimStart(surprisals, alarmEvidence)
	maxSum, suffixSum := 0.0, 0.0
	for row := e.from - 1; abruptness <= minAbruptness && row >= 0 && suffixSum > maxSum-3; row-- {
		suffixSum += min(surprisals[row], 1) + 1
		if suffixSum > maxSum {
			maxSum, e.from = suffixSum, row
		}
	}
	return abruptness
}
