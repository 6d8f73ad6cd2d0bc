package logs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/handler/diagnose"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// A projectDraft holds what was inferred from the logs for a starter project file.
type projectDraft struct {
	log                *runlog.Log
	logPaths, msgPaths []string
	actions            []policy.ActionStats
	actionCandidates   []string // set if no action was found
	concepts           []concepts.Literal
	learned            diagnose.LearnedAssumptions
}

// formatProjectFile returns a project file that changes no answer until it is edited.
// Go's quoted strings are valid YAML, and prevent log text from being parsed as YAML syntax.
func (f formatter) formatProjectFile(d projectDraft) string {
	var b strings.Builder
	writeLine := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	writeList := func(key string, items []string) {
		if len(items) > 0 {
			writeLine("%s: [%s]", key, joinQuoted(items))
		}
	}
	writeLine("# How debrief reads this robot's logs, and the words that it uses for them.\n# Every key is optional.\nversion: %d", project.Version)
	writeList("logs", d.logPaths)
	writeList("msgs", d.msgPaths)

	writeLine("\n# Columns that are not found by their usual names.\ncolumns:")
	writeSetting(&b, "time", f.Settings.Columns.Time, findColumnName(d.log, runlog.TimeRole, "stamp"))
	writeSetting(&b, "run", f.Settings.Columns.Run, findColumnName(d.log, runlog.RunRole, "trial"))
	hasCases := f.Spec.Mapping == action.Velocity || f.Spec.Mapping == action.Declared
	writeSetting(&b, "action", phrase.Choose(hasCases, "", f.Spec.Signal), slices.Concat(d.actionCandidates, []string{"mode"})[0])

	writeLine("\n# Signals that are never a reason; * stands for any text.")
	writeList("ignore", f.Settings.IgnorePatterns)
	if f.Settings.IgnorePatterns == nil {
		writeLine(`# ignore: ["debug.*"]`)
	}

	writeLine("\n# say follows \"I\" in answers, and also: [...] gives other words for questions.\n# With when, an action is defined by a condition; the first that holds decides.\nactions:")
	for i := 0; i < len(f.Spec.Cases) && hasCases; i++ {
		writeLine("  %q: {when: %q, say: %q}", f.Spec.Cases[i].Name, f.Spec.Cases[i].Condition, f.FormatAction(f.Spec.Cases[i].Name))
	}
	for _, usage := range d.actions {
		if usage.Action != policy.Background && !hasCases {
			writeLine("  %q: {say: %q}", usage.Action, f.FormatAction(usage.Action))
		}
	}
	if d.actions == nil {
		writeLine(`  # turn: {when: "abs(cmd_vel.angular.z) > 0.1", say: turn}`)
	}

	writeLine("\n# Conditions in your own words, which answers prefer to thresholds. These were\n# found in the logs: take off the #, and give them the names and words that you use.\nconcepts:")
	for _, c := range f.Settings.Concepts {
		positive, negative := f.FormatConcept(c.Name)
		writeLine("  %s: {when: %q, say: %q, not: %q}", c.Name, c.Condition, positive, negative)
	}
	countByName := map[string]int{}
	for _, l := range d.concepts {
		if l.Term.Form == concepts.Declared {
			continue
		}
		name := buildConceptName(l)
		countByName[name]++
		if countByName[name] > 1 {
			name += "_" + strconv.Itoa(countByName[name])
		}
		writeLine("  # %s: {when: %q, say: %q, not: %q}", name, l, f.FormatLiteral(l), f.FormatLiteral(l.Negate()))
	}
	if len(d.concepts) == 0 {
		writeLine(`  # battery_low: {when: "battery < 20", say: my battery is low}`)
	}
	f.writeMission(&b, d.learned)
	return b.String()
}

func joinQuoted(items []string) string { return strings.Join(phrase.Map(items, strconv.Quote), ", ") }

// writeSetting writes key with value, a string or an expression. If value is zero, it writes example as a comment.
func writeSetting[T comparable](b *strings.Builder, key string, value T, example string) {
	if value == *new(T) {
		fmt.Fprintf(b, "  # %s: %q\n", key, example)
	} else {
		fmt.Fprintf(b, "  %s: %q\n", key, fmt.Sprint(value))
	}
}

func findColumnName(log *runlog.Log, role runlog.Role, fallback string) string {
	for _, s := range log.Streams {
		for _, c := range s.Columns {
			if c.Role == role {
				return c.Field
			}
		}
	}
	return fallback
}

func buildConceptName(l concepts.Literal) string {
	parts := words.SplitLower(l.Term.Names[0] + " " + l.Label)
	if l.Op == dnf.Less || l.Op == dnf.LessEqual {
		parts = append(parts, "low")
	}
	name := strings.Join(parts, "_")
	return phrase.Choose(name == "" || name[0] <= '9', "is_"+name, name)
}

// writeMission writes the task and the declared checkers, and the learned assumptions as comments.
func (f formatter) writeMission(b *strings.Builder, learned diagnose.LearnedAssumptions) {
	const maxAssumptionCount = 200
	writeLine := func(format string, args ...any) { fmt.Fprintf(b, format+"\n", args...) }
	writeLine("\n# When a run has succeeded, the seconds that it may take, and those left if all goes as planned.\ntask:")
	task := f.Session.Project.Task
	writeSetting(b, "success", task.Success.Expr, "to_go <= 0")
	writeSetting(b, "purported", task.PurportedTime.Expr, "to_go / 0.5")
	if task.LimitSeconds > 0 {
		writeLine("  limit: %s", runlog.FormatNumber(task.LimitSeconds))
	} else {
		writeLine("  # limit: 120")
	}
	if f.Session.Project.Progress != nil {
		writeLine("\nprogress:")
	}
	for _, p := range f.Session.Project.Progress {
		writeLine("  %q: {value: %q, weight: %s}", p.Name, p.Value, runlog.FormatNumber(p.Weight))
	}
	writeLine("\n# What the robot takes for granted.")
	assumptions := learned.ListAssumptions(f.Formatter)
	if assumptions != nil {
		writeLine("# These held in %s: take off the # from those that matter.", learned.DescribeSource())
	}
	writeLine("assumptions:")
	for _, a := range f.Session.Project.Assumptions {
		writeLine("  %q: {holds: %q, say: %q, not: %q, affects: [%s], group: %q, weight: %s}", a.Name, a.Condition, f.FormatAssumption(a.Name), f.FormatViolation(a.Name),
			joinQuoted(a.AffectedNames), cmp.Or(a.Group, a.Name), runlog.FormatNumber(a.Weight))
	}
	for _, a := range assumptions[:min(maxAssumptionCount, len(assumptions))] {
		writeLine("  # %s: {holds: %q, say: %q}", a.Name, a.Condition, a.Text)
	}
	if len(assumptions) > maxAssumptionCount {
		writeLine("  ## and %d more, which `debrief ask \"what do you assume?\" --json` lists", len(assumptions)-maxAssumptionCount)
	}
}
