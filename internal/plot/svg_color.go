package plot

import (
	"fmt"
	"strings"
)

// A Color is one of the constants below or a result of [GetHue], which adapt to light and dark pages, or a fixed result of [NewRGB].
type Color string

const (
	Background Color = "paper"
	Foreground Color = "ink"
	Muted      Color = "faint" // for labels and axes
	Grid       Color = "grid"  // for grid lines and neutral areas
	Failure    Color = "bad"
	Success    Color = "good"
)

// HueCount is the number of distinct results of GetHue.
const HueCount = 8

// GetHue returns the categorical color for series i. None resembles Failure.
func GetHue(i int) Color { return Color(fmt.Sprint("h", (i%HueCount+HueCount)%HueCount)) }

// NewRGB returns a color that does not depend on the color scheme.
func NewRGB(r, g, b uint8) Color { return Color(fmt.Sprintf("#%02x%02x%02x", r, g, b)) }

var palette = []struct {
	color       Color
	light, dark string
}{
	{Background, "#ffffff", "#14171c"}, {Foreground, "#1c2128", "#e3e7ec"}, {Muted, "#5d6773", "#9aa4b1"}, {Grid, "#e1e5ea", "#2d343d"},
	{Failure, "#c92a2a", "#ff7b72"}, {Success, "#24813f", "#5fc878"},
	{GetHue(0), "#2a6fbb", "#62a8f0"}, {GetHue(1), "#dd8a12", "#f0ac45"}, {GetHue(2), "#15967d", "#3fc5a9"}, {GetHue(3), "#8a5cc7", "#b592ea"},
	{GetHue(4), "#cf6ba3", "#e993c2"}, {GetHue(5), "#55b2d9", "#96d8f2"}, {GetHue(6), "#8c6b45", "#bd9a70"}, {GetHue(7), "#909c25", "#bcc74e"},
}

// BuildStyleSheet returns the CSS that an inline SVG requires. Print media always use the light colors.
func BuildStyleSheet() string {
	var light, dark strings.Builder
	const rule = ".f-%s{fill:%s}.s-%[1]s{stroke:%[2]s}"
	for _, entry := range palette {
		fmt.Fprintf(&light, rule, entry.color, entry.light)
		fmt.Fprintf(&dark, rule, entry.color, entry.dark)
	}
	return ".plot{fill:none;stroke-linecap:round;stroke-linejoin:round;font:12px system-ui,sans-serif}" +
		light.String() + "@media screen and (prefers-color-scheme:dark){" + dark.String() + "}"
}
