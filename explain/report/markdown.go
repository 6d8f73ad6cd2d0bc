package report

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

type markdownWriter struct{ *bufio.Writer }

func (p page) writeMarkdown(w io.Writer) error {
	m := markdownWriter{bufio.NewWriter(w)}
	m.WriteString(signatures[Markdown] + "\n")
	m.writeParagraph("# " + escapeMarkdown(p.Title))
	m.writeParagraph(strings.Join(phrase.Map(p.Statistics, func(f statistic) string { return "**" + f.Value + "** " + f.Label }), " · "))
	if p.Errors != nil {
		m.writeParagraph("**This report is not complete.**")
		m.writeList("- ", p.Errors)
	}
	for _, s := range p.Sections {
		m.writeSection(s, 2)
	}
	return m.Flush()
}

func (m markdownWriter) writeParagraph(text string) {
	if text != "" {
		m.WriteString("\n" + text + "\n")
	}
}

func (m markdownWriter) writeList(marker string, items []string) {
	m.WriteString("\n")
	for i, item := range items {
		m.WriteString(strings.Replace(marker, "#", fmt.Sprint(i+1), 1) + escapeMarkdown(item) + "\n")
	}
}

// writeCodeBlock writes lines verbatim, inside a fence that none of them contains.
func (m markdownWriter) writeCodeBlock(language string, lines []string) {
	text, fence := strings.Join(phrase.Map(lines, words.EscapeControlChars), "\n"), "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	if text != "" {
		m.writeParagraph(fence + language + "\n" + text + "\n" + fence)
	}
}

func (m markdownWriter) writeSection(s section, level int) {
	if s.Subtitle != "" {
		s.Heading += " (" + s.Subtitle + ")"
	}
	if s.Heading != "" {
		m.writeParagraph(strings.Repeat("#", level) + " " + escapeMarkdown(s.Heading))
	}
	m.writeParagraph(escapeMarkdown(s.Lead))
	m.writeTable(s.Table)
	if s.Figure != nil {
		m.writeCodeBlock("text", s.Figure.renderText())
	}
	for _, group := range groupBlocks(s.Blocks) {
		switch group.Kind {
		case kindParagraphs:
			for _, line := range group.Lines {
				m.writeParagraph(escapeMarkdown(line))
			}
		case kindBulletList:
			m.writeList("- ", group.Lines)
		case kindOrderedList:
			m.writeList("#. ", group.Lines)
		case kindNotes:
			m.writeList("> ", group.Lines)
		case kindTree:
			m.writeCodeBlock("text", group.Lines)
		case kindChecks:
			m.writeCodeBlock("sh", group.Lines)
		case kindTable:
			m.writeTable(group.Table)
		}
	}
	for _, subsection := range s.Subsections {
		m.writeSection(subsection, level+1)
	}
}

func (m markdownWriter) writeTable(t *table) {
	if t == nil {
		return
	}
	writeRow := func(cells []string) { m.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	m.WriteString("\n")
	writeRow(phrase.Map(t.Header, escapeMarkdown))
	writeRow(slices.Repeat([]string{"---"}, len(t.Header)))
	for _, cells := range t.Rows {
		writeRow(phrase.Map(cells, func(c cell) string {
			return escapeMarkdown(c.Text + strings.Join(phrase.Map(c.Links, func(l link) string { return l.Text }), ", "))
		}))
	}
}

var (
	// inlineMarkup matches CommonMark and GitHub inline syntax, and the starts of GitHub's autolinks and mentions.
	inlineMarkup = regexp.MustCompile("[\\\\`*\\[\\]<|~&#$@]|(?i:www\\.)|:/|\\b_+|_+\\b")
	// blockMarkup matches the start of a list, a block quote or a heading's underline.
	blockMarkup = regexp.MustCompile(`^([-+=>]|\d+[.)]( |$))`)
	punctuation = regexp.MustCompile(`[[:punct:]]`)
)

// escapeMarkdown escapes text so that it renders literally.
func escapeMarkdown(text string) string {
	escape := func(match string) string { return punctuation.ReplaceAllString(match, `\$0`) }
	return blockMarkup.ReplaceAllStringFunc(inlineMarkup.ReplaceAllStringFunc(strings.TrimSpace(words.EscapeControlChars(text)), escape), escape)
}
