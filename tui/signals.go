package tui

import (
	"slices"

	"github.com/debrief-workbench/debrief/internal/words"
)

// A signalsScreen lists the signals that match the prompt's text. Text that matches none is plotted as an expression.
type signalsScreen struct {
	*ui
	table  list
	filter string
}

func (u *ui) bindSignalPicker(hint string) binding {
	return binding{keys: "s", hint: hint, help: "plot a signal or an expression, or take one away", handle: func(int) {
		s := &signalsScreen{ui: u}
		u.modal = s
		u.prompt.open(promptRequest{label: "Plot:", placeholder: "part of a signal's name, or an expression", bindings: s.listBindings(), onSubmit: s.togglePlot,
			onChange: func(text string) { s.filter, s.table.selected = text, 0 }, onCancel: func() { u.modal = nil },
			hints: []binding{{keys: "↑ ↓", hint: "choose"}, {keys: "Enter", hint: "plot"}}})
	}}
}

// listBindings omits Home and End, which move the prompt's caret.
func (s *signalsScreen) listBindings() []binding { return s.table.listBindings()[:2] }

func (s *signalsScreen) listMatches() []string {
	names := slices.Clone(s.view.plots.pinned)
	for _, signal := range s.models.loadSignals() {
		if !slices.Contains(s.view.plots.pinned, signal.Name) {
			names = append(names, signal.Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !matchFilter(s.filter, name) })
}

func (s *signalsScreen) togglePlot(text string) {
	s.modal = nil
	if names := s.listMatches(); len(names) > 0 {
		text = names[min(s.table.selected, len(names)-1)]
	}
	p := &s.view.plots
	if i := slices.Index(p.pinned, text); i >= 0 {
		p.pinned = slices.Delete(p.pinned, i, i+1)
	} else if text != "" {
		p.pinned, p.offset = slices.Insert(p.pinned, 0, text), 0
	}
}

func (s *signalsScreen) draw(a area) {
	names := s.listMatches()
	a.cutTop(1).drawDivider("Signals: " + words.FormatInt(len(names)))
	if len(names) == 0 {
		a.drawText(leftMargin, 0, "No signal matches. Enter plots it as an expression.", dimStyle)
	}
	s.table.onOpen = func() { s.prompt.accept(s.filter) }
	s.table.draw(a, len(names), func(row area, i int) {
		if x := row.drawText(0, 0, names[i], s.table.getRowStyle(i)); slices.Contains(s.view.plots.pinned, names[i]) {
			row.drawText(x+2, 0, "✓ plotted; Enter takes it away", a.theme.success)
		}
	})
}
