package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/concepts/teach"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A TeachingSession learns one concept from marked steps, which index [TeachingSession.Steps]. It is safe for concurrent use.
type TeachingSession struct {
	session        *session.Session
	scope          *expr.Scope
	formatter      formatter
	signalPatterns []string

	mu           sync.Mutex
	state        teachingState
	undoStack    [][]teach.Mark
	skippedSteps []int
}

// A teachingState is the marks of a concept with the version space that they imply.
type teachingState struct {
	name     string
	language *teach.Language
	marks    []teach.Mark
	*teach.Space
	// candidates are the simplest consistent conditions. matchedCount is the number of steps at which the first holds.
	candidates   []concepts.Condition
	matchedCount int
}

// TeachConcept starts a teaching session. The concept may use the signals and concepts that match signalPatterns or,
// if there are none, all that are eligible as causes of an action.
func (h *Handler) TeachConcept(ctx context.Context, name string, signalPatterns ...string) (*TeachingSession, error) {
	const maxTermCount = 4096
	if name == "" || expr.FormatName(name) != name || strings.ContainsAny(name, ".[") {
		return nil, session.UsageError(fmt.Sprintf("%q cannot be a concept's name, which comes before the logs; use letters, digits and _, as in battery_low", name))
	} else if h.session.Project.MapDefinitions()[name] != nil {
		return nil, session.UsageError(fmt.Sprintf("%s has a concept %s already; remove it, or choose another name", cmp.Or(h.session.Project.Path, h.session.Options.Model), name))
	}
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	spec, scope, err := h.session.BuildMissionScope(log)
	if err != nil {
		return nil, err
	} else if _, isSignal := scope.Steps.LookupSignalIgnoreCase(name); isSignal || scope.Steps.GetColumn(name) != nil || scope.Steps.ListArrayElements(name) != nil {
		return nil, session.UsageError(name + " is the name of a signal; choose another for the concept")
	}
	settings := concepts.Settings{IsIgnored: project.NewMatcher(h.session.Project.IgnorePatterns)}
	if settings.Declared, err = h.session.ValidateConcepts(scope); err != nil {
		return nil, err
	} else if scope.Steps.Action != nil && signalPatterns == nil {
		settings.IsActionSignal = spec.MatchActionSignals(scope)
	}
	vocabulary := concepts.NewVocabulary(scope, settings)
	terms, err := filterTerms(slices.Concat(vocabulary.DeclaredTerms(), vocabulary.ListSignalTerms()), signalPatterns)
	if err != nil {
		return nil, err
	} else if len(terms) > maxTermCount {
		return nil, session.UsageError(fmt.Sprintf("there are %s, and a concept can be taught on at most %s; name the likely ones with --signals", words.FormatCount(len(terms), "signal"), words.FormatInt(maxTermCount)))
	}
	language, err := teach.NewLanguage(scope, terms, h.session.Seed)
	if err != nil {
		return nil, err
	} else if language.ListTerms() == nil {
		return nil, errors.New("no signal in these logs varies, except clocks, ids and the action, so no concept can be defined; check them with `debrief info --signals`")
	}
	t := &TeachingSession{session: h.session, scope: scope, signalPatterns: signalPatterns, state: teachingState{name: name, language: language}}
	t.formatter = formatter{Formatter: phrase.NewFormatter(h.session).WithSteps(spec, scope.Steps)}
	t.fitMarks(nil)
	return t, ctx.Err()
}

func filterTerms(terms []*concepts.Term, patterns []string) ([]*concepts.Term, error) {
	if patterns == nil {
		return terms, nil
	}
	names := phrase.Map(terms, func(term *concepts.Term) string { return term.Names[0] })
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, project.NewMatcher([]string{pattern})) {
			return nil, session.UsageError(fmt.Sprintf("--signals %s matches no signal or concept that a condition can test; %s", pattern, words.FormatSuggestion(pattern, names)))
		}
	}
	isRequested := project.NewMatcher(patterns)
	return slices.DeleteFunc(terms, func(t *concepts.Term) bool { return !isRequested(t.Names[0]) }), nil
}

func (t *TeachingSession) fitMarks(marks []teach.Mark) {
	const maxCandidateCount = 3
	state := &t.state
	state.marks, state.Space = marks, state.language.Fit(marks)
	state.candidates = state.FindSimplest(maxCandidateCount)
	if state.candidates != nil {
		if truth, err := state.candidates[0].Evaluate(t.scope); err == nil {
			state.matchedCount = int(truth.True.Count())
		}
	}
}

func (t *TeachingSession) getState() teachingState {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state
}

// Steps returns the steps that can be marked.
func (t *TeachingSession) Steps() *runlog.Steps { return t.scope.Steps }

// FindStep returns the step at display time at. run may be empty if only one run contains that time.
func (t *TeachingSession) FindStep(run, at string) (step int, err error) {
	if at == "" {
		return 0, session.UsageError("name a step by its run and time, as in " + t.Steps().Log.Runs[0].ID + "@42.5")
	}
	step, _, err = session.SelectSteps(t.Steps(), run, at, t.session.Options.Zone)
	return step, err
}

// Mark labels step as a positive or negative example, replacing any earlier mark on it.
func (t *TeachingSession) Mark(step int, isExample bool) error {
	if step < 0 || step >= t.Steps().Len() {
		return session.UsageError(fmt.Sprintf("step %d is out of range, expected 0 to %d", step, t.Steps().Len()-1))
	}
	t.replaceMark(step, teach.Mark{Step: step, IsPositive: isExample})
	return nil
}

// Unmark removes the mark on step.
func (t *TeachingSession) Unmark(step int) { t.replaceMark(step) }

func (t *TeachingSession) replaceMark(step int, replacement ...teach.Mark) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.undoStack = append(t.undoStack, t.state.marks)
	t.fitMarks(append(slices.DeleteFunc(slices.Clone(t.state.marks), func(m teach.Mark) bool { return m.Step == step }), replacement...))
}

// Undo reverts the latest Mark or Unmark, and reports whether there was one.
func (t *TeachingSession) Undo() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.undoStack) - 1
	if last >= 0 {
		t.fitMarks(t.undoStack[last])
		t.undoStack = t.undoStack[:last]
	}
	return last >= 0
}

// SelectNextStep returns the step whose label best halves the version space. ok is false before the first positive
// example, during a conflict, and once every step is classified or skipped.
func (t *TeachingSession) SelectNextStep() (step int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state.SelectQueryStep(t.skippedSteps)
}

// Skip excludes step from SelectNextStep.
func (t *TeachingSession) Skip(step int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.skippedSteps = append(t.skippedSteps, step)
}

// GetClassifications returns, by step, whether it is positive, negative or undetermined. Callers must not modify the slice.
func (t *TeachingSession) GetClassifications() []teach.Prediction {
	return t.getState().Predictions
}

// DescribeStep lists the values at step, and states or asks whether it is an example.
func (t *TeachingSession) DescribeStep(step int) answer.Blocks {
	return t.formatter.describeStep(t.getState(), step)
}

// DescribeState reports the conditions that fit the marks and whether they agree, or else the conflicting marks.
func (t *TeachingSession) DescribeState() *answer.Teaching {
	return t.formatter.describeTeaching(t.getState())
}

// FormatResumeCommand returns the command line that restores the current marks.
func (t *TeachingSession) FormatResumeCommand() string {
	var flags []string
	for _, pattern := range t.signalPatterns {
		flags = append(flags, "--signals", pattern)
	}
	state := t.getState()
	for _, m := range state.marks {
		moment := t.formatter.GetMoment(m.Step)
		flags = append(flags, phrase.Choose(m.IsPositive, "--yes", "--no"), moment.Run+"@"+runlog.FormatNumber(moment.At))
	}
	return t.session.BuildCheck("concepts teach "+state.name, "", flags...).Text
}

// Save adds the simplest consistent condition to the project file, or to a new one beside the logs. description, if not
// empty, is the concept's phrase. The session's project is not updated: open another workbench to use the concept.
func (t *TeachingSession) Save(ctx context.Context, description string) (*answer.Teaching, error) {
	state := t.DescribeState()
	if state.Conflict != nil {
		return nil, errors.New("no condition fits the answers, so nothing is saved; undo one of the conflicting answers")
	} else if state.Expr == nil {
		return nil, errors.New("there is nothing to save yet; mark a step that is an example, and one that is not")
	}
	state.SavedPath = cmp.Or(t.session.Project.Path, filepath.Join(filepath.Dir(t.session.FindAliasFile()), project.FileName))
	if err := project.AddConcept(ctx, state.SavedPath, project.Concept{Name: state.Name, Condition: project.Expression{Expr: state.Expr}, Phrase: words.StripControlChars(description)}); err != nil {
		return nil, err
	}
	state.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I added %s to %s, as %s.", state.Name, state.SavedPath, state.When))
	return state, nil
}
