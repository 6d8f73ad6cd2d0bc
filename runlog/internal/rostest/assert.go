package rostest

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/debrief-workbench/debrief/runlog"
)

// Load collects r at depth Values and checks the result's invariants.
func (r Recording) Load(t testing.TB) *runlog.Recording {
	t.Helper()
	loaded, err := r.Collect(runlog.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	CheckInvariants(t, loaded)
	return loaded
}

// CheckInvariants checks the properties of a recording that callers of a reader rely on.
func CheckInvariants(t testing.TB, r *runlog.Recording) {
	t.Helper()
	for _, s := range r.Streams {
		seen := map[string]bool{}
		for _, c := range s.Columns {
			if seen[c.Field] || c.Extent == nil && len(c.Storage) != len(s.Times) {
				t.Fatalf("%s %s is a duplicate column, or has %d values for %d rows", s.Name, c.Field, len(c.Storage), len(s.Times))
			}
			seen[c.Field] = true
			if c.Kind.HasLabels() && slices.ContainsFunc(c.Storage, func(v float64) bool { return v < 0 || v >= float64(len(c.Labels)) }) {
				t.Fatalf("%s %s has a value with no label", s.Name, c.Field)
			}
		}
	}
	for _, w := range r.Warnings {
		if !strings.HasPrefix(w, "test.bag") || !strings.Contains(w, "; ") {
			t.Fatalf("a warning lacks its file or its next step: %s", w)
		}
	}
}

// formatField returns a field's values separated by spaces, with "-" for a missing value, or "absent" if s has no such field.
func formatField(s *runlog.Stream, field string) string {
	c := s.FindColumn(field)
	if c == nil {
		return "absent"
	}
	texts := make([]string, len(c.Storage))
	for i, v := range c.Storage {
		texts[i] = c.Format(v)
		if runlog.IsMissing(v) {
			texts[i] = "-"
		}
	}
	return strings.Join(texts, " ")
}

// AssertFields checks lines of the form "field: values", with the values as formatField returns them.
func AssertFields(t testing.TB, s *runlog.Stream, lines ...string) {
	t.Helper()
	for _, line := range lines {
		field, expected, _ := strings.Cut(line, ": ")
		if actual := formatField(s, field); actual != expected {
			t.Errorf("%s %s: actual %q, expected %q", s.Name, field, actual, expected)
		}
	}
}

// AssertWarnings checks that r has one warning per substring, and that each contains its substring.
func AssertWarnings(t testing.TB, r *runlog.Recording, substrings ...string) {
	t.Helper()
	if !slices.EqualFunc(r.Warnings, substrings, strings.Contains) {
		t.Errorf("warnings: actual %q, expected substrings %q", r.Warnings, substrings)
	}
}

func AssertEqual(t testing.TB, actual, expected *runlog.Recording) {
	t.Helper()
	valueComparer := cmp.Comparer(func(a, b []float64) bool {
		return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || runlog.IsMissing(x) && runlog.IsMissing(y) })
	})
	if diff := cmp.Diff(expected, actual, valueComparer, cmp.Comparer(slices.Equal[[]int64]), cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("recordings differ (-expected +actual):\n%.2000s", diff)
	}
}
