package report

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A page is the layout of a report that HTML and Markdown share. page.html refers to the exported fields in this file by name.
type page struct {
	Title      string
	Statistics []statistic
	Errors     []string
	Sections   []section
}

// A statistic is a number in the page's header, with a link to a section.
type statistic struct {
	Value, Label, TargetID string
	IsAlert                bool
}

// A section renders its non-empty fields in this order.
type section struct {
	ID, Heading                string
	Subtitle                   string
	IsCollapsible, IsCollapsed bool
	Lead                       string
	Table                      *table
	Figure                     figure
	Blocks                     answer.Blocks
	Subsections                []section
}

// A figure is rendered as SVG in HTML, and as monospaced text in Markdown.
type figure interface {
	renderSVG() *plot.SVG
	renderText() []string
}

type table struct {
	Header []string
	Rows   [][]cell
}

type cell struct {
	Text        string
	BarFraction float64 // from 0 to 1
	IsAlert     bool
	Links       []link
}

type link struct{ Text, TargetID string }

func (r *Report) buildPage() page {
	unreadFiles := phrase.Map(r.UnreadFiles, func(message string) string { return "Left out " + message })
	p := page{Title: cmp.Or(r.Title, "Report"), Errors: append(unreadFiles, phrase.Map(r.Errors, words.Capitalize)...)}
	if r.Tasks != nil {
		p.Statistics = []statistic{{words.FormatInt(r.Tasks[0].MatchCount), inflectNoun(r.Tasks[0].MatchCount, "task"), "history", false}}
		if len(r.Tasks) > 1 {
			p.Statistics = append(p.Statistics, statistic{words.FormatInt(r.Tasks[1].MatchCount), "did not succeed", "summary", true})
		}
		p.add(section{ID: "summary", Heading: "How it went", Lead: r.FormatHeadline(), Subsections: phrase.Map(r.Tasks[1:], buildAnswerSection)})
	} else if r.Review != nil {
		p.Statistics = r.buildStatistics()
		p.add(r.buildSummarySection())
	}
	if r.Diff != nil {
		p.add(section{ID: "changes", Heading: "What has changed", Lead: r.Diff.Blocks[0].Text, Blocks: r.Diff.Blocks[1:]})
	}
	if r.Tasks == nil && r.Review != nil {
		policy := section{ID: "policy", Heading: "How I decide"}
		if r.actionErr != nil {
			policy.Blocks.Add(answer.RoleNote, "There is "+r.actionErr.Error()+".")
		} else if r.Policy != nil {
			policy.Blocks = r.Policy.Blocks
		}
		p.add(policy)
		if len(r.Runs) > 1 {
			p.add(r.buildRunsSection())
		}
		if r.Networks != nil {
			p.add(section{ID: "task", Heading: "How the task is done", Blocks: r.Networks.Blocks})
		}
	}
	p.add(section{ID: "history", Heading: "What I did", Subsections: phrase.Map(r.History, buildAnswerSection)})
	p.add(section{ID: "questions", Heading: "Questions", Subsections: phrase.Map(r.Exchanges, buildExchangeSection)})
	if r.Review != nil {
		p.add(r.buildLogsSection())
	}
	return p
}

// add appends s unless it is empty.
func (p *page) add(s section) {
	if s.Lead != "" || s.Blocks != nil || s.Subsections != nil {
		p.Sections = append(p.Sections, s)
	}
}

func inflectNoun(count int, noun string) string {
	return strings.TrimPrefix(words.FormatCount(count, noun), words.FormatInt(count)+" ")
}

// A blockGroup is a sequence of consecutive blocks of one kind.
type blockGroup struct {
	Kind  groupKind
	Lines []string
	Table *table
}

type groupKind string

const (
	kindParagraphs  groupKind = "paragraphs"
	kindBulletList  groupKind = "bulletList"
	kindOrderedList groupKind = "orderedList"
	kindTree        groupKind = "tree"
	kindNotes       groupKind = "notes"
	kindChecks      groupKind = "checks"
	kindTable       groupKind = "table"
	kindSeparator   groupKind = "separator"
)

var groupKindsByRole = map[answer.Role]groupKind{answer.RoleSentence: kindParagraphs, answer.RoleListItem: kindBulletList, answer.RoleOrderedItem: kindOrderedList, answer.RoleTreeLine: kindTree,
	answer.RoleEvidence: kindNotes, answer.RoleNote: kindNotes, answer.RoleCheck: kindChecks}

func groupBlocks(blocks answer.Blocks) (groups []blockGroup) {
	for _, b := range blocks {
		kind, text := groupKindsByRole[b.Role], b.Text
		switch {
		case b.Role == answer.RoleTable:
			groups = append(groups, blockGroup{Kind: kindTable, Table: newTable(b.Rows)})
			continue
		case kind != kindParagraphs && kind != kindTree:
			text = strings.TrimSpace(text)
		case text == "":
			kind = kindSeparator
		}
		if len(groups) == 0 || groups[len(groups)-1].Kind != kind {
			groups = append(groups, blockGroup{Kind: kind})
		}
		groups[len(groups)-1].Lines = append(groups[len(groups)-1].Lines, text)
	}
	return groups
}

func newTable(rows [][]string) *table {
	t := &table{}
	for i, row := range rows {
		if i == 0 {
			t.Header = row
		} else {
			t.Rows = append(t.Rows, phrase.Map(row, func(text string) cell { return cell{Text: text} }))
		}
	}
	if len(t.Header) == 2 {
		t.addBars()
	}
	return t
}

// addBars sets BarFraction in the last column if all its cells are non-negative integers.
func (t *table) addBars() {
	counts, maxCount := make([]int, len(t.Rows)), 1
	for i, row := range t.Rows {
		n, err := strconv.Atoi(strings.ReplaceAll(row[len(row)-1].Text, ",", ""))
		if err != nil || n < 0 {
			return
		}
		counts[i], maxCount = n, max(maxCount, n)
	}
	for i, row := range t.Rows {
		row[len(row)-1].BarFraction = float64(counts[i]) / float64(maxCount)
	}
}
