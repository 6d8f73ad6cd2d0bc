package plot

import "strings"

// The size of one terminal cell in braille dots.
const (
	DotsPerCellX = 2
	DotsPerCellY = 4
)

// A Canvas is a grid of braille cells. Dot coordinates start at the top left, and dots outside the grid are clipped.
type Canvas struct {
	columnCount, rowCount int
	cells                 []uint8
}

// NewCanvas returns an empty canvas. Its size is given in cells.
func NewCanvas(columnCount, rowCount int) *Canvas {
	columnCount, rowCount = max(0, columnCount), max(0, rowCount)
	return &Canvas{columnCount, rowCount, make([]uint8, columnCount*rowCount)}
}

// Size returns the width and height in dots.
func (c *Canvas) Size() (width, height int) {
	return c.columnCount * DotsPerCellX, c.rowCount * DotsPerCellY
}

// dotBits follows Unicode's dot numbering, in which the bottom row has the two highest bits.
var dotBits = [DotsPerCellY][DotsPerCellX]uint8{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

func (c *Canvas) SetDot(x, y int) {
	if width, height := c.Size(); x >= 0 && x < width && y >= 0 && y < height {
		c.cells[y/DotsPerCellY*c.columnCount+x/DotsPerCellX] |= dotBits[y%DotsPerCellY][x%DotsPerCellX]
	}
}

func (c *Canvas) DrawLine(x0, y0, x1, y1 int) {
	stepCount := max(x1-x0, x0-x1, y1-y0, y0-y1, 1)
	interpolate := func(from, to, i int) int { return (2*(from*(stepCount-i)+to*i) + stepCount) / (2 * stepCount) }
	for i := range stepCount + 1 {
		c.SetDot(interpolate(x0, x1, i), interpolate(y0, y1, i))
	}
}

// MapY returns the dot row of v, with low at the bottom and high at the top. If v, low and high are equal, it is the middle row.
func (c *Canvas) MapY(v, low, high float64) int {
	_, height := c.Size()
	if low == high && v == low {
		return height / 2
	}
	return height - 1 - FindBucket(v, low, high, height)
}

// DrawSeries draws one bucket per dot column as a step plot (zero-order hold). The line is interrupted at each gap.
func (c *Canvas) DrawSeries(buckets []Bucket, low, high float64) {
	lastX, lastY := -1, 0
	for x, b := range buckets {
		if b.Count > 0 {
			if lastX >= 0 {
				c.DrawLine(lastX, lastY, x, lastY)
				c.DrawLine(x, lastY, x, c.MapY(b.First, low, high))
			}
			c.DrawLine(x, c.MapY(b.Min, low, high), x, c.MapY(b.Max, low, high))
			lastX, lastY = x, c.MapY(b.Last, low, high)
		}
		if b.HasGap {
			lastX = -1
		}
	}
}

// GetCell returns the braille character at column and row, or a space if no dot is set.
func (c *Canvas) GetCell(column, row int) rune {
	if dots := c.cells[row*c.columnCount+column]; dots != 0 {
		return '\u2800' + rune(dots)
	}
	return ' '
}

func (c *Canvas) RenderLines() []string {
	lines := make([]string, c.rowCount)
	for row := range lines {
		var line strings.Builder
		for column := range c.columnCount {
			line.WriteRune(c.GetCell(column, row))
		}
		lines[row] = line.String()
	}
	return lines
}
