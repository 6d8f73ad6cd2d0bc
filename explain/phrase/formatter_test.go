package phrase

import "testing"

func TestFormatFractionsAtBoundaries(t *testing.T) {
	for _, c := range []struct{ expected, actual string }{
		{"0%", FormatPercent(0, 0)},
		{"under 0.1%", FormatPercent(1, 10_000)},
		{"over 99.9%", FormatPercent(9_999, 10_000)},
		{"100%", FormatPercent(7, 7)},
		{"1%", FormatProbability(1e-9)},
		{"99%", FormatProbability(0.9999)},
		{"both runs", FormatOutOf(2, 2, "run")},
		{"", FormatFrequency(19, 19)},
		{"always ", FormatFrequency(20, 20)},
	} {
		if c.actual != c.expected {
			t.Errorf("expected %q, actual %q", c.expected, c.actual)
		}
	}
}

func TestTruncateRespectsAll(t *testing.T) {
	items := []string{"a", "b", "c", "d"}
	for _, c := range []struct {
		f                       Formatter
		maxCount, expectedCount int
		expectedText            string
	}{{Formatter{}, 2, 2, "a, b, and 2 more"}, {Formatter{}, 3, 3, "a, b, c, d"}, {Formatter{}, 9, 4, "a, b, c, d"}, {Formatter{All: true}, 2, 4, "a, b, c, d"}} {
		count, text := len(c.f.Truncate(items, c.maxCount)), c.f.JoinTruncated(items, c.maxCount, ", ")
		if count != c.expectedCount || text != c.expectedText {
			t.Errorf("maxCount %d, All %v: expected %d items and %q, actual %d and %q", c.maxCount, c.f.All, c.expectedCount, c.expectedText, count, text)
		}
	}
}
