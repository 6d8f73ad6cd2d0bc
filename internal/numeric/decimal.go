package numeric

import (
	"math"
	"strconv"
)

// FindSimplestDecimal returns the number in [low, high] whose last nonzero digit has the highest decimal position, and a rank that
// increases with that position. A final 5 counts as half a digit.
func FindSimplestDecimal(low, high float64) (x float64, rank int) {
	switch {
	case low <= 0 && high >= 0:
		return 0, math.MaxInt
	case math.IsInf(high, 1):
		high = 2 * low
	case math.IsInf(low, -1):
		low = 2 * high
	}
	maxExponent := int(math.Log10(max(-low, high))) + 1
	for rank = 2 * maxExponent; rank > 2*(maxExponent-18); rank-- {
		exponent, increment := rank>>1, float64(1+4*(rank&1))
		multiple := math.Round((low/2+high/2)/(increment*math.Pow10(exponent))) * increment
		// Parsing decimal text gives the same float64 as a literal such as 0.3; multiplying by a power of 10 does not.
		x, _ = strconv.ParseFloat(strconv.FormatFloat(multiple, 'f', 0, 64)+"e"+strconv.Itoa(exponent), 64)
		if low <= x && x <= high {
			return x, rank
		}
	}
	return high, rank
}
