package tui

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/internal/plot"
)

var screenshotPath = flag.String("screenshot", "", "write the README's screenshot to this `FILE`")

// TestWriteScreenshot renders the factory demo as SVG for `go generate ./tui`.
func TestWriteScreenshot(t *testing.T) {
	if *screenshotPath == "" {
		t.Skip("-screenshot is not set; go generate sets it")
	}
	path, _ := filepath.Abs(*screenshotPath)
	logDirectory := simulateWorld(t, "factory", 12)
	t.Chdir(filepath.Dir(logDirectory))
	if err := os.Rename(logDirectory, "runs"); err != nil {
		t.Fatal(err)
	}
	s := openLogs(t, 132, 42, "runs").pressKeys("Enter", "+", "g", "120.5", "Enter", "a", "Why didn't you inspect the part?", "Enter").expect(`camera image`, `Check: `)
	svg := renderFrame(s.waitForFrame("frame", func(frame) bool { return true }), tcell.NewHexColor(0xd8dbe0), tcell.NewHexColor(0x16181d))
	if err := os.WriteFile(path, []byte(svg.RenderDocument()), 0o644); err != nil {
		t.Fatal(err)
	}
}

const cellWidth, cellHeight, border = 8.0, 17.0, 12.0

// renderFrame draws braille, bars and lines as shapes, so that the image does not depend on the reader's fonts.
func renderFrame(f frame, foreground, background tcell.Color) *plot.SVG {
	width, height := float64(f.width)*cellWidth+2*border, float64(len(f.cells)/f.width)*cellHeight+2*border
	svg := plot.NewSVG(width, height, "debrief's terminal workbench, asked why a robot did not inspect a part")
	svg.DrawRect(0, 0, width, height, plot.Style{Fill: blendColors(background, background)})
	for y, row := range slices.Collect(slices.Chunk(f.cells, f.width)) {
		for from, to := 0, 0; from < len(row); from = to {
			for to < len(row) && row[to].Style == row[from].Style {
				to++
			}
			fore, back, attributes := row[from].Style.Decompose()
			if fore, back = cmp.Or(fore, foreground), cmp.Or(back, background); attributes&tcell.AttrReverse != 0 {
				fore, back = back, fore
			}
			left, top, color := border+float64(from)*cellWidth, border+float64(y)*cellHeight, blendColors(fore, fore)
			if attributes&tcell.AttrDim != 0 {
				color = blendColors(fore, back)
			}
			if back != background {
				svg.DrawRect(left, top, float64(to-from)*cellWidth, cellHeight, plot.Style{Fill: blendColors(back, back)})
			}
			drawCells(svg, row[from:to], left, top, plot.Font{Color: color, Size: 13.3, IsMonospace: true, IsBold: attributes&tcell.AttrBold != 0})
		}
	}
	return svg
}

// blendColors mixes a and b in the ratio 3:2.
func blendColors(a, b tcell.Color) plot.Color {
	r0, g0, b0 := a.RGB()
	r1, g1, b1 := b.RGB()
	return plot.NewRGB(uint8((3*r0+2*r1)/5), uint8((3*g0+2*g1)/5), uint8((3*b0+2*b1)/5))
}

func drawCells(svg *plot.SVG, cells []tcell.SimCell, left, top float64, font plot.Font) {
	shapes, text := map[[2]float64][][2]float64{}, []rune{} // horizontal spans, keyed by top and height
	for i, c := range cells {
		x, glyph := left+float64(i)*cellWidth, c.Runes[0]
		box := func(dx, dy, width, height float64) {
			key := [2]float64{top + dy, height}
			if spans := shapes[key]; len(spans) > 0 && spans[len(spans)-1][1] == x+dx {
				spans[len(spans)-1][1] += width
			} else {
				shapes[key] = append(spans, [2]float64{x + dx, x + dx + width})
			}
			glyph = ' '
		}
		switch r := glyph; {
		case r > '\u2800' && r <= '\u28ff':
			for bit, dot := range [][2]float64{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}} {
				if r>>bit&1 == 1 {
					box(1+dot[0]*cellWidth/2, 1+dot[1]*cellHeight/4, 2, 2.2)
				}
			}
		case r >= '▁' && r <= '█':
			height := float64(r-'▁'+1) * cellHeight / 8
			box(0, cellHeight-height, cellWidth, height)
		case r == '─' || r == '━':
			box(0, 8, cellWidth, 1+float64(r-'─'))
		case r == '│':
			box(3.5, 0, 1, cellHeight)
		}
		text = append(text, glyph)
	}
	for _, key := range slices.SortedFunc(maps.Keys(shapes), func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) }) {
		svg.DrawSpans(shapes[key], key[0], key[1], plot.Style{Fill: font.Color})
	}
	trimmed := strings.TrimSpace(string(text))
	font.FitWidth = float64(len([]rune(trimmed))) * cellWidth
	svg.DrawText(left+float64(len(text)-len([]rune(strings.TrimLeft(string(text), " "))))*cellWidth, top+13, trimmed, font)
}
