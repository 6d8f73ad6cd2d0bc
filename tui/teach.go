package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/teach"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/timeline"
)

// A teachScreen defines a concept from steps that the user marks as positive or negative examples.
type teachScreen struct {
	*ui
	*rules.TeachingSession
	*teachingState
	isAutoSelecting bool // move to the most informative step after each change
	lastJob         *job // each job waits for the previous one, which keeps changes in order

	textPane  textPane
	situation asyncValue[answer.Blocks]
	fractions memo[[][]float64]
}

// A teachingState is an immutable snapshot of the session, for the UI thread.
type teachingState struct {
	summary     *answer.Teaching
	predictions []teach.Prediction
	signals     []answer.PlottedSignal
}

// startTeaching returns to the open teaching screen. If that is already visible or there is none, it starts a new session.
func (u *ui) startTeaching() {
	if u.teachScreen != nil && u.screen != u.teachScreen {
		u.show(u.teachScreen)
		return
	}
	u.prompt.open(promptRequest{label: "Teach a concept named:", placeholder: "as in battery_low", onSubmit: func(name string) {
		src := u.models.source
		u.startCommand("preparing", func(ctx context.Context) (*teachScreen, error) {
			session, err := src.workbench.Rules.TeachConcept(ctx, strings.Join(strings.Fields(name), "_"))
			if err != nil {
				return nil, err
			}
			return &teachScreen{ui: u, TeachingSession: session, teachingState: captureState(session, src)}, nil
		}, func(s *teachScreen) {
			u.teachScreen = s
			u.show(s)
		})
	}})
}

func captureState(session *rules.TeachingSession, src *source) *teachingState {
	summary := session.DescribeState()
	return &teachingState{summary, session.GetClassifications(), src.ListComparedSignals(summary.Expr)}
}

// findCursorStep returns the session's step at the cursor, or -1. The logs may have grown since the session started.
func (s *teachScreen) findCursorStep() int {
	steps := s.Steps()
	if run := steps.Log.FindRunByID(s.view.getRun().Run); run >= 0 && s.view.cursor.At <= steps.Log.Runs[run].ToDisplayTime(steps.Log.Runs[run].End) {
		return steps.FindStepAt(run, steps.Log.Runs[run].FromDisplayTime(s.view.cursor.At))
	}
	return -1
}

func (s *teachScreen) moveToStep(step int) {
	steps := s.Steps()
	run := &steps.Log.Runs[steps.Source.FindRunByRow(step)]
	if runIndex, err := s.models.FindRun(run.ID); err == nil {
		s.view.moveTo(timeline.Cursor{Run: runIndex, At: run.ToDisplayTime(steps.Source.Times[step])})
		s.view.zoomToSteps()
	}
}

// applyChange calls mutate off the UI thread, and then updates the snapshot and the cursor.
func (s *teachScreen) applyChange(mutate func()) {
	var nextStep int
	var hasNextStep bool
	previousJob, src, isAutoSelecting := s.lastJob, s.models.source, s.isAutoSelecting
	s.lastJob = s.startCommand("learning", func(context.Context) (*teachingState, error) {
		previousJob.wait()
		mutate()
		if isAutoSelecting {
			nextStep, hasNextStep = s.SelectNextStep()
		}
		return captureState(s.TeachingSession, src), nil
	}, func(state *teachingState) {
		s.teachingState = state
		if hasNextStep {
			s.moveToStep(nextStep)
		} else if isAutoSelecting && state.summary.Conflict != nil {
			s.moveToStep(state.summary.Conflict[0].Step)
		} else if isAutoSelecting && len(state.summary.LabeledSteps) > 0 {
			s.prompt.notice = "I have nothing more to ask. Enter saves the concept."
		}
	})
}

func (s *teachScreen) listBindings() []binding {
	atStep := func(mutate func(step int)) func(int) {
		return func(int) {
			if step := s.findCursorStep(); step < 0 {
				s.prompt.notice = "There is no step here to mark."
			} else {
				s.applyChange(func() { mutate(step) })
			}
		}
	}
	return slices.Concat([]binding{
		{keys: "y", hint: "example", help: "the step at the cursor is an example", handle: atStep(func(step int) { s.Mark(step, true) })},
		{keys: "n", hint: "not one", help: "it is not one", handle: atStep(func(step int) { s.Mark(step, false) })},
		{keys: "Space", hint: "ask me", help: "let the robot pick the step that would teach it most, or stop that", isDisabled: s.isAutoSelecting, handle: func(int) {
			s.isAutoSelecting = true
			s.applyChange(func() {})
		}},
		{keys: "Space", hint: "stop asking", handle: func(int) { s.isAutoSelecting = false }},
		{keys: "Enter", hint: "save", help: "add the concept to the project file", handle: func(int) { s.save() }},
		{keys: "u", hint: "undo", help: "take back the last answer", handle: func(int) { s.applyChange(func() { s.Undo() }) }},
		{keys: ">", hint: "skip", help: "be asked about another step", isDisabled: !s.isAutoSelecting, handle: atStep(s.Skip)},
		{keys: "d", help: "take back the answer at the cursor", handle: atStep(s.Unmark)},
		s.bindSignalPicker(""),
	}, s.view.listCursorBindings(), s.textPane.listBindings(true))
}

func (s *teachScreen) save() {
	s.prompt.open(promptRequest{label: "Say it as:", placeholder: "words for it, as in: my battery is low; or none", hints: []binding{{keys: "Enter", hint: "save"}},
		onSubmit: func(phrase string) {
			previousJob := s.lastJob
			s.startCommand("saving", func(ctx context.Context) (*answer.Teaching, error) {
				previousJob.wait()
				return s.Save(ctx, phrase)
			}, func(saved *answer.Teaching) {
				s.ui.teachScreen = nil
				s.prompt.notice = saved.Blocks[len(saved.Blocks)-1].Text
				s.showTab(timelineTab)
			})
		}})
}

func (s *teachScreen) draw(a area) {
	var situation answer.Blocks
	if step := s.findCursorStep(); step >= 0 {
		key := cacheKey{s.TeachingSession, s.teachingState, step}
		situation, _ = s.situation.load(s.models, key, "learning", func(context.Context, *source) (answer.Blocks, error) { return s.DescribeStep(step), nil })
	}
	blocks := slices.DeleteFunc(slices.Clone(s.summary.Blocks), func(b answer.Block) bool { return b.Role == answer.RoleCheck })
	if lastIndex := len(situation) - 1; lastIndex > 0 { // the question goes above the signal values, which may overflow the pane
		blocks = slices.Concat(answer.Blocks{{Text: situation[0].Text + " " + situation[lastIndex].Text}}, blocks, situation[1:lastIndex])
	}
	text := chartWithText{title: "Teaching " + s.summary.Name, textPane: &s.textPane, blocks: blocks, markedBlock: min(0, len(situation)-1), drawExtraLanes: s.drawLanes}
	if a.height >= minHeightForPlots {
		text.signals = s.view.rankSignals(slices.Concat(s.signals, s.view.plots.listSelectedSignals())...)
	}
	s.view.drawChartWithText(a, text)
}

func (s *teachScreen) drawLanes(c chart, a area) {
	fractions := s.fractions.get(cacheKey{s.teachingState, c.runTimeline, c.timeAxis}, func() [][]float64 {
		times, first, end := c.runTimeline.Times, 0, 0
		if run := s.Steps().Log.FindRunByID(c.runTimeline.Run); run >= 0 {
			first, end = s.Steps().Source.GetRowRange(run)
		}
		return c.computeCoverage(int(teach.Negative)+1, min(len(times), end-first), func(i int) (answer.TimeRange, int) {
			return answer.TimeRange{From: times[i], To: times[min(i+1, len(times)-1)]}, int(s.predictions[first+i])
		})
	})
	row := a.cutTop(1)
	c.drawFractions(row, "examples", fractions[teach.Positive], a.theme.success, '─')
	for _, m := range s.summary.LabeledSteps {
		if m.Run == c.runTimeline.Run && m.IsPositive {
			c.cropBody(row).setCell(c.findColumn(m.At), 0, 'y', selectedStyle)
		} else if m.Run == c.runTimeline.Run {
			c.cropBody(row).setCell(c.findColumn(m.At), 0, 'n', selectedStyle)
		}
	}
	c.drawFractions(a.cutTop(1), "in doubt", fractions[teach.Undecided], a.theme.warning, '─')
}
