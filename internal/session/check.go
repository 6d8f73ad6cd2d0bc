package session

import (
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// BuildCheck returns the check block for a debrief command on this session's logs. where is the argument of --where,
// or empty. extra follows the flags that are derived from the options.
func (s *Session) BuildCheck(command, where string, extra ...string) answer.Block {
	parts := []string{"debrief " + command}
	if s.ExplainMissingLogs() != "" {
		parts = append(parts, "LOG...")
	}
	arguments := s.listCheckArguments(command)
	if where != "" {
		arguments = append(arguments, "--where", where)
	}
	for _, argument := range append(arguments, extra...) {
		parts = append(parts, shellescape.Quote(argument))
	}
	condition, _ := expr.Parse(where) // nil if where is empty
	return answer.Block{Role: answer.RoleCheck, Text: strings.Join(parts, " "), Where: where, Expr: condition}
}

// ExplainMissingLogs returns the reason why a check cannot name the logs, or "" if it can.
func (s *Session) ExplainMissingLogs() string {
	if slices.Contains(s.Options.Logs, load.StdinPath) {
		return "they came from standard input"
	} else if len(s.LogPaths) == 0 && s.Saved != nil {
		return "a saved model does not hold them"
	}
	return ""
}

// listCheckArguments returns the logs and each option that affects the result of command.
func (s *Session) listCheckArguments(command string) (arguments []string) {
	options := s.Options
	for _, path := range options.Logs {
		if strings.HasPrefix(path, "-") && path != load.StdinPath {
			path = "./" + path
		}
		if path != load.StdinPath {
			arguments = append(arguments, path)
		}
	}
	addFlag := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				arguments = append(arguments, name, value)
			}
		}
	}
	if s.ExplainMissingLogs() != "" {
		options.Project = s.Project.Path // the logs that are named later may be elsewhere
	}
	addFlag("-p", options.Project)
	addFlag("-m", options.Model)
	addFlag("--time-column", options.TimeColumn)
	addFlag("--run-column", options.RunColumn)
	addFlag("--action-column", options.ActionColumn)
	addFlag("--ignore", options.Ignore...)
	addFlag("--msgs", options.Msgs...)
	if s.Seed != DefaultSeed && s.isRandomized(command) {
		addFlag("--seed", strconv.FormatUint(s.Seed, 10))
	}
	if command == "diagnose" || command == "aat eval" {
		arguments = append(arguments, s.ListOutcomeFlags()...)
	}
	if command == "diagnose" {
		addFlag("--baseline", options.Baseline...)
	}
	return arguments
}

// isRandomized reports whether the result of command depends on the seed.
func (s *Session) isRandomized(command string) bool {
	if command == "steps" { // it trains the model of any activity that has none
		return len(s.Labelings) < len(s.Project.Activities)
	}
	return command != "info" && command != "aat assess" && !strings.HasPrefix(command, "attribution")
}

// ListOutcomeFlags returns the flags that determine the outcomes of runs.
func (s *Session) ListOutcomeFlags() []string {
	if s.Options.Failed == nil {
		return nil
	}
	return []string{"--failed", strings.Join(s.Options.Failed, ",")}
}
