package logs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Selection selects steps and their columns.
type Selection struct {
	Where string // an expression; empty for every step
	Run   string // empty for every run
	// From and To bound the display time within a run. Either may be empty.
	From, To string
	// RowsOf names a signal or topic whose records are the steps, instead of the action's.
	RowsOf string
	// Select lists expressions, or name patterns with *. The default is all of a table's columns or, for a recording,
	// the action and the signals in Where.
	Select []string
}

// ListSteps returns the selected steps, each with its run and time.
func (h *Handler) ListSteps(ctx context.Context, selection Selection) (*runlog.Table, error) {
	return h.buildStepTable(ctx, selection, func(action.Spec) bool { return true })
}

func (h *Handler) buildStepTable(ctx context.Context, selection Selection, includesAction func(action.Spec) bool) (*runlog.Table, error) {
	selection.Select = session.SplitColumnList(selection.Select)
	var where *expr.Expr
	var referenced []string
	var err error
	if selection.Where != "" {
		if where, err = expr.Parse(selection.Where); err != nil {
			return nil, session.UsageError("--where " + err.Error())
		}
		referenced = h.session.Project.MapDefinitions().ListSignals(where)
	}
	spec, scope, err := h.loadScope(ctx, referenced, selection)
	if err != nil {
		return nil, err
	}
	steps := scope.Steps
	from, to := 0, steps.Len()
	if selection.Run != "" {
		run, err := session.FindRun(steps.Log, selection.Run)
		if err != nil {
			return nil, err
		}
		from, to = steps.Source.GetRowRange(run)
	}
	truth := expr.NewConstantTruth(steps.Len(), true)
	if where != nil {
		if truth, err = scope.EvaluateCondition(where); err != nil {
			return nil, err
		}
	}
	var rows []int32
	for run := steps.Source.FindRunByRow(from); from < to && run < len(steps.Log.Runs) && steps.Source.RunBounds[run] < to; run++ {
		first, end, err := h.session.SelectStepRange(steps, run, selection.From, selection.To)
		if err != nil {
			return nil, err
		}
		for step, ok := truth.True.NextSet(uint(first)); ok && int(step) < end; step, ok = truth.True.NextSet(step + 1) {
			rows = append(rows, int32(step))
		}
	}
	columns, err := selectColumns(scope, selection.Select, where)
	if steps.Action != nil && includesAction(spec) && !slices.ContainsFunc(columns, func(c *runlog.Column) bool { return c.Name == steps.Action.Name }) {
		columns = append(columns, steps.Action)
	}
	table := &runlog.Table{RowCount: len(rows)}
	for _, c := range columns {
		column := *c
		if len(rows) < steps.Len() {
			column = *c.Gather(rows)
		}
		column.Field = column.Name
		table.Columns = append(table.Columns, &column)
	}
	return table, err
}

// loadScope decodes only the topics that selection needs. If the log has no action, the steps are the records of the
// first referenced signal, or else of the largest stream.
func (h *Handler) loadScope(ctx context.Context, referenced []string, selection Selection) (action.Spec, *expr.Scope, error) {
	needsAllTopics := false
	for _, source := range selection.Select {
		if e, err := expr.Parse(source); err == nil {
			referenced = append(referenced, h.session.Project.MapDefinitions().ListSignals(e)...)
		} else {
			needsAllTopics = true
		}
	}
	loadOptions := h.session.BuildLoadOptions()
	if !needsAllTopics {
		loadOptions.ShouldDecode = h.session.SelectTopics(append([]string{selection.RowsOf}, referenced...)...)
	}
	log, err := h.session.ReadLog(ctx, loadOptions)
	if err == nil {
		err = h.session.TrainLabelColumns(ctx, log, referenced)
	}
	if err != nil {
		return action.Spec{}, nil, err
	}
	var spec action.Spec
	if selection.RowsOf != "" {
		referenced = []string{selection.RowsOf}
		if !slices.ContainsFunc(log.Streams, func(s *runlog.Stream) bool { return session.HasAnySignal(s, selection.RowsOf) }) {
			return spec, nil, fmt.Errorf("there is no signal or topic %s; `debrief info --signals` lists them", selection.RowsOf)
		}
	} else if spec, scope, err := h.session.LabelSteps(log, false); !action.IsNotFound(err) {
		return spec, scope, err
	}
	source := log.FindLargestStream()
	for _, name := range slices.Backward(referenced) {
		for _, s := range log.Streams {
			if session.HasAnySignal(s, name) {
				source = s
			}
		}
	}
	return spec, &expr.Scope{Steps: runlog.NewSteps(log, source), Definitions: h.session.Project.MapDefinitions()}, nil
}

func selectColumns(scope *expr.Scope, selected []string, where *expr.Expr) (columns []*runlog.Column, err error) {
	const maxArrayLength = 16
	steps := scope.Steps
	isAdded := map[string]bool{}
	add := func(c *runlog.Column) {
		if c != nil && !isAdded[c.Name] {
			isAdded[c.Name], columns = true, append(columns, c)
		}
	}
	isTable := len(steps.Log.Streams) == 1 && steps.Source.IsTable
	for role, name := range []string{runlog.RunRole: runlog.RunColumnName, runlog.TimeRole: runlog.TimeColumnName} {
		sourceIndex := slices.IndexFunc(steps.Source.Columns, func(c *runlog.Column) bool { return c.Role == runlog.Role(role) })
		switch {
		case name == "":
		case role == int(runlog.RunRole):
			columns = append([]*runlog.Column{renameKeyColumn(steps.BuildRunColumn(), steps, sourceIndex)}, columns...)
			isAdded[columns[0].Name] = true
		case isTable && sourceIndex >= 0:
			add(steps.Source.Columns[sourceIndex])
		default:
			add(renameKeyColumn(steps.BuildTimeColumn(), steps, -1))
		}
	}
	if selected == nil && isTable {
		selected = []string{"*"}
	} else if selected == nil && where != nil {
		for _, name := range where.Names() {
			if len(steps.ListArrayElements(name)) <= maxArrayLength {
				selected = append(selected, expr.FormatName(name))
			}
		}
	}
	for _, source := range selected {
		e, err := expr.Parse(source)
		if err == nil {
			var c *runlog.Column
			c, err = scope.EvaluateColumn(e)
			if err == nil {
				if len(e.Names()) == 1 && source == expr.FormatName(e.Names()[0]) {
					c.Name = e.Names()[0]
				}
				add(c)
				continue
			}
		}
		matches, found := project.NewMatcher([]string{source}), source == "*"
		for _, signal := range steps.Signals() {
			if matches(signal.Name) && (signal.Role != runlog.RunRole || source != "*") {
				found = true
				add(steps.GetColumn(signal.Name))
			}
		}
		if !found && e == nil && strings.Contains(source, "*") {
			return nil, fmt.Errorf("no signal matches %s; `debrief info --signals` lists them", source)
		} else if !found {
			return nil, err
		}
	}
	return columns, nil
}

// renameKeyColumn gives the run or time column c the name of the source's column at sourceIndex, or an unused name if that is -1.
func renameKeyColumn(c *runlog.Column, steps *runlog.Steps, sourceIndex int) *runlog.Column {
	if sourceIndex >= 0 {
		c.Name = steps.Source.Columns[sourceIndex].Name
		return c
	}
	for _, isTaken := steps.LookupSignal(c.Name); isTaken; _, isTaken = steps.LookupSignal(c.Name) {
		c.Name += "_"
	}
	return c
}

// Convert writes the selected steps, by default with every signal, as Parquet or CSV according to the extension of path.
// An existing file may be a log, so it is replaced only if force is set, and never if it is an input.
func (h *Handler) Convert(ctx context.Context, selection Selection, path string, force bool) (*runlog.Table, error) {
	inputs, err := h.session.ListInputs()
	if err != nil {
		return nil, err
	}
	write, err := session.NewLogWriter(ctx, path, force, inputs)
	if err != nil {
		return nil, err
	}
	if selection.Select == nil {
		selection.Select = []string{"*"}
	}
	// Omit an action that is derived from one signal: beside that signal, it would appear to be caused by it.
	table, err := h.buildStepTable(ctx, selection, func(spec action.Spec) bool {
		return spec.Cases == nil && spec.Mapping != action.Levels && spec.Mapping != action.Boolean || spec.Mapping == action.Velocity
	})
	if err != nil {
		return nil, err
	}
	h.session.ReportStage("writing")
	return table, write(table)
}
