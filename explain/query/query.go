// Package query holds the typed form of a question. It is data only: package question parses English into a [Query],
// and a handler answers it.
package query

import (
	"time"

	"github.com/debrief-workbench/debrief/concepts/expr"
)

// Kind is what a query asks for.
type Kind uint8

const (
	KindUnclear   Kind = iota
	KindWhen           // under which conditions Action is taken
	KindWhy            // why Action was taken; with no Action, why the action at that step was
	KindWhyNot         // why Action was not taken, optionally at a step where Instead was
	KindWhatIf         // which actions are taken where Condition holds
	KindAbilities      // which actions exist
	KindPolicy         // all rules

	KindFailure     // why a run failed
	KindAnomalies   // whether a run has anomalies
	KindInTime      // whether the task will finish in time
	KindConfidence  // how reliable that forecast is
	KindRisks       // what could go wrong
	KindAssumptions // the declared or learned assumptions

	KindHow       // how the task, or its part Action, is done
	KindWhyOrder  // why Action came before Instead or, with no Instead, first
	KindReorder   // whether Action could have come before Instead or, with no Instead, first
	KindNext      // which step comes next, or after Action
	KindRemaining // which steps remain
	KindSkipped   // whether any step, or Action, was skipped

	KindActivity       // what Actor was doing or, with an Action, whether or when they did it
	KindWhyActivity    // the evidence for the recognized activity, or for Action
	KindWhyNotActivity // the evidence against Action, optionally where Instead was recognized
	KindRating         // how people would rate a run

	KindHistory // what was done, as History specifies

	KindCount // the number of kinds
)

// Scope is the part of the logs that a query is about.
type Scope uint8

const (
	ScopeLog Scope = iota
	ScopeRun
	ScopeInstant
)

// A Query is a question whose phrases are resolved against a log.
type Query struct {
	Kind            Kind
	Action, Instead Actions
	Condition       *expr.Expr
	Actor           int  // index into the vocabulary's actors
	IsPresent       bool // a KindActivity is in the present tense
	IsAboutEnd      bool // a KindWhen asks when the action ends
	History         HistoryQuery

	Runs    []string  // the runs that the question names
	Run, At string    // the one selected run and time, as --run and --at take them
	Within  []Range   // where a KindWhy looks for the action, as in "why did you halt yesterday?"
	Now     time.Time // the reference for relative times, in the zone of the question
	All     bool      // removes the limits on the number of clauses and rows

	Substitutions []Substitution
	Error         ParseError // of a KindUnclear
}

// A Substitution is a corrected typo or an applied alias.
type Substitution struct {
	Original, Replacement string
	IsAlias               bool
}

// Actions is the one or more action labels that the phrase Name denotes.
type Actions struct {
	Name   string
	Labels []string
}

// A ParseError describes a phrase that could not be resolved. If Phrase is empty, the sentence as a whole was not understood.
type ParseError struct {
	Phrase  string
	Cause   ErrorCause
	Nearest []string // known names, most similar first
	Problem string   // a description, where there is one
	Kind    Kind     // the most likely kind of the question
}

// ErrorCause classifies a [ParseError].
type ErrorCause uint8

const (
	UnknownAction ErrorCause = iota + 1
	UnknownCondition
	UnknownName     // of a task, location, person or other value in the log
	MisplacedPhrase // its words are known, but have no role in this kind of question
	AmbiguousName
)

// IsTeachable reports whether an alias for the phrase could resolve the error.
func (e ParseError) IsTeachable() bool { return e.Phrase != "" && e.Cause != MisplacedPhrase }

// An AmbiguityError is a handler's report that a query does not select one thing in its model. The user gets it as an Unclear answer.
type AmbiguityError string

func (e AmbiguityError) Error() string { return string(e) }
