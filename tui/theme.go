package tui

import (
	"math"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// Text uses the terminal's default colors, so it suits light and dark backgrounds.
var (
	plainStyle    = tcell.StyleDefault
	boldStyle     = plainStyle.Bold(true)
	dimStyle      = plainStyle.Dim(true)
	selectedStyle = plainStyle.Reverse(true)
)

// A theme has the colored styles. Color only repeats what a letter or a shape shows.
type theme struct {
	success, failure, warning, accent tcell.Style
	actions, bands                    []tcell.Style // each action's color as foreground, and as background
}

// newTheme uses mid-tones, which are legible on white and on black. Red is reserved for failures.
func newTheme(hasColor bool) theme {
	if !hasColor {
		return theme{failure: boldStyle, actions: []tcell.Style{plainStyle}, bands: []tcell.Style{selectedStyle}}
	}
	foreground := func(paletteIndex int) tcell.Style { return plainStyle.Foreground(tcell.PaletteColor(paletteIndex)) }
	t := theme{success: foreground(28), failure: foreground(167), warning: foreground(166), accent: foreground(32)}
	for _, paletteIndex := range []int{32, 29, 136, 98, 133, 30, 130, 243, 64, 62} {
		t.actions = append(t.actions, foreground(paletteIndex))
		t.bands = append(t.bands, foreground(231).Background(tcell.PaletteColor(paletteIndex)))
	}
	return t
}

func (t theme) getActionStyle(action int) tcell.Style { return t.actions[action%len(t.actions)] }

func (t theme) getBandStyle(action int) tcell.Style { return t.bands[action%len(t.bands)] }

const unknownText = "unknown" // for a missing value, and the Result of a run with no outcome

func (t theme) getOutcomeMark(run answer.RunSummary) (mark string, style tcell.Style) {
	switch {
	case run.HasFailed:
		return "✗", t.failure.Bold(true)
	case run.Result == "succeeded":
		return "✓", t.success
	}
	return "·", dimStyle
}

func formatTime(t float64, unit string) string {
	text := runlog.FormatNumber(math.Round(t*1e3) / 1e3)
	if unit == "step" {
		return "step " + text
	}
	return text + " " + unit
}

func formatDuration(seconds float64) string {
	if seconds < 1000 {
		return words.FormatRounded(seconds, 3) + " s"
	} else if seconds < 1e9 {
		return (time.Duration(seconds) * time.Second).String()
	}
	return words.FormatRounded(seconds/86400, 3) + " days"
}

// formatValue rounds v to digits significant digits, unless it is an integer or s has a name for it.
func formatValue(s *answer.Series, v float64, digits int) string {
	if runlog.IsMissing(v) {
		return unknownText
	} else if text := s.FormatValue(v); text != runlog.FormatNumber(v) || v == math.Trunc(v) && math.Abs(v) < 1e9 || math.IsInf(v, 0) {
		return text
	}
	return words.FormatRounded(v, digits)
}

func (t theme) getEventMark(severity int) (rune, tcell.Style) {
	return []rune(" •>!✗")[severity], []tcell.Style{plainStyle, plainStyle, t.accent, t.warning.Bold(true), t.failure.Bold(true)}[severity]
}
