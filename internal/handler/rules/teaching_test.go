package rules_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

func TestTeachConceptConvergesDuringConcurrentReads(t *testing.T) {
	text := "t,level,action\n"
	for step := range 40 {
		text += fmt.Sprintf("%d,%d,wait\n", step, step*7%10)
	}
	w := handlertest.OpenLogs(t, handlertest.WriteFile(t, t.TempDir(), "log.csv", text))
	teaching := handlertest.Must(w.Rules.TeachConcept(t.Context(), "low"))(t)
	var readers sync.WaitGroup
	for step, ok := 0, true; ok; step, ok = teaching.SelectNextStep() {
		readers.Go(func() { teaching.DescribeState() })
		handlertest.Must(0, teaching.Mark(step, step*7%10 < 3))(t)
	}
	readers.Wait()
	state := teaching.DescribeState()
	if !state.IsConverged || handlertest.CountSteps(t, w, "(%s) != (level < 3)", state.When) > 0 {
		t.Fatalf("expected level < 3, actual\n%s", state.Text())
	}
	if !teaching.Undo() || teaching.DescribeState().IsConverged {
		t.Errorf("expected an undetermined step after Undo, actual\n%s", teaching.DescribeState().Text())
	}
	if expected := "debrief concepts teach low "; !strings.HasPrefix(teaching.FormatResumeCommand(), expected) || !strings.Contains(teaching.FormatResumeCommand(), "--yes log@0") {
		t.Errorf("expected %q with --yes log@0, actual %q", expected, teaching.FormatResumeCommand())
	}
	if err := teaching.Mark(40, true); err == nil || !strings.Contains(err.Error(), "expected 0 to 39") {
		t.Errorf("expected a range error, actual %v", err)
	}
}
