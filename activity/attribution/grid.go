package attribution

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

const MinCellSize = 1e-9

// A CellType is a set of flags. Zero is free floor.
type CellType uint8

const (
	Wall      CellType = 1 << iota
	Goal               // to be covered
	Breakable          // a small object that can be driven over at a cost
)

// A Cell is an index into one map.
type Cell int32

// NoCell is outside every map.
const NoCell Cell = 0

// A Path is the cell at each step. Consecutive cells are equal or adjacent.
type Path []Cell

// A Map is a grid on which a robot has a region to cover.
type Map struct {
	ColumnCount, RowCount int
	// Origin is the center of the first cell, and CellSize a cell's side length, in the logs' units.
	Origin   [2]float64
	CellSize float64
	// TickSeconds is the duration of a move, or 0 to estimate it from each log.
	TickSeconds float64
	// IsYUp means that y increases toward the top of an image.
	IsYUp bool
	Start Cell

	cellTypes      []CellType // with a border of walls, so that moves need no bounds check
	goals          []Cell
	reachableCount int
}

func newMap(columns, rows float64) (*Map, error) {
	const maxCells = 4_000_000
	if !(columns*rows <= maxCells) {
		return nil, fmt.Errorf("it has %s by %s cells, and the limit is %s; use larger cells",
			words.FormatRounded(columns, 7), words.FormatRounded(rows, 7), words.FormatInt(maxCells))
	}
	m := &Map{ColumnCount: int(columns), RowCount: int(rows), CellSize: 1}
	m.cellTypes = slices.Repeat([]CellType{Wall}, (m.ColumnCount+2)*(m.RowCount+2))
	return m, nil
}

func (m *Map) indexGoals() error {
	for c, cellType := range m.cellTypes {
		if cellType&(Goal|Wall) == Goal {
			m.goals = append(m.goals, Cell(c))
		} else {
			m.cellTypes[c] &^= Goal
		}
	}
	if m.goals == nil {
		return errors.New("it has no goal region; mark the cells to cover, with g in a drawing or 1 in the goal column")
	}
	m.reachableCount = len(m.findReachable(m.goals))
	return nil
}

func (m *Map) findReachable(sources []Cell) []Cell {
	reachable, seen := slices.Clone(sources), make([]bool, len(m.cellTypes))
	for _, c := range sources {
		seen[c] = true
	}
	for i := 0; i < len(reachable); i++ {
		for _, move := range m.getMoves() {
			if next := reachable[i] + move; !seen[next] && !m.Is(next, Wall) {
				seen[next], reachable = true, append(reachable, next)
			}
		}
	}
	return reachable
}

// Directions index the result of getMoves. down is toward +y.
const (
	right = iota
	down
	left
	up
	idle
	noMove
)

func (m *Map) getMoves() [4]Cell {
	stride := Cell(m.ColumnCount + 2)
	return [4]Cell{right: 1, down: stride, left: -1, up: -stride}
}

// GetCell returns the cell at a zero-based column and row.
func (m *Map) GetCell(column, row int) Cell {
	return Cell((row+1)*(m.ColumnCount+2) + column + 1)
}

func (m *Map) GetColumnRow(c Cell) (column, row int) {
	return int(c)%(m.ColumnCount+2) - 1, int(c)/(m.ColumnCount+2) - 1
}

// Is reports whether c has any flag of cellType.
func (m *Map) Is(c Cell, cellType CellType) bool { return m.cellTypes[c]&cellType != 0 }

// GetCenter returns the center of c, in the logs' units.
func (m *Map) GetCenter(c Cell) (x, y float64) {
	column, row := m.GetColumnRow(c)
	scale := math.Pow10(9 - int(math.Log10(m.CellSize)))
	computeCenter := func(origin float64, cells int) float64 { // 0.3 and 0, not 0.30000000000000004 and 5e-17
		return words.RoundDigits(math.Round((origin+m.CellSize*float64(cells))*scale)/scale, 13)
	}
	return computeCenter(m.Origin[0], column), computeCenter(m.Origin[1], row)
}

// FindCell returns the cell that contains a position, or NoCell.
func (m *Map) FindCell(x, y float64) Cell {
	u, v := m.convertToGrid(x, y)
	u, v = math.Floor(u+0.5), math.Floor(v+0.5)
	if u >= 0 && u < float64(m.ColumnCount) && v >= 0 && v < float64(m.RowCount) {
		return m.GetCell(int(u), int(v))
	}
	return NoCell
}

func (m *Map) convertToGrid(x, y float64) (u, v float64) {
	return (x - m.Origin[0]) / m.CellSize, (y - m.Origin[1]) / m.CellSize
}

func (m *Map) CountSteps(p Path, cellType CellType) (n int) {
	for _, c := range p {
		if m.Is(c, cellType) {
			n++
		}
	}
	return n
}

// ReadMap reads a drawing, or a table with one row per cell. The warnings list what was skipped or repaired.
func ReadMap(ctx context.Context, path string) (m *Map, warnings []string, err error) {
	text, err := output.ReadText(path, 256<<20)
	if errors.Is(err, output.ErrTooLarge) {
		return nil, nil, fmt.Errorf("the map %s is larger than 256 MiB; use larger cells", path)
	} else if err != nil {
		return nil, nil, fmt.Errorf("cannot read the map %s: %w; check the path", path, errors.Unwrap(err))
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if isDrawing(text) {
		m, err = ParseDrawing(string(text))
	} else {
		log, readErr := load.Read(ctx, []string{path}, load.Options{})
		if readErr != nil {
			return nil, nil, readErr
		}
		m, err = parseTable(log)
		warnings = log.Warnings
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the map %s: %w", path, err)
	}
	return m, warnings, nil
}

var (
	drawingRowPattern = regexp.MustCompile(`(?m)^[ #.gGvVsS]*[#.gG][ #.gGvVsS]*\r?$`)
	numberRowPattern  = regexp.MustCompile(`(?m)^["\s]*[-\d]`)
)

// isDrawing also checks for numbers, since a table's title may be underlined with #.
func isDrawing(text []byte) bool {
	head := text[:min(len(text), 1<<16)]
	return drawingRowPattern.Match(head) && !numberRowPattern.Match(head)
}

var cellSymbols = map[rune]CellType{'#': Wall, '.': 0, ' ': 0, 'g': Goal, 'G': Goal, 'v': Breakable, 'V': Goal | Breakable, 's': 0, 'S': Goal}

// ParseDrawing parses one character per cell: # wall, . floor, g goal, v breakable, s start; V and S are v and s on a goal cell.
// Lines such as "cell: 0.25", "origin: -3 1.5", "tick: 2" and "y: up" relate the map to the logs' coordinates.
func ParseDrawing(text string) (*Map, error) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	var rows, settings []int
	columns := 0
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " \t")
		if strings.Contains(lines[i], ":") {
			settings = append(settings, i)
		} else if lines[i] != "" {
			rows, columns = append(rows, i), max(columns, len(lines[i]))
		}
	}
	m, err := newMap(float64(columns), float64(len(rows)))
	if err != nil {
		return nil, err
	}
	for _, i := range settings {
		if err := m.applySetting(lines[i]); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if m.IsYUp {
		slices.Reverse(rows)
	}
	for row, i := range rows {
		for column, symbol := range lines[i] {
			cellType, ok := cellSymbols[symbol]
			if !ok {
				return nil, fmt.Errorf("line %d, column %d: unknown symbol %q; expected # (wall), . (floor), g (goal), v (breakable) or s (start)", i+1, column+1, symbol)
			}
			m.cellTypes[m.GetCell(column, row)] = cellType
			if symbol == 's' || symbol == 'S' {
				if m.Start != NoCell {
					return nil, fmt.Errorf("line %d, column %d: there is a second start; keep one", i+1, column+1)
				}
				m.Start = m.GetCell(column, row)
			}
		}
	}
	return m, m.indexGoals()
}

func (m *Map) applySetting(line string) error {
	key, value, _ := strings.Cut(strings.ToLower(line), ":")
	var numbers []float64
	for field := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
		n, err := strconv.ParseFloat(field, 64)
		if err != nil || !numeric.IsFinite(n) {
			numbers = nil
			break
		}
		numbers = append(numbers, n)
	}
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	switch {
	case key == "cell" && len(numbers) == 1 && numbers[0] >= MinCellSize:
		m.CellSize = numbers[0]
	case key == "tick" && len(numbers) == 1 && numbers[0] > 0:
		m.TickSeconds = numbers[0]
	case key == "origin" && len(numbers) == 2:
		m.Origin = [2]float64(numbers)
	case key == "y" && (value == "up" || value == "down"):
		m.IsYUp = value == "up"
	default:
		return fmt.Errorf("invalid setting %q; expected one such as cell: 0.25, origin: -3 1.5, tick: 2 or y: up", line)
	}
	return nil
}

// parseTable reads x and y as cell centers. A cell without a row is a wall.
func parseTable(log *runlog.Log) (*Map, error) {
	readColumn := func(names ...string) []float64 {
		for _, s := range log.Streams {
			for _, c := range s.Columns {
				if slices.Contains(names, words.Normalize(c.Field)) && !c.Kind.HasLabels() && len(log.Streams) == 1 {
					return c.ReadAll()
				}
			}
		}
		return nil
	}
	xs, ys := readColumn("x", "column", "col"), readColumn("y", "row")
	if len(xs) == 0 || ys == nil || readColumn("goal") == nil {
		return nil, errors.New("expected a drawing, or a table of numbers headed x, y, wall, goal and breakable; docs/attribution.md shows both forms")
	} else if i := slices.IndexFunc(slices.Concat(xs, ys), func(v float64) bool { return !numeric.IsFinite(v) }); i >= 0 {
		return nil, fmt.Errorf("row %d has no x or no y; fill it in, or delete the row", i%len(xs)+1)
	}
	cellSize := min(findSpacing(xs), findSpacing(ys))
	if math.IsInf(cellSize, 1) {
		cellSize = 1
	}
	minX, minY := slices.Min(xs), slices.Min(ys)
	m, err := newMap(math.Round((slices.Max(xs)-minX)/cellSize)+1, math.Round((slices.Max(ys)-minY)/cellSize)+1)
	if err != nil {
		return nil, err
	}
	m.Origin, m.CellSize = [2]float64{minX, minY}, cellSize
	isMarked := func(values []float64, row int) bool { return values != nil && values[row] > 0 }
	flagColumns := [][]float64{readColumn("wall", "walls", "obstacle", "occupied"), readColumn("goal"), readColumn("breakable")}
	starts, seen := readColumn("start"), make([]bool, len(m.cellTypes))
	for row := range xs {
		c := m.FindCell(xs[row], ys[row])
		if seen[c] {
			return nil, fmt.Errorf("row %d repeats the cell at %v, %v; keep one row for each", row+1, xs[row], ys[row])
		}
		m.cellTypes[c], seen[c] = 0, true
		for bit, values := range flagColumns {
			if isMarked(values, row) {
				m.cellTypes[c] |= 1 << bit
			}
		}
		if isMarked(starts, row) {
			m.Start = cmp.Or(m.Start, c)
		}
	}
	return m, m.indexGoals()
}

// findSpacing returns the minimum gap between distinct values, ignoring rounding errors, or +Inf if there is none.
func findSpacing(values []float64) float64 {
	sorted, minGap := slices.Compact(numeric.SortFinite(values)), math.Inf(1)
	span := sorted[len(sorted)-1] - sorted[0]
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] - sorted[i-1]; gap > max(1e-9*span, MinCellSize) {
			minGap = min(minGap, gap)
		}
	}
	if minGap <= span {
		minGap = words.RoundDigits(span/math.Round(span/minGap), 12) // undoes the rounding of centers such as 0.333
	}
	return minGap
}
