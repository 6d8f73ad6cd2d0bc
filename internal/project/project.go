// Package project reads debrief.yaml, the optional file that configures how a robot's logs are read and which phrases describe them.
package project

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/expr"
)

// FileName is the project file's default name.
const FileName = "debrief.yaml"

// Version is the newest supported format version.
const Version = 1

// A Project is the content of a project file. The zero value means that there is no file.
type Project struct {
	Path     string
	LogPaths []string // absolute or relative to the working directory, like MsgPaths
	MsgPaths []string
	Settings
	Mission
	Objects   []Object
	Locations []Location
	Subtasks  []Subtask

	Attribution Attribution
}

// Attribution names the files for predicting how people rate a robot's path.
type Attribution struct {
	MapPath     string
	ModelPath   string
	RatingsPath string // the training data, if ModelPath is empty
}

// Settings are the keys that define steps, actions and concepts. They are stored in a saved policy.
type Settings struct {
	Columns        Columns   `json:"columns"`
	IgnorePatterns []string  `json:"ignore,omitempty"`
	Actions        []Action  `json:"actions,omitempty"`
	Concepts       []Concept `json:"concepts,omitempty"`

	Activities []ActivitySource `json:"activities,omitempty"`
}

// An ActivitySource configures activity recognition for one person or robot.
type ActivitySource struct {
	Name           string   `json:"name"`              // of the column that the model adds
	ModelPath      string   `json:"model,omitempty"`   // a saved activity or skill model
	LabelColumn    string   `json:"labels,omitempty"`  // the training labels
	SignalPatterns []string `json:"signals,omitempty"` // the training signals
	Actor          string   `json:"say,omitempty"`     // who performs the activities
}

// Columns names the columns that cannot be detected by a standard name.
type Columns struct {
	Time        string `json:"time,omitempty"`
	Run         string `json:"run,omitempty"`
	Action      string `json:"action,omitempty"`
	Task        string `json:"task,omitempty"`
	Start       string `json:"start,omitempty"`
	End         string `json:"end,omitempty"`
	Distance    string `json:"distance,omitempty"`
	Source      string `json:"source,omitempty"`
	Destination string `json:"destination,omitempty"`
	Object      string `json:"object,omitempty"`
	Person      string `json:"person,omitempty"`
	Status      string `json:"status,omitempty"`
}

// An Expression is a parsed expression with its line number in the project file.
type Expression struct {
	*expr.Expr
	Line int
}

func (e *Expression) UnmarshalText(text []byte) (err error) {
	e.Expr, err = expr.Parse(string(text))
	return err
}

// An Action assigns phrases to a logged action or, if Condition is set, defines an action.
type Action struct {
	Name      string     `json:"name"`
	Condition Expression `json:"when,omitzero"`
	Phrase    string     `json:"say,omitempty"`
	Aliases   []string   `json:"also,omitempty"`
}

type Concept struct {
	Name          string     `json:"name"`
	Condition     Expression `json:"when"`
	Phrase        string     `json:"say,omitempty"`
	NegatedPhrase string     `json:"not,omitempty"`
}

// A Mission is the robot's task, progress measures and assumptions. It is stored in a saved forecast model.
type Mission struct {
	Assumptions []Assumption `json:"assumptions,omitempty"`
	Progress    []Progress   `json:"progress,omitempty"`
	Task        Task         `json:"task"`
}

func (m *Mission) ListExpressions() (expressions []Expression) {
	for _, a := range m.Assumptions {
		expressions = append(expressions, a.Condition)
	}
	for _, p := range m.Progress {
		expressions = append(expressions, p.Value)
	}
	for _, e := range []Expression{m.Task.Success, m.Task.PurportedTime} {
		if e.Expr != nil {
			expressions = append(expressions, e)
		}
	}
	return expressions
}

// An Assumption is a condition that the robot's designers rely on.
type Assumption struct {
	Name          string     `json:"name"`
	Condition     Expression `json:"holds"`
	Phrase        string     `json:"say,omitempty"`
	NegatedPhrase string     `json:"not,omitempty"`
	Group         string     `json:"group,omitempty"`
	AffectedNames []string   `json:"affects,omitempty"`
	Weight        float64    `json:"weight"`
}

type Progress struct {
	Name   string     `json:"name"`
	Value  Expression `json:"value"`
	Weight float64    `json:"weight"`
}

// Task defines when a run succeeds. PurportedTime is the remaining seconds if the plan is followed.
type Task struct {
	Success       Expression `json:"success,omitzero"`
	PurportedTime Expression `json:"purported,omitzero"`
	LimitSeconds  float64    `json:"limit,omitempty"` // 0 means no limit
}

// An Object is a body part or an item, with the patterns of its signals.
type Object struct {
	Name           string
	SignalPatterns []string
}

// A Location is a named position, from the key "places".
type Location struct {
	Name     string
	Position []float64
	Aliases  []string
}

// A Subtask replaces a name that a task network generated with the user's phrase.
type Subtask struct {
	Name, Phrase string
}

type Error struct {
	Path    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s, line %d: %s", e.Path, e.Line, e.Message) }

// LocateError adds the path and line of e, if known, to err, an error from evaluating e.
func (p *Project) LocateError(e Expression, err error) error {
	if p.Path == "" || e.Line == 0 {
		return err
	}
	return &Error{p.Path, e.Line, err.Error()}
}

// MapDefinitions returns the conditions of the concepts by name.
func (s *Settings) MapDefinitions() expr.Definitions {
	definitions := expr.Definitions{}
	for _, c := range s.Concepts {
		definitions[c.Name] = c.Condition.Expr
	}
	return definitions
}

// Validate checks settings that were read from a saved model.
func (s *Settings) Validate() error {
	for _, c := range s.Concepts {
		if c.Condition.Expr == nil {
			return fmt.Errorf("concept %s has no expression", c.Name)
		}
	}
	return s.MapDefinitions().CheckCycles()
}

// NewMatcher returns a case-insensitive predicate for patterns, in which * matches any text. A pattern also matches nested fields:
// scan matches scan.ranges[0].
func NewMatcher(patterns []string) func(signal string) bool {
	if len(patterns) == 0 {
		return func(string) bool { return false }
	}
	var alternatives []string
	for _, pattern := range patterns {
		alternatives = append(alternatives, strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*"))
	}
	return regexp.MustCompile(`(?is)^(` + strings.Join(alternatives, "|") + `)($|[.\[])`).MatchString
}

// FindFile returns the path of FileName in or next to logPaths[0], else in the working directory, else "".
func FindFile(logPaths []string) string {
	var directories []string
	if len(logPaths) > 0 && logPaths[0] != "-" {
		directories = []string{logPaths[0], filepath.Dir(filepath.Clean(logPaths[0]))}
	}
	for _, directory := range append(directories, ".") {
		path := filepath.Join(directory, FileName)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
