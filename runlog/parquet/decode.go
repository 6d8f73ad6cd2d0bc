package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"
	"uuid"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

const secondsPerDay = 24 * 60 * 60

// A decodeFunc fills out with the first values of a page.
type decodeFunc func(out []float64, page encoding.Values)

type decoder struct {
	kind   runlog.Kind
	decode decodeFunc
	labels labelSet
}

// configure sets up d for type t. It leaves d.decode nil if t is opaque binary data.
func (d *decoder) configure(t pq.Type, name string, isVerbatim bool, zone *time.Location) {
	switch logical := getLogicalType(t).(type) {
	case *format.NullType:
		d.decode = func(out []float64, _ encoding.Values) { runlog.FillMissing(out) }
	case *format.StringType, *format.EnumType, *format.JsonType:
		d.kind, d.decode = runlog.Category, newBytesDecoder(d.labels.encode)
	case *format.UUIDType:
		d.kind, d.decode = runlog.Category, newBytesDecoder(func(b []byte) float64 { return d.labels.encode([]byte(uuid.UUID(b).String())) })
	case *format.Float16Type:
		d.decode = newBytesDecoder(decodeFloat16)
	case *format.DecimalType:
		d.decode = newDecimalDecoder(t.Kind(), math.Pow10(int(logical.Scale)))
	case *format.DateType:
		d.kind, d.decode = runlog.Date, applyZone(zone, newIntegerDecoder(func(days int64) float64 { return float64(days * secondsPerDay) }))
	case *format.TimeType:
		d.decode = newSecondsDecoder(logical.Unit)
	case *format.TimestampType:
		d.kind, d.decode = runlog.Date, newSecondsDecoder(logical.Unit)
		if !logical.IsAdjustedToUTC {
			d.decode = applyZone(zone, d.decode)
		}
	case *format.IntType:
		d.configureInteger(t.Kind(), logical.IsSigned, isVerbatim)
	default:
		d.configurePhysical(t.Kind(), name, isVerbatim)
	}
}

func (d *decoder) configurePhysical(kind pq.Kind, name string, isVerbatim bool) {
	switch kind {
	case pq.Boolean:
		d.kind, d.decode = runlog.Bool, decodeBooleans
	case pq.Int32, pq.Int64:
		d.configureInteger(kind, true, isVerbatim)
	case pq.Int96:
		d.kind, d.decode = runlog.Date, decodeJulianTimestamps
	case pq.Float:
		d.decode = func(out []float64, page encoding.Values) { convertToFloat64(out, page.Float()) }
		if isTimeName(name) {
			d.decode = decodeShortestDecimals
		}
	case pq.Double:
		d.decode = func(out []float64, page encoding.Values) { copy(out, page.Double()[:len(out)]) }
	}
}

func (d *decoder) configureInteger(kind pq.Kind, isSigned, isVerbatim bool) {
	switch {
	case isVerbatim && kind == pq.Int64:
		// Format the integer itself: a float64 would merge IDs above 2^53.
		var digits []byte
		d.kind, d.decode = runlog.Category, newIntegerDecoder(func(id int64) float64 {
			if isSigned {
				digits = strconv.AppendInt(digits[:0], id, 10)
			} else {
				digits = strconv.AppendUint(digits[:0], uint64(id), 10)
			}
			return d.labels.encode(digits)
		})
	case kind == pq.Int32 && isSigned:
		d.decode = func(out []float64, page encoding.Values) { convertToFloat64(out, page.Int32()) }
	case kind == pq.Int32:
		d.decode = func(out []float64, page encoding.Values) { convertToFloat64(out, page.Uint32()) }
	case isSigned:
		d.decode = func(out []float64, page encoding.Values) { convertToFloat64(out, page.Int64()) }
	default:
		d.decode = func(out []float64, page encoding.Values) { convertToFloat64(out, page.Uint64()) }
	}
}

func convertToFloat64[T int32 | uint32 | int64 | uint64 | float32](out []float64, values []T) {
	for i, v := range values[:len(out)] {
		out[i] = float64(v)
	}
}

func newIntegerDecoder(convert func(int64) float64) decodeFunc {
	return func(out []float64, page encoding.Values) {
		if page.Kind() == encoding.Int32 {
			for i, v := range page.Int32()[:len(out)] {
				out[i] = convert(int64(v))
			}
			return
		}
		for i, v := range page.Int64()[:len(out)] {
			out[i] = convert(v)
		}
	}
}

func newBytesDecoder(convert func([]byte) float64) decodeFunc {
	return func(out []float64, page encoding.Values) {
		if page.Kind() == encoding.FixedLenByteArray {
			data, size := page.FixedLenByteArray()
			for i := range out {
				out[i] = convert(data[i*size : (i+1)*size])
			}
			return
		}
		data, offsets := page.ByteArray()
		for i := range out {
			out[i] = convert(data[offsets[i]:offsets[i+1]])
		}
	}
}

func decodeBooleans(out []float64, page encoding.Values) {
	bits := page.Boolean()
	for i := range out {
		out[i] = float64(bits[i/8] >> (i % 8) & 1)
	}
}

func decodeFloat16(b []byte) float64 {
	bits := binary.LittleEndian.Uint16(b)
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return runlog.Missing()
}

func newDecimalDecoder(kind pq.Kind, scale float64) decodeFunc {
	if kind == pq.Int32 || kind == pq.Int64 {
		return newIntegerDecoder(func(v int64) float64 { return float64(v) / scale })
	}
	return newBytesDecoder(func(bigEndian []byte) float64 {
		v := 0.0
		if len(bigEndian) > 0 && bigEndian[0] >= 128 {
			v = -1
		}
		for _, b := range bigEndian {
			v = v*256 + float64(b)
		}
		return v / scale
	})
}

func newSecondsDecoder(unit format.TimeUnit) decodeFunc {
	ticksPerSecond := int64(time.Second / unit.Value.Duration())
	return newIntegerDecoder(func(ticks int64) float64 {
		if maxExactInteger := int64(1) << 53; -maxExactInteger < ticks && ticks < maxExactInteger {
			return float64(ticks) / float64(ticksPerSecond)
		}
		return float64(ticks/ticksPerSecond) + float64(ticks%ticksPerSecond)/float64(ticksPerSecond)
	})
}

// decodeJulianTimestamps decodes the INT96 values of Spark and Impala: nanoseconds, then a Julian day.
func decodeJulianTimestamps(out []float64, page encoding.Values) {
	const unixEpochJulianDay = 2_440_588
	for i, v := range page.Int96()[:len(out)] {
		nanoseconds := int64(v[1])<<32 | int64(v[0])
		out[i] = float64((int64(int32(v[2]))-unixEpochJulianDay)*secondsPerDay) + float64(nanoseconds)/1e9
	}
}

// applyZone returns a decodeFunc that interprets the results of decode as wall-clock times in zone.
func applyZone(zone *time.Location, decode decodeFunc) decodeFunc {
	if zone == nil || zone == time.UTC {
		return decode
	}
	return func(out []float64, page encoding.Values) {
		decode(out, page)
		for i, v := range out {
			wall := time.Unix(int64(math.Floor(v)), 0).UTC()
			year, month, day := wall.Date()
			hour, minute, second := wall.Clock()
			out[i] += float64(time.Date(year, month, day, hour, minute, second, 0, zone).Unix() - wall.Unix())
		}
	}
}

func isTimeName(name string) bool {
	return slices.ContainsFunc(words.SplitLower(name), func(word string) bool {
		return word == "t" || word == "time" || word == "timestamp" || word == "stamp"
	})
}

// decodeShortestDecimals converts the float32 0.1 to 0.1, not 0.10000000149, so that a time can be queried as it was written. It is
// too slow to use for every column.
func decodeShortestDecimals(out []float64, page encoding.Values) {
	var digits [32]byte
	for i, v := range page.Float()[:len(out)] {
		out[i], _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], float64(v), 'g', -1, 32)), 64)
	}
}

// A labelSet assigns codes to the strings of one leaf.
type labelSet struct {
	// allowsEmpty makes "" a label. Otherwise it is missing, as in a CSV file.
	allowsEmpty bool
	codes       columns.LabelCodes
	texts       []string
	columnCodes []int32 // scratch for assignLabels: each text's code in the column, plus 1
}

func (s *labelSet) encode(text []byte) float64 {
	if len(text) == 0 && !s.allowsEmpty {
		return runlog.Missing()
	}
	return s.codes.Encode(&s.texts, text)
}

// assignLabels gives c only the labels that it uses, in order of first use. The set may also contain those of a list's other
// positions, and unused dictionary entries.
func (s *labelSet) assignLabels(c *runlog.Column) {
	if s.columnCodes == nil {
		s.columnCodes = make([]int32, len(s.texts))
	}
	var usedCodes []int
	for i, v := range c.Storage {
		if runlog.IsMissing(v) {
			continue
		}
		code := int(v)
		if s.columnCodes[code] == 0 {
			usedCodes = append(usedCodes, code)
			s.columnCodes[code] = int32(len(usedCodes))
		}
		c.Storage[i] = float64(s.columnCodes[code] - 1)
	}
	for _, code := range usedCodes {
		c.Labels = append(c.Labels, s.texts[code])
		s.columnCodes[code] = 0
	}
}

// makeCategory converts c to a Category whose labels are its formatted values.
func makeCategory(c *runlog.Column) {
	if !c.Kind.HasLabels() {
		var labels labelSet
		for i, v := range c.Storage {
			c.Storage[i] = labels.encode([]byte(c.Format(v)))
		}
		c.Labels, c.Constants = labels.texts, nil
	}
	c.Kind = runlog.Category
}
