package plot

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A Style specifies how a shape is painted. An empty Fill or Stroke is not painted.
type Style struct {
	Fill, Stroke Color
	StrokeWidth  float64 // 0 means 1
	Opacity      float64 // 0 means 1
	IsDashed     bool
	Tooltip      string
}

// An Anchor is the horizontal alignment of text relative to its position.
type Anchor string

const (
	AnchorStart  Anchor = ""
	AnchorMiddle Anchor = "middle"
	AnchorEnd    Anchor = "end"
)

// A Font specifies how text is drawn. The zero Font is 12 pixels in the Foreground color.
type Font struct {
	Color       Color
	Size        float64
	Anchor      Anchor
	IsBold      bool
	IsMonospace bool    // also preserves spaces
	FitWidth    float64 // if not 0, the text is scaled to this width
}

// An SVG is an image in pixel coordinates from its top left corner. A shape with a non-finite coordinate is omitted.
type SVG struct {
	width, height float64
	title         string
	body          strings.Builder
}

// NewSVG returns an empty image. title is for screen readers, and is not drawn.
func NewSVG(width, height float64, title string) *SVG {
	return &SVG{width: width, height: height, title: title}
}

// DrawRect draws a rectangle whose top left corner is (x, y).
func (s *SVG) DrawRect(x, y, width, height float64, style Style) {
	if numeric.IsFinite(x+y+width+height) && width >= 0 && height >= 0 {
		s.writeShape("rect", fmt.Sprintf(`x="%s" y="%s" width="%s" height="%s"`, formatPixels(x), formatPixels(y), formatPixels(width), formatPixels(height)), style)
	}
}

func (s *SVG) DrawCircle(x, y, radius float64, style Style) {
	if numeric.IsFinite(x+y+radius) && radius >= 0 {
		s.writeShape("circle", fmt.Sprintf(`cx="%s" cy="%s" r="%s"`, formatPixels(x), formatPixels(y), formatPixels(radius)), style)
	}
}

func (s *SVG) DrawLine(x1, y1, x2, y2 float64, style Style) {
	s.DrawPolyline([]float64{x1, x2}, []float64{y1, y2}, style)
}

// DrawPolyline connects the points, interrupting the line at each non-finite one. An isolated point is drawn as a dot.
func (s *SVG) DrawPolyline(xs, ys []float64, style Style) {
	var path strings.Builder
	lastPoint, pointCount := "", 0
	drawIsolatedPoint := func() {
		if pointCount == 1 {
			path.WriteString("h0")
		}
	}
	for i := range min(len(xs), len(ys)) {
		if !numeric.IsFinite(xs[i] + ys[i]) {
			drawIsolatedPoint()
			lastPoint, pointCount = "", 0
		} else if point := formatPixels(xs[i]) + " " + formatPixels(ys[i]); point != lastPoint {
			path.WriteString([]string{"M", " "}[min(pointCount, 1)] + point)
			lastPoint, pointCount = point, pointCount+1
		}
	}
	drawIsolatedPoint()
	if path.Len() > 0 {
		s.writeShape("path", `d="`+path.String()+`"`, style)
	}
}

// DrawSpans draws rectangles of one height in style.Fill as a single compact path. spans are (left, right) pairs sorted by left. Each
// is rounded to pixels and is at least 1 pixel wide.
func (s *SVG) DrawSpans(spans [][2]float64, y, height float64, style Style) {
	var merged [][2]float64
	for _, span := range spans {
		left, last := math.Round(span[0]), len(merged)-1
		if right := max(left+1, math.Round(span[1])); !numeric.IsFinite(left + right + y + height) {
			continue
		} else if last >= 0 && left <= merged[last][1] {
			merged[last][1] = max(merged[last][1], right)
		} else {
			merged = append(merged, [2]float64{left, right})
		}
	}
	if merged == nil {
		return
	}
	path := fmt.Appendf(nil, "M%s %sh%s", formatPixels(merged[0][0]), formatPixels(y+height/2), formatPixels(merged[0][1]-merged[0][0]))
	for i, span := range merged[1:] {
		path = fmt.Appendf(path, "m%s 0h%s", formatPixels(span[0]-merged[i][1]), formatPixels(span[1]-span[0]))
	}
	style.Stroke, style.Fill, style.StrokeWidth = style.Fill, "", height
	s.writeShape("path", `d="`+string(path)+`" stroke-linecap="butt"`, style)
}

// DrawText draws one line of text with its baseline at y. Markup and control characters in text are escaped.
func (s *SVG) DrawText(x, y float64, text string, font Font) {
	if !numeric.IsFinite(x+y) || text == "" {
		return
	}
	fmt.Fprintf(&s.body, `<text x="%s" y="%s"`, formatPixels(x), formatPixels(y))
	s.writeColors(cmp.Or(font.Color, Foreground), "")
	s.writeLength("font-size", font.Size)
	s.writeLength("textLength", font.FitWidth)
	if font.Anchor != AnchorStart {
		s.writeAttribute("text-anchor", string(font.Anchor))
	}
	if font.IsBold {
		s.writeAttribute("font-weight", "600")
	}
	if font.IsMonospace {
		s.writeAttribute("font-family", "ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace")
		s.writeAttribute("xml:space", "preserve")
	}
	s.body.WriteString(">" + escapeXML(text) + "</text>")
}

// RenderInline returns an svg element for an HTML page, whose CSS must include [BuildStyleSheet].
func (s *SVG) RenderInline() string {
	return s.formatStartTag("") + s.body.String() + "</svg>"
}

// RenderDocument returns a standalone SVG document, which adapts to the viewer's light or dark color scheme.
func (s *SVG) RenderDocument() string {
	return s.formatStartTag(namespaceAttribute) + "<style>" + BuildStyleSheet() + `</style><rect width="100%" height="100%" class="f-paper"/>` +
		strings.ReplaceAll(s.body.String(), "/><", "/>\n<") + "</svg>\n"
}

const namespaceAttribute = ` xmlns="http://www.w3.org/2000/svg"`

// IsPlotFile reports whether the file at path starts like the output of [SVG.RenderDocument].
func IsPlotFile(path string) bool {
	const prefix = "<svg" + namespaceAttribute + ` class="plot" role="img"`
	start, _ := output.ReadLimited(path, len(prefix))
	return string(start) == prefix
}

func (s *SVG) formatStartTag(namespace string) string {
	return fmt.Sprintf(`<svg%s class="plot" role="img" aria-label="%s" width="%s" height="%s" viewBox="0 0 %[3]s %[4]s">`,
		namespace, escapeXML(s.title), formatPixels(s.width), formatPixels(s.height))
}

func (s *SVG) writeShape(element, geometry string, style Style) {
	s.body.WriteString("<" + element + " " + geometry)
	s.writeColors(style.Fill, style.Stroke)
	s.writeLength("stroke-width", style.StrokeWidth)
	if style.Opacity > 0 && style.Opacity < 1 {
		s.writeAttribute("opacity", strconv.FormatFloat(style.Opacity, 'f', 2, 64))
	}
	if style.IsDashed {
		s.writeAttribute("stroke-dasharray", "4 4")
	}
	if style.Tooltip == "" {
		s.body.WriteString("/>")
	} else {
		s.body.WriteString("><title>" + escapeXML(style.Tooltip) + "</title></" + element + ">")
	}
}

// writeColors writes named colors as CSS classes, which depend on the color scheme, and RGB colors as attributes.
func (s *SVG) writeColors(fill, stroke Color) {
	var classes []string
	for i, color := range []Color{fill, stroke} {
		if property := []string{"fill", "stroke"}[i]; strings.HasPrefix(string(color), "#") {
			s.writeAttribute(property, string(color))
		} else if color != "" {
			classes = append(classes, property[:1]+"-"+string(color))
		}
	}
	if classes != nil {
		s.writeAttribute("class", strings.Join(classes, " "))
	}
}

func (s *SVG) writeAttribute(name, value string) {
	s.body.WriteString(" " + name + `="` + escapeXML(value) + `"`)
}

func (s *SVG) writeLength(name string, value float64) {
	if value > 0 && numeric.IsFinite(value) {
		s.writeAttribute(name, formatPixels(value))
	}
}

// formatPixels formats v with a precision of 0.1 pixel. Adding 0 converts -0 to 0.
func formatPixels(v float64) string { return strconv.FormatFloat(math.Round(v*10)/10+0, 'f', -1, 64) }

// invalidXMLReplacer replaces the characters, other than control characters, that XML forbids.
var invalidXMLReplacer = strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd")

func escapeXML(text string) string {
	return html.EscapeString(invalidXMLReplacer.Replace(words.EscapeControlChars(text)))
}

// MeasureText returns the estimated width of text in pixels, in the default font.
func MeasureText(text string) float64 {
	return 6.6 * float64(len([]rune(words.EscapeControlChars(text))))
}

// TruncateText shortens text to about maxWidth pixels in the default font, ending it with an ellipsis.
func TruncateText(text string, maxWidth float64) string {
	runes, maxRuneCount := []rune(words.EscapeControlChars(text)), max(1, int(maxWidth/MeasureText("m")))
	if len(runes) <= maxRuneCount {
		return text
	}
	return string(runes[:maxRuneCount-1]) + "…"
}
