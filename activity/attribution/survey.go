package attribution

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Column has one value per row of a survey, NaN where it is missing.
type Column struct {
	Name   string
	Values []float64
}

// A Survey has one row per rating of a path.
type Survey struct {
	// Rows of one path share their PathIDs entry. HasRunIDs reports that those are the IDs of runs.
	PathIDs   []string
	HasRunIDs bool
	// RaterIDs is nil if the table has no rater column.
	RaterIDs        []string
	Features, Items []Column
	// IsSimulated means that some or all ratings came from no person.
	IsSimulated bool
	// Factors is set if the items are the factor scores of another survey.
	Factors  *Factors
	Warnings []string
}

// A Layout assigns roles to a table's columns. The zero value infers them.
type Layout struct {
	Features, Items []string
	// MissingCodes are the numbers that mean "don't know".
	MissingCodes []float64
}

var (
	raterNames = []string{"rater", "raterid", "participant", "participantid", "respondent", "respondentid", "subject", "subjectid", "worker", "workerid", "user", "userid", "person", "pid"}
	// ignoredNames are common survey columns that are neither items nor features.
	ignoredNames = []string{"id", "index", "row", "responseid", "order", "age", "gender", "sex", "seed", "simulated"}
)

// ReadSurvey converts a table to a survey. Unless layout overrides it, features are the numeric columns that are constant within each
// run or listed in FeatureNames, and the other numeric columns are items.
func ReadSurvey(table *runlog.Log, layout Layout) (*Survey, error) {
	if len(table.Streams) != 1 || !table.Streams[0].IsTable {
		return nil, errors.New("the ratings must be one table, with a row for each rating")
	}
	s, stream := &Survey{}, table.Streams[0]
	if len(stream.Times) == 0 {
		return nil, errors.New("the table of ratings has no rows")
	}
	var names []string
	for _, c := range stream.Columns {
		names = append(names, c.Field)
		switch {
		case c.Role == runlog.RunRole:
			s.PathIDs, s.HasRunIDs = formatColumn(c), true
		case s.RaterIDs == nil && slices.Contains(raterNames, words.Normalize(c.Field)):
			s.RaterIDs = formatColumn(c)
		case words.Normalize(c.Field) == "simulated":
			s.IsSimulated = s.IsSimulated || slices.ContainsFunc(formatColumn(c), func(v string) bool { return v != "" && v != "0" && v != "false" })
		}
	}
	s.IsSimulated = s.IsSimulated || slices.ContainsFunc(s.RaterIDs, func(id string) bool { return strings.HasPrefix(strings.ToLower(id), "simulated") })
	for _, name := range slices.Concat(layout.Features, layout.Items) {
		if !containsName(names, name) {
			return nil, fmt.Errorf("the ratings have no column %q; %s", name, words.FormatSuggestion(name, names))
		} else if containsName(layout.Features, name) && containsName(layout.Items, name) {
			return nil, fmt.Errorf("%s cannot be both a feature and an item; name it once", name)
		}
	}
	if err := s.classifyColumns(stream.Columns, layout); err != nil {
		return nil, err
	} else if s.Items == nil {
		return nil, fmt.Errorf("no column holds ratings that differ between raters; name them with --items, from %s", words.FormatTruncatedList(names, 8))
	}
	s.Warnings = append(slices.DeleteFunc(slices.Clone(table.Warnings), s.isExpectedWarning), s.Warnings...)
	for row := 0; !s.HasRunIDs && row < len(stream.Times); row++ {
		s.PathIDs = append(s.PathIDs, fmt.Sprint(getRow(s.Features, row)))
	}
	return s, nil
}

// IsSameName reports whether two column names differ at most in letter case and separators.
func IsSameName(a, b string) bool {
	return a == b || words.Normalize(a) == words.Normalize(b) && words.Normalize(a) != ""
}

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return IsSameName(n, name) })
}

func formatColumn(c *runlog.Column) []string {
	texts := make([]string, c.Len())
	for row, v := range c.ReadAll() {
		texts[row] = c.Format(v)
	}
	return texts
}

func (s *Survey) classifyColumns(columns []*runlog.Column, layout Layout) error {
	likert := inferLikertScale(columns)
	for _, c := range columns {
		isFeature, isItem := containsName(layout.Features, c.Field), containsName(layout.Items, c.Field)
		isExplicit := isFeature || isItem
		values := likert.parseColumn(c, isExplicit)
		if isExplicit && values == nil {
			return fmt.Errorf("the column %s holds no numbers or ratings; leave it out", c.Field)
		} else if !isExplicit && (values == nil || c.Role != runlog.SignalRole || containsName(raterNames, c.Field) || containsName(ignoredNames, c.Field)) {
			continue
		} else if !isExplicit {
			isPerPath := containsName(FeatureNames, c.Field) || isConstantPerID(s.PathIDs, values)
			if !isPerPath && isConstantPerID(s.RaterIDs, values) {
				continue // it describes the rater
			}
			// If no run repeats, the columns that layout does not list as items are features.
			isFeature = layout.Features == nil && (isPerPath || layout.Items != nil && !hasDuplicates(s.PathIDs))
			isItem = layout.Items == nil && !isPerPath
		}
		if isFeature {
			s.Features = append(s.Features, Column{c.Field, values})
		} else if isItem {
			s.addItem(Column{c.Field, values}, layout.MissingCodes)
		}
	}
	return nil
}

func hasDuplicates(ids []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(ids)))) < len(ids)
}

// isConstantPerID reports whether rows with the same ID have the same value, and at least minPaths rows repeat an ID.
func isConstantPerID(ids []string, values []float64) bool {
	firstValues, repeatCount := map[string]float64{}, 0
	for row, id := range ids {
		if v, seen := firstValues[id]; math.IsNaN(values[row]) || id == "" {
			continue
		} else if !seen {
			firstValues[id] = values[row]
		} else if v != values[row] {
			return false
		} else {
			repeatCount++
		}
	}
	return repeatCount >= minPaths
}

func (s *Survey) addItem(item Column, missingCodes []float64) {
	for row, v := range item.Values {
		if slices.Contains(missingCodes, v) {
			item.Values[row] = math.NaN()
		}
	}
	if code, found := findOutlierCode(item.Values); found {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s is far from the other answers, and was taken as a rating; if it means \"don't know\", add --dont-know=%[1]s", runlog.FormatNumber(code)))
	}
	s.Items = append(s.Items, item)
}

func (s *Survey) ReduceToFactors(f *Factors) *Survey {
	reduced := *s
	reduced.Items, reduced.Factors = f.ComputeScores(s.Items), f
	return &reduced
}

// SetFeatures gives each row the features of its run. It removes the rows of runs that have none, and returns those runs.
func (s *Survey) SetFeatures(getFeatures func(run string) []float64) (missingRuns []string) {
	s.Features = make([]Column, len(FeatureNames))
	cache, rowCount := map[string][]float64{}, 0
	for row, run := range s.PathIDs {
		values, seen := cache[run]
		if !seen {
			values = getFeatures(run)
			if values == nil {
				missingRuns = append(missingRuns, run)
			}
			cache[run] = values
		}
		if values == nil {
			continue
		}
		for i, name := range FeatureNames {
			s.Features[i] = Column{name, append(s.Features[i].Values, values[i])}
		}
		for _, item := range s.Items {
			item.Values[rowCount] = item.Values[row]
		}
		s.PathIDs[rowCount] = run
		if s.RaterIDs != nil {
			s.RaterIDs[rowCount] = s.RaterIDs[row]
		}
		rowCount++
	}
	s.PathIDs, s.RaterIDs = s.PathIDs[:rowCount], s.RaterIDs[:min(rowCount, len(s.RaterIDs))]
	for i := range s.Items {
		s.Items[i].Values = s.Items[i].Values[:rowCount]
	}
	return missingRuns
}

var agreementLevels = map[string]int{
	"stronglydisagree": -3, "disagreestrongly": -3, "disagree": -2, "somewhatdisagree": -1, "slightlydisagree": -1,
	"neutral": 0, "neither": 0, "neitheragreenordisagree": 0, "neitherdisagreenoragree": 0,
	"somewhatagree": 1, "slightlyagree": 1, "agree": 2, "stronglyagree": 3, "agreestrongly": 3,
}

// A likertScale holds the sorted absolute agreement levels that a table uses, which distinguish 5-point from 7-point scales.
type likertScale []int

func inferLikertScale(columns []*runlog.Column) likertScale {
	scale := likertScale{0}
	for _, c := range columns {
		for _, label := range c.Labels {
			level := agreementLevels[words.Normalize(label)]
			scale = append(scale, max(level, -level))
		}
	}
	slices.Sort(scale)
	return slices.Compact(scale)
}

// numberPrefixPattern matches "4" and "4 - agree", but not "4b".
var numberPrefixPattern = regexp.MustCompile(`^-?\d+([.,]\d+)?\b`)

// parseRating converts a text answer to a rating that starts at 1, or to NaN ("don't know") if it is not recognized.
func (scale likertScale) parseRating(label string) float64 {
	if level, ok := agreementLevels[words.Normalize(label)]; ok {
		return float64(len(scale)) + math.Copysign(float64(slices.Index(scale, max(level, -level))), float64(level))
	} else if n, err := strconv.ParseFloat(strings.Replace(numberPrefixPattern.FindString(label), ",", ".", 1), 64); err == nil {
		return n
	}
	return math.NaN()
}

// parseColumn returns the values of c, or nil if it has none. Unless isExplicit, at least a third of its nonempty cells must parse.
func (scale likertScale) parseColumn(c *runlog.Column, isExplicit bool) []float64 {
	if c.Kind == runlog.Date {
		return nil
	}
	values, ratings := slices.Clone(c.ReadAll()), make([]float64, len(c.Labels))
	for i, label := range c.Labels {
		ratings[i] = scale.parseRating(label)
	}
	nonEmptyCount, parsedCount := 0, 0
	for row, v := range values {
		if math.IsNaN(v) {
			continue
		}
		nonEmptyCount++
		if c.Kind.HasLabels() {
			values[row] = ratings[int(v)]
		}
		if math.Abs(values[row]) <= maxMagnitude/10 {
			parsedCount++
		} else {
			values[row] = math.NaN()
		}
	}
	if parsedCount == 0 || !isExplicit && 3*parsedCount < nonEmptyCount {
		return nil
	}
	return values
}

var nonNumericWarningPattern = regexp.MustCompile(`: "\D*" in column (".*") is not a number`)

// isExpectedWarning reports whether a reader's warning is about text in an item's numeric column, where it is a valid answer.
func (s *Survey) isExpectedWarning(warning string) bool {
	match := nonNumericWarningPattern.FindStringSubmatch(warning)
	return match != nil && slices.ContainsFunc(s.Items, func(item Column) bool { return strconv.Quote(item.Name) == match[1] })
}

// findOutlierCode finds a likely missing-value code, such as 99 or -1 among answers from 1 to 5.
func findOutlierCode(values []float64) (code float64, found bool) {
	const minLevels, maxLevels = 4, 12
	levels := slices.Compact(numeric.SortFinite(values))
	n := len(levels)
	if n < minLevels || n > maxLevels {
		return 0, false
	}
	switch step := findSpacing(levels); {
	case levels[n-1]-levels[n-2] > 2*step && levels[n-2]-levels[0] < float64(n)*step:
		return levels[n-1], true
	case levels[0] < 0 && levels[1]-levels[0] > step && levels[n-1]-levels[1] < float64(n)*step:
		return levels[0], true
	}
	return 0, false
}
