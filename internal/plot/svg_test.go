package plot

import (
	"encoding/xml"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// parseXML returns the element names and character data of document. It fails the test on a syntax error or a non-finite attribute.
func parseXML(t rapid.TB, document string) (elements, texts []string) {
	decoder := xml.NewDecoder(strings.NewReader(document))
	for {
		switch token, err := decoder.Token(); token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token.Name.Local)
			for _, a := range token.Attr {
				if a.Name.Local != "aria-label" && (strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf")) {
					t.Fatalf("%s has %s=%q", token.Name.Local, a.Name.Local, a.Value)
				}
			}
		case xml.CharData:
			texts = append(texts, string(token))
		case nil:
			if err != io.EOF {
				t.Fatalf("%v in %s", err, document)
			}
			return elements, texts
		}
	}
}

func TestSVGEscapesMarkup(t *testing.T) {
	const markup = `"/><script>alert(1)</script>&`
	s := NewSVG(100, 100, markup)
	s.DrawText(0, 0, markup+"\x1b\xff\uffff", Font{})
	s.DrawRect(0, 0, 5, 5, Style{Fill: Color(markup), Tooltip: markup})
	elements, texts := parseXML(t, s.RenderDocument())
	if slices.Contains(elements, "script") || !slices.Contains(texts, markup) {
		t.Errorf("expected the markup as text only; actual elements %q, texts %q", elements, texts)
	}
}

func TestDrawPolylineBreaksAtGaps(t *testing.T) {
	s := NewSVG(10, 10, "")
	s.DrawPolyline([]float64{0, 1, 2, 3, 4}, []float64{0, 1.26, math.NaN(), 3, math.Inf(1)}, Style{Stroke: Foreground})
	if expected := `d="M0 0 1 1.3M3 3h0"`; !strings.Contains(s.RenderInline(), expected) {
		t.Errorf("expected %s in %s", expected, s.RenderInline())
	}
}

func TestComputeTicksRoundValues(t *testing.T) {
	if actual, expected := (Axis{-0.13, 0.31, 0, 300}).ComputeTicks(56), []float64{-0.1, 0, 0.1, 0.2, 0.3}; !slices.Equal(actual, expected) {
		t.Errorf("expected %v, actual %v", expected, actual)
	}
}

func TestChartEqualScales(t *testing.T) {
	x, y := Chart{HasEqualScales: true, Series: []Series{{X: []float64{0, 1}, Y: []float64{0, 30}}}}.Draw(NewSVG(400, 300, ""), 0, 0, 400, 300)
	if xPixels, yPixels := x.MapValue(1)-x.MapValue(0), y.MapValue(0)-y.MapValue(1); math.Abs(xPixels-yPixels) > 1e-9 {
		t.Errorf("expected equal pixels per unit, actual %v in x and %v in y", xPixels, yPixels)
	}
}

func TestRandomChartIsWellFormedXML(t *testing.T) {
	values := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64})), 3, 3)
	rapid.Check(t, func(t *rapid.T) {
		chart := Chart{Title: rapid.String().Draw(t, "title"), HasEqualScales: rapid.Bool().Draw(t, "square")}
		for range rapid.IntRange(0, 3).Draw(t, "series") {
			chart.Series = append(chart.Series, Series{Name: rapid.String().Draw(t, "name"), X: values.Draw(t, "x"), Y: values.Draw(t, "y")})
		}
		svg := NewSVG(400, 300, chart.Title)
		chart.Draw(svg, 0, 0, 400, 300)
		parseXML(t, svg.RenderDocument())
	})
}
