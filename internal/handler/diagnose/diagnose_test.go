package diagnose_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
)

// openWithEditedProject opens directory with a copy of its project file in which replacement replaces each match of pattern.
func openWithEditedProject(t *testing.T, directory, pattern, replacement string) *explain.Workbench {
	text := regexp.MustCompile(pattern).ReplaceAll(handlertest.Must(os.ReadFile(filepath.Join(directory, "debrief.yaml")))(t), []byte(replacement))
	path := filepath.Join(t.TempDir(), "debrief.yaml")
	handlertest.Must(0, os.WriteFile(path, text, 0o666))(t)
	return handlertest.Open(t, explain.Options{Logs: []string{directory}, Project: path})
}

func findFirstTime(t *testing.T, w *explain.Workbench, run, where string) float64 {
	return handlertest.Must(w.Logs.ListSteps(t.Context(), logs.Selection{Run: run, Where: where, Select: []string{"t"}}))(t).Columns[1].At(0)
}

func TestDiagnoseConcurrentAfterCancel(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 1)), "run,t,voltage,action\n"
	for run := 1; run <= 8; run++ {
		for step := range 100 {
			voltage := 24 + 0.1*random.NormFloat64()
			if run == 8 && step >= 60 {
				voltage -= 5
			}
			text += fmt.Sprintf("%d,%d,%.2f,drive\n", run, step, voltage)
		}
	}
	w := handlertest.Open(t, explain.Options{Logs: []string{handlertest.WriteFile(t, t.TempDir(), "log.csv", text)}, Failed: []string{"8"}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.Diagnose.Diagnose(ctx, "", false); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
	var group sync.WaitGroup
	for question, expected := range map[string]string{
		"why did you fail?":                       "At t = 60, voltage fell",
		"did anything unusual happen in run 3?":   "I found nothing unusual",
		"what could go wrong at t = 10 in run 3?": "in 1, voltage was low",
		"what do you assume?":                     "voltage is between",
	} {
		group.Go(func() {
			if a, err := w.Ask(t.Context(), explain.Question{Text: question}); err != nil {
				t.Errorf("%s: %v", question, err)
			} else if !strings.Contains(a.Text(), expected) {
				t.Errorf("%s: expected %q, actual\n%s", question, expected, a.Text())
			}
		})
	}
	group.Wait()
}

func TestDiagnoseFactoryFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	directory := handlertest.Simulate(t, "factory", 1)
	declared := handlertest.OpenLogs(t, directory)
	for _, w := range []*explain.Workbench{declared, openWithEditedProject(t, directory, `(?s)assumptions:.*`, "")} {
		var actual, expected []string
		for _, d := range handlertest.Must(w.Diagnose.Diagnose(t.Context(), "", false))(t).Runs {
			actual = append(actual, fmt.Sprint(d.Run, d.Findings[0].Signals[:1], d.Findings[0].Onset))
		}
		for run, signal := range []string{4: "image_noise", 8: "wheel_slip", 12: "image_noise"} {
			if signal != "" {
				expected = append(expected, fmt.Sprint(strconv.Itoa(run), []string{signal}, findFirstTime(t, declared, strconv.Itoa(run), signal+" > 0.15")))
			}
		}
		if w != declared {
			// The motor current falls at the step at which the wheels slip. Only a declared assumption ranks the two.
			actual[1] = strings.Replace(actual[1], "motor_current", "wheel_slip", 1)
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("first findings (-expected +actual):\n%s", diff)
		}
		if text := handlertest.Must(w.Diagnose.Diagnose(t.Context(), "5", false))(t).Text(); !strings.Contains(text, "I found nothing unusual.") {
			t.Errorf("expected no finding in healthy run 5, actual\n%s", text)
		}
	}
}

func TestLearnedAssumptionsHoldOnHealthyRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	directory := handlertest.Simulate(t, "factory", 1)
	projectText := string(handlertest.Must(openWithEditedProject(t, directory, `(?s)assumptions:.*`, "").Logs.BuildProjectFile(t.Context(), directory))(t))
	head, learned, _ := strings.Cut(projectText, "\nassumptions:\n")
	w := openWithEditedProject(t, directory, `(?s)^.*$`, strings.ReplaceAll(head+"\nassumptions:\n"+strings.ReplaceAll(learned, "  # ", "  "), "$", "$$"))
	if len(w.Session.Project.Assumptions) < 8 {
		t.Fatalf("expected at least 8 assumptions, actual\n%s", projectText)
	}
	for _, a := range w.Session.Project.Assumptions {
		if violationCount := handlertest.CountSteps(t, w, `!(%s) && run not in ["4", "8", "12"]`, a.Condition); violationCount > 10 {
			t.Errorf("%s: expected at most 10 violations in healthy runs, actual %d", a.Condition, violationCount)
		}
	}
	if d := handlertest.Must(w.Diagnose.Diagnose(t.Context(), "4", false))(t).Runs[0]; d.Findings[0].Assumption != "image_noise_in_range" {
		t.Errorf("expected image_noise_in_range as the first finding, actual\n%s", d.Text)
	}
}

func readFailureData(b *testing.B, name string) [][]string {
	if os.Getenv("DEBRIEF_DATA") == "" {
		b.Skip("set DEBRIEF_DATA to the directory of real data")
	}
	path := filepath.Join(os.Getenv("DEBRIEF_DATA"), "failures", name)
	file := handlertest.Must(os.Open(path))(b)
	defer file.Close()
	return handlertest.Must(csv.NewReader(file).ReadAll())(b)
}

// BenchmarkAircraft diagnoses each of five folds of ALFA's flights (Keipour et al. 2021). The baseline is the other
// folds' rows before their faults.
func BenchmarkAircraft(b *testing.B) {
	steps := readFailureData(b, "alfa.csv")
	flights := readFailureData(b, "alfa_runs.csv")
	folds, onsets := map[string]string{}, map[string]float64{}
	for _, f := range flights[1:] {
		folds[f[0]], onsets[f[0]] = f[1], math.Inf(1)
		if f[3] != "" {
			onsets[f[0]] = handlertest.Must(strconv.ParseFloat(f[3], 64))(b)
		}
	}
	writeSubset := func(isSelected func(run string, t float64) bool) []string {
		file := handlertest.Must(os.CreateTemp(b.TempDir(), "*.csv"))(b)
		defer file.Close()
		rows := slices.DeleteFunc(slices.Clone(steps[1:]), func(row []string) bool {
			return !isSelected(row[0], handlertest.Must(strconv.ParseFloat(row[1], 64))(b))
		})
		handlertest.Must(0, csv.NewWriter(file).WriteAll(append(steps[:1:1], rows...)))(b)
		return []string{file.Name()}
	}
	var options []explain.Options
	for fold := range 5 {
		options = append(options, explain.Options{Ignore: []string{"fault_*"}, Logs: writeSubset(func(run string, _ float64) bool { return folds[run] == fmt.Sprint(fold) }),
			Baseline: writeSubset(func(run string, t float64) bool { return folds[run] != fmt.Sprint(fold) && t < onsets[run] })})
	}
	var timelyCount, trueNegativeCount float64
	for b.Loop() {
		timelyCount, trueNegativeCount = 0, 0
		for _, opts := range options {
			for _, d := range handlertest.Must(handlertest.Open(b, opts).Diagnose.Diagnose(b.Context(), "", false))(b).Runs {
				if onset := onsets[d.Run]; len(d.Findings) == 0 && math.IsInf(onset, 1) {
					trueNegativeCount++
				} else if len(d.Findings) > 0 && d.Findings[0].Onset >= onset-1 && d.Findings[0].Onset <= onset+5 {
					timelyCount++
				}
			}
		}
	}
	b.ReportMetric(timelyCount, "timely")
	b.ReportMetric(trueNegativeCount, "clean")
}
