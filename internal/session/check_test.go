package session

import "testing"

func openSession(t *testing.T, options Options) *Session {
	t.Helper()
	t.Chdir(t.TempDir())
	s, err := Open(options, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOpenDefaultSeed(t *testing.T) {
	for expected, seed := range map[uint64]*uint64{1: nil, 0: new(uint64(0)), 5: new(uint64(5))} {
		if actual := openSession(t, Options{Logs: []string{"runs"}, Seed: seed}).Seed; actual != expected {
			t.Errorf("expected seed %d, actual %d", expected, actual)
		}
	}
}

func TestBuildCheckIncludesRelevantFlags(t *testing.T) {
	s := openSession(t, Options{Logs: []string{"-runs"}, RunColumn: "trial id", Failed: []string{"3", "4"}, Baseline: []string{"good"}, Seed: new(uint64(5))})
	for command, expectedFlags := range map[string]string{
		"diagnose":      " --seed 5 --failed 3,4 --baseline good",
		"aat eval":      " --seed 5 --failed 3,4",
		"activity eval": " --seed 5",
		"steps":         "",
		"info":          "",
	} {
		expected := "debrief " + command + " ./-runs --run-column 'trial id'" + expectedFlags
		if actual := s.BuildCheck(command, "").Text; actual != expected {
			t.Errorf("expected %s, actual %s", expected, actual)
		}
	}
}

func TestBuildCheckStdinPlaceholder(t *testing.T) {
	block := openSession(t, Options{Logs: []string{"-"}}).BuildCheck("steps", "x > 1", "--count")
	if expected := "debrief steps LOG... --where 'x > 1' --count"; block.Text != expected || block.Expr.String() != "x > 1" {
		t.Errorf("expected %s, actual %s with condition %v", expected, block.Text, block.Expr)
	}
}
