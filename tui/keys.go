package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain"
)

// A binding maps keys to a handler. The hint row and the help screen are generated from the bindings.
type binding struct {
	keys       string // space-separated key names; handle receives the index of the pressed one
	hint       string // for the hint row; optional
	help       string
	handle     func(keyIndex int)
	isDisabled bool // listed in the help, but inactive
}

// formatKeys returns the last key if it is a letter or a word, and otherwise all keys, as in "←→".
func (b binding) formatKeys() string {
	keys := strings.Fields(b.keys)
	if last := keys[len(keys)-1]; strings.ToUpper(last) != strings.ToLower(last) {
		return last
	}
	return strings.Join(keys, "")
}

// getKeySign returns -1 for the first key of a pair and 1 for the second.
func getKeySign(keyIndex int) int { return keyIndex%2*2 - 1 }

var keyNames = map[tcell.Key]string{tcell.KeyLeft: "←", tcell.KeyRight: "→", tcell.KeyUp: "↑", tcell.KeyDown: "↓", tcell.KeyBacktab: "Shift-Tab"}

var keyAliases = map[rune]string{'h': "←", 'l': "→", 'k': "↑", 'j': "↓", 'H': "Shift-←", 'L': "Shift-→", '=': "+", ' ': "Space"}

func getKeyName(key *tcell.EventKey) string {
	if key.Key() == tcell.KeyRune {
		return cmp.Or(keyAliases[key.Rune()], string(key.Rune()))
	}
	name := cmp.Or(keyNames[key.Key()], tcell.KeyNames[key.Key()])
	if key.Modifiers() != tcell.ModNone && (key.Key() == tcell.KeyLeft || key.Key() == tcell.KeyRight) {
		return "Shift-" + name
	}
	return name
}

func (u *ui) handleKey(key *tcell.EventKey) {
	u.prompt.notice = ""
	name := getKeyName(key)
	switch {
	case key.Key() == tcell.KeyCtrlC, u.models.source == nil && (name == "q" || name == "Esc"):
		u.app.Stop()
	case u.prompt.promptRequest != nil:
		u.prompt.handleKey(key)
	case u.models.source != nil:
		dispatchKey(u.listEnabledBindings(), name)
	}
}

// dispatchKey runs the first of bindings that has the key name, and reports whether there was one.
func dispatchKey(bindings []binding, name string) bool {
	for _, b := range bindings {
		if keyIndex := slices.Index(strings.Fields(b.keys), name); keyIndex >= 0 {
			b.handle(keyIndex)
			return true
		}
	}
	return false
}

func (u *ui) listEnabledBindings() []binding {
	return slices.DeleteFunc(slices.Concat(cmp.Or(u.modal, u.screen).listBindings(), u.listGlobalBindings()), func(b binding) bool { return b.isDisabled })
}

func (u *ui) listGlobalBindings() []binding {
	return []binding{
		{keys: "a", hint: "ask", help: "ask a question; Tab completes it, ↑ and ↓ bring back earlier ones", handle: func(int) { u.promptForQuestion() }},
		{keys: "1 2 3 4 5 6 7 8 9"[:2*len(u.tabs)-1], help: "go to a screen", handle: u.showTab},
		{keys: "Shift-Tab Tab", help: "the screen before, or after", handle: func(keyIndex int) {
			u.showTab((u.findActiveTab() + getKeySign(keyIndex) + len(u.tabs)) % len(u.tabs))
		}},
		{keys: "[ ]", help: "the run before, or after, at the same time", handle: func(keyIndex int) {
			u.view.cursor.Run = max(0, min(len(u.models.Runs)-1, u.view.cursor.Run+getKeySign(keyIndex)))
		}},
		{keys: "t", help: "teach a concept by example", handle: func(int) { u.startTeaching() }},
		{keys: "S", help: "save the conversation as a report", handle: func(int) { u.promptToSave() }},
		{keys: "F", help: "pause, or go on, following logs that grow", handle: func(int) { u.isFollowPaused.Store(!u.isFollowPaused.Load()) }},
		{keys: "Esc", help: "stop what is being worked on; else go back", handle: func(int) { u.navigateBack() }},
		{keys: "r", help: "take up again what was stopped", handle: func(int) { u.jobs.retryCount++ }},
		{keys: "Ctrl-L", help: "draw the screen afresh", handle: func(int) { u.surface.terminal.Sync() }},
		{keys: "?", help: "this help", handle: func(int) { u.modal = &helpScreen{ui: u} }},
		{keys: "q", help: "quit, as does Ctrl-C", handle: func(int) { u.app.Stop() }},
	}
}

func (u *ui) bindWhy() binding {
	return binding{keys: "w", hint: "why", help: "ask why the robot does what it does at the cursor", handle: func(int) {
		u.showTab(timelineTab)
		u.conversation.ask(explain.Question{Text: u.models.SuggestWhyQuestion(u.view.cursor)}, u.view.cursor)
	}}
}

func (u *ui) promptForQuestion() {
	u.showTab(timelineTab)
	u.conversation.promptForQuestion()
}

func (u *ui) navigateBack() {
	switch {
	case u.modal != nil:
		u.modal = nil
	case u.jobs.formatStatus() != "":
		u.jobs.cancelAll()
		u.prompt.notice = "Stopped; r takes it up again."
	case u.findActiveTab() == timelineTab:
		u.showTab(runsTab)
	case u.findActiveTab() != runsTab:
		u.showTab(timelineTab)
	}
}

// drawHints draws as many hints as fit beside the required ones, which show how to get help or leave.
func (u *ui) drawHints(row area) {
	var hints, required []binding
	switch {
	case u.prompt.promptRequest != nil:
		hints, required = u.prompt.hints, []binding{{keys: "Esc", hint: "cancel"}}
	case u.models.source == nil:
		required = []binding{{keys: "q", hint: "quit"}}
	case u.modal != nil:
		hints, required = u.listEnabledBindings(), []binding{{keys: "Esc", hint: "back"}}
	default:
		hints, required = u.listEnabledBindings(), []binding{{keys: "?", hint: "help"}, {keys: "q", hint: "quit"}}
	}
	measure := func(b binding) int { return measureWidth(b.formatKeys()+b.hint) + 3 }
	x, availableWidth := 1, row.width
	for _, b := range required {
		availableWidth -= measure(b)
	}
	seenHints, seenKeys := map[string]bool{"": true}, map[string]bool{}
	var fitting []binding
	for _, b := range hints {
		if !seenHints[b.hint] && !seenKeys[b.formatKeys()] && measure(b) <= availableWidth {
			fitting = append(fitting, b)
			availableWidth -= measure(b)
		}
		seenHints[b.hint], seenKeys[b.formatKeys()] = true, true
	}
	for _, b := range append(fitting, required...) {
		x = row.drawText(row.drawText(x, 0, b.formatKeys(), row.theme.accent.Bold(true))+1, 0, b.hint, dimStyle) + 2
	}
}

type helpScreen struct {
	*ui
	textPane textPane
}

func (s *helpScreen) listBindings() []binding {
	return append(s.textPane.listBindings(true), binding{keys: "? q", handle: func(int) { s.modal = nil }})
}

func (s *helpScreen) draw(a area) {
	const keysWidth = 18
	var lines []textLine
	seenKeys := map[string]bool{}
	addSection := func(title string, bindings []binding) {
		lines = append(lines, textLine{text: title, style: boldStyle})
		for _, b := range bindings {
			if !seenKeys[b.keys] && b.help != "" {
				lines = append(lines, wrapLine(textLine{text: fmt.Sprintf("%-*s %s", keysWidth-1, b.keys, b.help)}, strings.Repeat(" ", keysWidth), a.width)...)
			}
			seenKeys[b.keys] = true
		}
		lines = append(lines, textLine{})
	}
	addSection("On this screen", s.screen.listBindings())
	addSection("Everywhere", s.listGlobalBindings())
	lines = append(lines, wrapLine(textLine{text: "h, j, k and l stand for the arrows. Click or drag to move the cursor, and turn the wheel to zoom or scroll. Hold Shift to select text."}, "", a.width)...)
	a.cutTop(1).drawDivider("Keys")
	s.textPane.draw(a, lines, -1)
}
