package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/report"
	"github.com/debrief-workbench/debrief/internal/timeline"
	"github.com/debrief-workbench/debrief/internal/words"
)

type conversation struct {
	models   *models
	prompt   *prompt
	view     *viewport
	greeting string

	turns        []*turn
	lastReply    *timeline.AnswerEvidence
	textPane     textPane
	savedPath    string
	isFullScreen bool
	needsScroll  bool // to the start of the last turn
}

type turn struct {
	question explain.Question
	cursor   timeline.Cursor
	answer   *answer.Answer
	err      error // set if answer is nil
	lines    memo[[]textLine]
}

func (c *conversation) promptForQuestion() {
	historyIndex, draft := len(c.turns), ""
	browseHistory := func(keyIndex int) {
		if c.prompt.choiceNumber > 0 || keyIndex == 1 && historyIndex == len(c.turns) {
			c.prompt.cycleChoices(keyIndex)
			return
		} else if historyIndex == len(c.turns) {
			draft = c.prompt.typed
		}
		historyIndex = max(0, min(len(c.turns), historyIndex+getKeySign(keyIndex)))
		if historyIndex < len(c.turns) {
			c.prompt.setText(c.turns[historyIndex].question.Text)
			return
		}
		c.prompt.setText(draft)
		if keyIndex == 1 {
			c.prompt.cycleChoices(keyIndex)
		}
	}
	c.prompt.open(promptRequest{label: "Ask:", placeholder: "in your own words; a \"why\" is about the cursor", complete: c.completeQuestion,
		bindings: []binding{{keys: "↑ ↓", handle: browseHistory}},
		hints:    []binding{{keys: "Enter", hint: "ask"}, {keys: "Tab", hint: "complete"}, {keys: "↑", hint: "earlier questions"}},
		onSubmit: func(text string) {
			if text != "" {
				c.ask(explain.Question{Text: text}, c.view.cursor)
			}
		}})
}

// completeQuestion prefers the suggestions of the last reply, which has some if its question was not understood.
func (c *conversation) completeQuestion(typed string) []string {
	candidates, suggestions := c.models.loadCompletions(), c.models.SuggestQuestions(c.view.cursor)
	if c.lastReply != nil && c.lastReply.Suggestions != nil {
		suggestions = c.lastReply.Suggestions
	}
	if typed == "" {
		return suggestions
	}
	return completeText(typed, slices.Concat(suggestions, candidates.Questions), candidates.Phrases)
}

func (c *conversation) ask(q explain.Question, cursor timeline.Cursor) {
	t, src := &turn{question: q, cursor: cursor, err: errPending}, c.models.source
	c.turns = append(c.turns, t)
	c.needsScroll = true
	c.models.jobs.start("answering", func(ctx context.Context) (*timeline.AnswerEvidence, error) {
		q.Clarify = func(unknown answer.UnknownPhrase) string { return c.clarify(ctx, unknown) }
		return src.workbench.AskAt(ctx, src.Timelines, q, cursor)
	}, func(reply *timeline.AnswerEvidence, err error) {
		t.err = err
		c.needsScroll = true
		if err != nil {
			return
		}
		t.answer, c.lastReply = reply.Answer, reply
		if reply.PlottedSignals != nil {
			c.view.plots.setFocus(reply.PlottedSignals)
		}
		if reply.Focus != nil && src == c.models.source && cursor == c.view.cursor {
			c.view.moveTo(*reply.Focus)
		}
	})
}

// clarify runs off the UI thread. It prompts for the meaning of unknown.Phrase and blocks until the user replies.
func (c *conversation) clarify(ctx context.Context, unknown answer.UnknownPhrase) string {
	replies := make(chan string, 1)
	heading := `What does "` + unknown.Phrase + `" mean? I will remember.`
	if unknown.RejectionReason != "" {
		heading = "That does not help: " + unknown.RejectionReason + ". " + heading
	}
	c.models.jobs.post(func() {
		c.prompt.open(promptRequest{label: "It means:", placeholder: "other words for it", heading: heading,
			complete: func(typed string) []string {
				if typed == "" {
					return unknown.NearestPhrases
				}
				return completeText(typed, slices.Concat(unknown.NearestPhrases, c.models.loadCompletions().Phrases), nil)
			},
			bindings: []binding{{keys: "↑ ↓", handle: c.prompt.cycleChoices}},
			hints:    []binding{{keys: "Tab", hint: "choose"}, {keys: "Enter", hint: "tell"}},
			onSubmit: func(text string) { replies <- text }, onCancel: func() { replies <- "" }})
	})
	select {
	case reply := <-replies:
		return reply
	case <-ctx.Done():
		return ""
	}
}

func (t *turn) wrapLines(width int, questionStyle tcell.Style) []textLine {
	return t.lines.get(cacheKey{width, t.err == errPending}, func() []textLine {
		lines := wrapLine(textLine{text: "> " + words.EscapeControlChars(t.question.Text), style: questionStyle}, "  ", width)
		if t.answer != nil {
			return append(lines, wrapBlocks(t.answer.Blocks, width)...)
		} else if errors.Is(t.err, context.Canceled) {
			return append(lines, textLine{text: "Stopped.", style: dimStyle})
		}
		return append(lines, wrapBlocks(formatError(t.err), width)...)
	})
}

func (c *conversation) draw(a area) {
	if len(c.turns) == 0 {
		a.cutTop(1).drawDivider("Ask me: press a")
		if c.greeting != "" && a.height > maxVisibleChoices+4 {
			a.cutTop(a.drawBlocks(answer.Block{Text: c.greeting}, answer.Block{}))
		}
		c.drawSuggestions(a)
		return
	}
	a.cutTop(1).drawDivider("Conversation")
	var lines []textLine
	for i, t := range c.turns {
		if i > 0 {
			lines = append(lines, textLine{})
		}
		if c.needsScroll {
			c.textPane.offset = len(lines)
		}
		lines = append(lines, t.wrapLines(a.width, a.theme.accent.Bold(true))...)
	}
	c.needsScroll = false
	c.textPane.draw(a, lines, -1)
}

func (c *conversation) drawSuggestions(a area) {
	suggestions := c.models.SuggestQuestions(c.view.cursor)
	for y, text := range suggestions {
		a.drawText(leftMargin, y, text, a.theme.accent)
	}
	a.crop(0, 0, a.width, len(suggestions)).addClickHandler(func(_, y int) { c.ask(explain.Question{Text: suggestions[y]}, c.view.cursor) })
}

func (c *conversation) listBindings(terminal tcell.Screen) []binding {
	return slices.Concat(c.textPane.listBindings(false), []binding{
		{keys: "c", help: "give the conversation the whole screen, or not", handle: func(int) { c.isFullScreen, c.needsScroll = !c.isFullScreen, true }},
		{keys: "m", help: "ask the last question again, for all that there is to say", isDisabled: c.lastReply == nil, handle: func(int) {
			last := c.turns[len(c.turns)-1]
			c.ask(explain.Question{Text: last.question.Text, All: true}, last.cursor)
		}},
		{keys: "C", help: "copy the answer's check, where the terminal allows it", isDisabled: c.lastReply == nil, handle: func(int) {
			c.prompt.notice = "That answer has no check."
			if check := c.lastReply.Blocks.FindCheckCommand(); check != "" {
				terminal.SetClipboard([]byte(words.EscapeControlChars(check)))
				c.prompt.notice = "Sent the check to the terminal's clipboard."
			}
		}},
	})
}

func (u *ui) promptToSave() {
	var exchanges []report.Exchange
	for _, t := range u.conversation.turns {
		if t.answer != nil {
			exchanges = append(exchanges, report.Exchange{Question: t.question.Text, Answer: t.answer})
		} else if t.err != errPending {
			exchanges = append(exchanges, report.Exchange{Question: t.question.Text, ErrorText: formatError(t.err)[0].Text})
		}
	}
	if exchanges == nil {
		u.prompt.notice = "There is nothing to save yet; press a to ask a question."
		return
	}
	u.prompt.open(promptRequest{label: "Save as:", placeholder: "a file that ends in .html, .md or .json", text: cmp.Or(u.conversation.savedPath, findUnusedFileName()),
		hints: []binding{{keys: "Enter", hint: "save (.html, .md or .json)"}},
		onSubmit: func(path string) {
			u.startCommand("saving", func(ctx context.Context) (string, error) {
				return path, report.Conversation("A conversation with the robot", exchanges).Save(ctx, path)
			}, func(path string) {
				u.conversation.savedPath = path
				u.prompt.notice = "Saved " + words.FormatCount(len(exchanges), "question") + " in " + path + "."
			})
		}})
}

func findUnusedFileName() string {
	name := "conversation.html"
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("conversation-%d.html", n)
	}
}
