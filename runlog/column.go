package runlog

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind is the logical type of a column's values.
type Kind uint8

const (
	Number   Kind = iota
	Bool          // 0 and 1
	Category      // indexes into Labels, which repeat
	Text          // indexes into Labels, which are free text or identifiers
	Date          // seconds since 1970 UTC, from a date or a date and time
)

func (k Kind) String() string {
	return [...]string{"number", "boolean", "category", "text", "date"}[k]
}

// HasLabels reports whether values of this kind are indexes into Labels.
func (k Kind) HasLabels() bool { return k == Category || k == Text }

// Role distinguishes signals from the columns that hold a row's time or run ID.
type Role uint8

const (
	SignalRole Role = iota
	TimeRole
	RunRole
)

// A Column is one signal. Every kind is stored as float64, with NaN for a missing value, so that joining, aligning and comparing need
// only one implementation.
type Column struct {
	Name      string // as written in expressions: cmd_vel.angular.z
	Field     string // as recorded within its stream: angular.z, ranges[0]
	Unit      string // from a table's row of units, if any
	Kind      Kind
	Role      Role
	Storage   []float64  // only for runlog and its readers; other packages use the methods
	Labels    []string   // distinct; for Category and Text
	Constants []Constant // names for some values of a Number
	IsDerived bool       // computed from other fields, not recorded
	MinValid  *Column    // per-row lower bound in the same stream; finite values below it are invalid
	Extent    *Extent    // replaces Storage in a log read at DepthExtents
}

// A Constant is a message definition's name for a number: 6 is "aborted".
type Constant struct {
	Value float64
	Name  string
}

// An Extent holds the number of non-missing values in a column and the range of the finite ones. Min exceeds Max if none is finite.
type Extent struct {
	Count    int
	Min, Max float64
}

// NewExtent returns an empty extent.
func NewExtent() Extent { return Extent{Min: math.Inf(1), Max: math.Inf(-1)} }

// Add extends e to include v, unless v is missing.
func (e *Extent) Add(v float64) {
	if v >= e.Min && v <= e.Max {
		e.Count++
		return
	}
	if v != v {
		return
	}
	e.Count++
	if v-v == 0 {
		e.Min, e.Max = min(e.Min, v), max(e.Max, v)
	}
}

// Merge extends e to include other.
func (e *Extent) Merge(other Extent) {
	e.Count += other.Count
	e.Min, e.Max = min(e.Min, other.Min), max(e.Max, other.Max)
}

// Missing returns the value that represents an unknown reading, NaN.
func Missing() float64 { return math.NaN() }

// FillMissing sets every element of values to [Missing].
func FillMissing(values []float64) {
	for i := range values {
		values[i] = Missing()
	}
}

// IsMissing reports whether v is NaN. Infinity is not missing.
func IsMissing(v float64) bool { return v != v }

// ComputeExtent returns c.Extent if it is set, and otherwise scans every row.
func (c *Column) ComputeExtent() Extent {
	if c.Extent != nil {
		return *c.Extent
	}
	extent := NewExtent()
	for _, v := range c.Storage {
		extent.Add(v)
	}
	return extent
}

// IsFlag reports whether c contains only true and false, or only 0 and 1.
func (c *Column) IsFlag() bool {
	return c.Kind == Bool || c.Kind == Number && !slices.ContainsFunc(c.Storage, func(x float64) bool { return x != 0 && x != 1 && x == x })
}

// LookupLabel returns the label or constant name for v, if there is one.
func (c *Column) LookupLabel(v float64) (string, bool) {
	if c.Kind.HasLabels() && !IsMissing(v) {
		return c.Labels[int(v)], true
	}
	for _, constant := range c.Constants {
		if constant.Value == v {
			return constant.Name, true
		}
	}
	return "", false
}

// LookupCode is the inverse of [Column.LookupLabel].
func (c *Column) LookupCode(label string) (float64, bool) {
	if i := slices.Index(c.Labels, label); i >= 0 {
		return float64(i), true
	}
	for _, constant := range c.Constants {
		if constant.Name == label {
			return constant.Value, true
		}
	}
	return 0, false
}

// Format returns v as the text of a table cell. A missing value is empty.
func (c *Column) Format(v float64) string {
	if label, ok := c.LookupLabel(v); ok {
		return label
	}
	switch {
	case IsMissing(v):
		return ""
	case c.Kind == Bool:
		return strconv.FormatBool(v != 0)
	case c.Kind == Date:
		return time.UnixMicro(int64(math.Round(v * 1e6))).UTC().Format(time.RFC3339Nano)
	}
	return FormatNumber(v)
}

// FormatNumber formats v with the minimum number of digits that parse back to v.
func FormatNumber(v float64) string {
	switch magnitude := math.Abs(v); {
	case v == 0:
		return "0"
	case math.IsInf(v, 1):
		return "inf"
	case math.IsInf(v, -1):
		return "-inf"
	case magnitude < 1e-6 || magnitude >= 1e21:
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// Gather returns a column with the values at the given rows. A negative row gives a missing value.
func (c *Column) Gather(rows []int32) *Column {
	gathered := *c
	if c.Extent != nil {
		return &gathered
	}
	gathered.Storage = make([]float64, len(rows))
	for i, row := range rows {
		if row < 0 {
			gathered.Storage[i] = Missing()
		} else {
			gathered.Storage[i] = c.Storage[row]
		}
	}
	return &gathered
}

// SplitIndex splits an array element's name: ranges[7] into ranges and 7.
func SplitIndex(name string) (array string, index int, ok bool) {
	array, suffix, _ := strings.CutLast(name, "[")
	digits, isClosed := strings.CutSuffix(suffix, "]")
	if array == "" || !isClosed {
		return "", 0, false
	}
	index, err := strconv.Atoi(digits)
	return array, index, err == nil && index >= 0
}

// Len returns the number of rows.
func (c *Column) Len() int { return len(c.Storage) }

// At returns the value in row.
func (c *Column) At(row int) float64 { return c.Storage[row] }

// ReadRange returns the values of rows [from, to). The caller must not modify the result: it may share memory with the column.
func (c *Column) ReadRange(from, to int) []float64 { return c.Storage[from:to] }

// ReadAll is [Column.ReadRange] over every row.
func (c *Column) ReadAll() []float64 { return c.Storage }

// WithValues returns a copy of c that stores values, without copying them.
func (c Column) WithValues(values []float64) *Column {
	c.Storage = values
	return &c
}

// SetValues, Set and Append modify a column. Only the code that builds it may call them, before it is shared.
func (c *Column) SetValues(values []float64) { c.Storage = values }
func (c *Column) Set(row int, value float64) { c.Storage[row] = value }
func (c *Column) Append(values ...float64)   { c.Storage = append(c.Storage, values...) }
