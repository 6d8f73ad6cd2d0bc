package tui

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A promptRequest asks for a line of text. Only label and onSubmit are required.
type promptRequest struct {
	label, placeholder, text string
	heading                  string                      // drawn above the choices
	complete                 func(typed string) []string // returns the choices that Tab cycles through
	bindings                 []binding                   // for keys other than characters
	hints                    []binding
	onChange, onSubmit       func(text string)
	onCancel                 func()
}

// A prompt is the input line. While no request is open, it shows the notice or the job status.
type prompt struct {
	*promptRequest
	field        *tview.InputField
	typed        string // preserved while field holds a choice
	choiceNumber int    // 1-based; 0 while field holds typed
	notice       string // cleared by the next key
}

const maxVisibleChoices = 6

func (p *prompt) open(r promptRequest) {
	p.cancel()
	p.promptRequest, p.typed, p.choiceNumber = &r, "", 0
	p.field = tview.NewInputField().SetFieldStyle(plainStyle).SetAcceptanceFunc(tview.InputFieldMaxLength(question.MaxLength))
	p.field.SetPlaceholder(r.placeholder).SetPlaceholderStyle(dimStyle).SetBackgroundColor(tcell.ColorDefault).Focus(nil)
	p.field.SetChangedFunc(func(text string) {
		if r.onChange != nil && text != p.typed {
			r.onChange(text)
		}
		p.typed, p.choiceNumber = text, 0
	})
	p.setText(r.text)
}

// setText escapes control characters, which the field would send to the terminal.
func (p *prompt) setText(text string) { p.field.SetText(words.EscapeControlChars(text)) }

func (p *prompt) listChoices() []string {
	if p.complete == nil {
		return nil
	}
	return p.complete(p.typed)
}

func (p *prompt) showError(err error) { p.notice = formatError(err)[0].Text }

func (p *prompt) cancel() {
	if p.promptRequest != nil && p.onCancel != nil {
		p.onCancel()
	}
	p.promptRequest = nil
}

func (p *prompt) accept(text string) {
	if r := p.promptRequest; r != nil {
		p.promptRequest = nil
		r.onSubmit(strings.TrimSpace(text))
	}
}

func (p *prompt) handleKey(key *tcell.EventKey) {
	bindings := append([]binding{
		{keys: "Esc", handle: func(int) { p.cancel() }},
		{keys: "Enter", handle: func(int) { p.accept(p.field.GetText()) }},
		{keys: "Shift-Tab Tab", handle: p.cycleChoices},
	}, p.bindings...)
	if key.Key() == tcell.KeyRune || !dispatchKey(bindings, getKeyName(key)) {
		p.field.InputHandler()(key, func(tview.Primitive) {})
	}
}

// paste discards text if no request is open, so that it is not interpreted as keys.
func (p *prompt) paste(text string, setFocus func(tview.Primitive)) {
	if p.promptRequest != nil {
		p.field.PasteHandler()(words.EscapeControlChars(words.StripControlChars(text)), setFocus)
	}
}

func (p *prompt) cycleChoices(keyIndex int) {
	choices := append([]string{p.typed}, p.listChoices()...)
	number := (p.choiceNumber + getKeySign(keyIndex) + len(choices)) % len(choices)
	p.setText(choices[number])
	p.typed, p.choiceNumber = choices[0], number
}

// draw draws the input line in row, and the choices over the bottom of body.
func (p *prompt) draw(row, body area, status string) {
	if p.promptRequest == nil {
		row.drawTextRight(0, status, dimStyle)
		if p.notice != "" {
			lines := splitText(fitText(p.notice, 3*row.width), "", row.width-2)
			box := area{row.surface, row.x, row.y + 1 - len(lines), row.width, len(lines)}
			box.fill(' ', plainStyle)
			for y, text := range lines {
				box.drawText(1, y, text, row.theme.warning.Bold(true))
			}
		}
		return
	}
	row.cutLeft(row.drawText(1, 0, p.label, row.theme.accent.Bold(true)) + 1)
	p.field.SetRect(row.x, row.y, row.width, 1)
	p.field.Draw(row.terminal)
	choices := p.listChoices()
	first := max(0, min(p.choiceNumber, len(choices))-maxVisibleChoices)
	choices = choices[first:min(len(choices), first+maxVisibleChoices)]
	var headingLines []string
	if p.heading != "" {
		headingLines = splitText(words.EscapeControlChars(p.heading), "", body.width-2)
	} else if choices == nil {
		return
	}
	box := body.cutBottom(1 + len(headingLines) + len(choices))
	box.fill(' ', plainStyle)
	box.cutTop(1).drawDivider("")
	for _, text := range headingLines {
		box.cutTop(1).drawText(1, 0, text, boldStyle)
	}
	for y, choice := range choices {
		box.drawText(row.x, y, choice, plainStyle.Reverse(first+y+1 == p.choiceNumber))
	}
	box.crop(0, 0, box.width, len(choices)).addClickHandler(func(_, y int) { p.accept(choices[y]) })
}

func (p *prompt) bindFilter(filter *string, placeholder string) binding {
	setFilter := func(text string) { *filter = text }
	return binding{keys: "/", hint: "filter", help: "show only the rows that have some words", handle: func(int) {
		p.open(promptRequest{label: "Filter:", placeholder: placeholder, text: *filter, onChange: setFilter, onSubmit: setFilter, onCancel: func() { setFilter("") },
			hints: []binding{{keys: "Enter", hint: "keep"}}})
	}}
}

// completeText returns the questions that start with typed, then typed with its last words completed to each matching phrase.
func completeText(typed string, questions, phrases []string) (matches []string) {
	const maxCount, maxPhraseWords = 50, 4
	add := func(prefix, suffix string, candidates []string) {
		for _, c := range candidates {
			if len(matches) < maxCount && len(c) > len(suffix) && strings.EqualFold(c[:len(suffix)], suffix) && !slices.Contains(matches, prefix+c) {
				matches = append(matches, prefix+c)
			}
		}
	}
	add("", typed, questions)
	var starts []int
	for i := 1; i < len(typed); i++ {
		if strings.ContainsRune(" (!", rune(typed[i-1])) && typed[i] != ' ' {
			starts = append(starts, i)
		}
	}
	for _, start := range starts[max(0, len(starts)-maxPhraseWords):] {
		add(typed[:start], typed[start:], phrases)
	}
	return matches
}
