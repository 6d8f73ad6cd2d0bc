// Package answer defines debrief's results: typed blocks of text with their evidence.
//
// An [Answer] is built once. Its blocks give the text for a terminal, and its fields give the JSON.
// Blocks contain log text unescaped, so each renderer must escape it.
package answer

import (
	"strings"
	"text/tabwriter"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/internal/words"
)

// Kind is the kind of question that was answered.
type Kind string

const (
	KindWhen           Kind = "when"
	KindWhy            Kind = "why"
	KindWhyNot         Kind = "why-not"
	KindWhatIf         Kind = "what-if"
	KindAbilities      Kind = "abilities"
	KindPolicy         Kind = "policy"
	KindHistory        Kind = "history"
	KindUnclear        Kind = "unclear"
	KindActivity       Kind = "activity"
	KindWhyActivity    Kind = "why-activity"
	KindWhyNotActivity Kind = "why-not-activity"
	KindFailure        Kind = "failure"
	KindAnomalies      Kind = "unusual"
	KindInTime         Kind = "in-time"
	KindConfidence     Kind = "confidence"
	KindRisks          Kind = "risks"
	KindAssumptions    Kind = "assumptions"
	KindHow            Kind = "how"
	KindWhyOrder       Kind = "why-order"
	KindReorder        Kind = "reorder"
	KindNext           Kind = "next"
	KindRemaining      Kind = "left"
	KindSkipped        Kind = "skipped"
	KindRating         Kind = "looks"
)

// Role is the function of a block in an answer.
type Role uint8

const (
	RoleSentence Role = iota // a sentence of the main answer
	RoleListItem             // an item under the preceding sentence
	RoleEvidence             // the counts that support the answer
	RoleNote                 // how the question or the log was interpreted, and what is missing
	RoleCheck                // a command that reproduces the evidence
	RoleTable
	RoleOrderedItem // an item of a numbered list
	RoleTreeLine    // a line of a tree, whose Text starts with its branch characters
)

// A Block is one line of an answer, or a table.
type Block struct {
	Role  Role
	Text  string
	Rows  [][]string // for RoleTable, header first
	Where string     // for RoleCheck: the expression that selects its steps
	Expr  *expr.Expr // Where, parsed
	Label string     // for RoleOrderedItem: its padded number, as in " 1. "
}

// Blocks are the lines and tables of an answer, in reading order.
type Blocks []Block

// Add appends a line.
func (b *Blocks) Add(role Role, text string) { *b = append(*b, Block{Role: role, Text: text}) }

// AddTable appends a table whose first row is the header.
func (b *Blocks) AddTable(rows [][]string) { *b = append(*b, Block{Role: RoleTable, Rows: rows}) }

// Text renders the blocks for a terminal, with control characters escaped.
func (b Blocks) Text() string {
	var out strings.Builder
	prefixes := map[Role]string{RoleListItem: "  - ", RoleEvidence: "  ", RoleNote: "  ", RoleCheck: "  Check: "}
	for _, block := range b {
		if block.Role != RoleTable {
			out.WriteString(prefixes[block.Role] + block.Label + words.EscapeControlChars(block.Text) + "\n")
			continue
		}
		var aligned strings.Builder
		table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
		for _, row := range block.Rows {
			for _, cell := range row {
				table.Write([]byte("\t" + words.EscapeControlChars(cell)))
			}
			table.Write([]byte("\n"))
		}
		table.Flush()
		for line := range strings.Lines(aligned.String()) {
			out.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
	}
	return out.String()
}

// FindCheckCommand returns the text of the first check block, or "".
func (b Blocks) FindCheckCommand() string {
	for _, block := range b {
		if block.Role == RoleCheck {
			return block.Text
		}
	}
	return ""
}

// A Rule is a condition with its counts. When is an expression that `debrief steps --where` accepts.
type Rule struct {
	Action    string `json:"action"`
	When      string `json:"when"`
	Matched   int    `json:"matched"`   // steps where When is true
	Correct   int    `json:"correct"`   // matched steps with Action
	Total     int    `json:"total"`     // all steps with Action
	Occasions int    `json:"occasions"` // separate occurrences that support the rule
	Literals  int    `json:"literals"`

	Expr *expr.Expr `json:"-"` // When, parsed
}

// A Blocker is a required condition that was not true.
type Blocker struct {
	Condition string `json:"condition"`
	Actual    string `json:"actual"` // the tested value; empty if it was missing

	Expr *expr.Expr `json:"-"` // Condition, parsed
}

// A Moment identifies a step by its run and display time.
type Moment struct {
	Run string  `json:"run"`
	At  float64 `json:"at"`
}

// Memory holds the rules that start and stop an action.
type Memory struct {
	Start           *Rule   `json:"start,omitempty"`
	Stop            *Rule   `json:"stop,omitempty"`
	DurationSeconds float64 `json:"lasts,omitempty"`
}

// An Answer is the result of one query. Fields that do not apply to its Kind are empty.
type Answer struct {
	Kind           Kind   `json:"kind"`
	Interpretation string `json:"understood"` // the parsed question, in English
	Blocks         Blocks `json:"-"`

	Action string `json:"action,omitempty"`
	Rules  []Rule `json:"rules,omitempty"`
	Memory
	*Moment
	TakenAction       *string        `json:"taken,omitempty"` // "" at a step with no action
	Blockers          []Blocker      `json:"blockers,omitzero"`
	StepCountByAction map[string]int `json:"actions,omitzero"`
	DiagnosticResult
	TaskResult
	ActivityResult
	*QueryResult
	Unknown *UnknownPhrase `json:"unknown,omitempty"`
	// Suggestions are questions that the parser accepts.
	Suggestions []string `json:"suggestions,omitempty"`
}

// Text renders the answer for a terminal.
func (a *Answer) Text() string { return a.Blocks.Text() }

// MarshalJSON adds the text and the check to the answer's fields.
func (a *Answer) MarshalJSON() ([]byte, error) {
	type fields Answer
	return jsonio.Marshal(struct {
		*fields
		Text  string `json:"text"`
		Check string `json:"check"`
	}{(*fields)(a), strings.TrimSuffix(a.Text(), "\n"), a.Blocks.FindCheckCommand()})
}
