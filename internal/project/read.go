package project

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml/ast"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/output"
)

const maxFileBytes = 1 << 20

func Read(path string) (*Project, error) {
	text, err := output.ReadText(path, maxFileBytes)
	if errors.Is(err, output.ErrTooLarge) {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a project file; if it is a log, give it without -p", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the project file: %w; `debrief init LOG` writes one", err)
	}
	return Parse(string(text), path)
}

// Parse parses and validates text. path is used in error messages and to resolve relative paths.
func Parse(text, path string) (*Project, error) {
	p := &Project{Path: path}
	d := &decoder{path: path}
	d.decodeRecord(d.parse(text), p.buildSchema(d))
	if d.err != nil {
		return nil, d.err
	}
	if cycle, ok := errors.AsType[*expr.CycleError](p.MapDefinitions().CheckCycles()); ok {
		for _, c := range p.Concepts {
			if c.Name == cycle.Name {
				return nil, p.LocateError(c.Condition, cycle)
			}
		}
	}
	return p, nil
}

// buildSchema maps each top-level key of a project file to its target in p.
func (p *Project) buildSchema(d *decoder) record {
	c, attribution := &p.Columns, &p.Attribution
	return record{
		"version": func(n ast.Node) {
			if version := d.decodeNumber(n); version > Version {
				d.fail(n, "this file has format version %v, and this debrief reads up to %d; upgrade debrief", version, Version)
			} else if version != Version {
				d.fail(n, "there is no format version %v; write version: %d", version, Version)
			}
		},
		"logs":   (*filePaths)(&p.LogPaths),
		"msgs":   (*filePaths)(&p.MsgPaths),
		"ignore": &p.IgnorePatterns,
		"columns": record{"time": &c.Time, "run": &c.Run, "action": &c.Action, "task": &c.Task, "start": &c.Start, "end": &c.End,
			"distance": &c.Distance, "source": &c.Source, "destination": &c.Destination, "object": &c.Object, "person": &c.Person, "status": &c.Status},
		"task":        record{"success": &p.Task.Success, "purported": &p.Task.PurportedTime, "limit": (*nonNegative)(&p.Task.LimitSeconds)},
		"attribution": record{"map": (*filePath)(&attribution.MapPath), "model": (*filePath)(&attribution.ModelPath), "ratings": (*filePath)(&attribution.RatingsPath)},
		"actions": entryFunc(func(name string, _, n ast.Node) {
			a := Action{Name: name}
			d.decodeRecord(n, record{"when": &a.Condition, "say": &a.Phrase, "also": &a.Aliases})
			p.Actions = append(p.Actions, a)
		}),
		"concepts": entryFunc(func(name string, key, n ast.Node) {
			c := Concept{Name: name}
			if expr.FormatName(name) != name {
				d.fail(key, "expressions cannot use %q as a name; use letters, digits and _, and put the phrase under the key say", name)
			}
			d.decodeDefinition(key, n, "when", &c.Condition, record{"say": &c.Phrase, "not": &c.NegatedPhrase})
			p.Concepts = append(p.Concepts, c)
		}),
		"assumptions": entryFunc(func(name string, key, n ast.Node) {
			a := Assumption{Name: name, Weight: 1}
			d.decodeDefinition(key, n, "holds", &a.Condition,
				record{"say": &a.Phrase, "not": &a.NegatedPhrase, "affects": &a.AffectedNames, "group": &a.Group, "weight": (*nonNegative)(&a.Weight)})
			p.Assumptions = append(p.Assumptions, a)
		}),
		"progress": entryFunc(func(name string, key, n ast.Node) {
			measure := Progress{Name: name, Weight: 1}
			d.decodeDefinition(key, n, "value", &measure.Value, record{"weight": (*nonNegative)(&measure.Weight)})
			p.Progress = append(p.Progress, measure)
		}),
		"objects": entryFunc(func(name string, _, n ast.Node) {
			p.Objects = append(p.Objects, Object{name, d.decodeList(n, d.decodeText)})
		}),
		"activities": entryFunc(func(name string, key, n ast.Node) {
			a := ActivitySource{Name: name}
			d.decodeRecord(n, record{"model": (*filePath)(&a.ModelPath), "labels": &a.LabelColumn, "signals": &a.SignalPatterns, "say": &a.Actor})
			if a.ModelPath == "" && a.LabelColumn == "" {
				d.fail(key, "activities.%s needs a saved model or a column of labels; add model: FILE or labels: COLUMN", name)
			}
			p.Activities = append(p.Activities, a)
		}),
		"subtasks": entryFunc(func(name string, key, n ast.Node) {
			s := Subtask{name, d.decodeText(n)}
			if s.Phrase == "" {
				d.fail(key, "subtask %s has an empty name; write it after the colon", name)
			}
			p.Subtasks = append(p.Subtasks, s)
		}),
		"places": entryFunc(func(name string, _, n ast.Node) {
			location := Location{Name: name}
			d.decodeRecord(n, record{"at": &location.Position, "also": &location.Aliases})
			p.Locations = append(p.Locations, location)
		}),
	}
}
