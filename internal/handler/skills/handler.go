// Package skills discovers skills in unlabeled runs, and learns and replays their movements.
package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/activity/skill"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Handler serves the skill commands. It is safe for concurrent use.
type Handler struct{ session *session.Session }

// New returns the handler for s.
func New(s *session.Session) *Handler { return &Handler{s} }

// savedSkills is the content of a file of discovered skills.
type savedSkills struct{ skill.Library }

var skillsFile = modelfile.Format[savedSkills]{Kind: "repertoire", Version: 1, SaveCommand: "debrief skill discover"}

func readSkills(path string) (*savedSkills, error) {
	saved, err := skillsFile.Read(path)
	if err != nil {
		return nil, err
	} else if err := saved.Validate(); err != nil {
		return nil, skillsFile.WrapContentError(path, err)
	}
	return saved, nil
}

// ModelFormat is the format of discovered skills.
var ModelFormat = session.ModelFormat{Matches: skillsFile.MatchesFile, Column: "skill",
	ReadLabeler: func(path string) (session.Labeler, error) { return readSkills(path) }}

func (s *savedSkills) ListSignals() []string { return listNames(s.Signals) }

func (s *savedSkills) GetColumns() project.Columns { return project.Columns{} }

func (s *savedSkills) LabelRuns(ctx context.Context, _ *session.Session, log *runlog.Log, _ project.ActivitySource) (session.Segmentation, error) {
	m, err := readSkillMotion(log, s.Signals)
	if err != nil {
		return session.Segmentation{}, err
	}
	return session.Segmentation{Stream: m.Source, Labels: s.ListLabels(), Runs: s.segmentRuns(ctx, m)}, ctx.Err()
}

func (s *savedSkills) segmentRuns(ctx context.Context, m *skillMotion) [][]motion.Segment {
	runs := make([][]motion.Segment, len(m.Log.Runs))
	parallel.For(len(runs), func(run int) {
		if frames := m.readFrames(run); ctx.Err() == nil && frames.Len() > 0 && !motion.IsMostlyMissing(frames.Row(0)) {
			runs[run] = s.Segment(frames)
		}
	})
	return runs
}

// DiscoverOptions configures skill discovery. The zero value infers everything from the logs.
type DiscoverOptions struct {
	// Signals are patterns for the input signals. The default is the largest group that moves together.
	Signals []string
	// Object is the effector whose endpoints are clustered. The default is the object that travels farthest.
	Object        string
	MaxSkillCount int
	PeriodSeconds float64 // the window that steps are averaged over
	// Output is the path of the saved skills, and Plot that of an SVG of the runs. Either may be empty.
	Output, Plot string
}

// Discover segments the runs into recurring skills, or into the saved skills if the session has a model.
func (h *Handler) Discover(ctx context.Context, options DiscoverOptions) (*answer.Skills, error) {
	if options.MaxSkillCount < 0 || options.MaxSkillCount > skill.MaxSkills || !(options.PeriodSeconds >= 0) || math.IsInf(options.PeriodSeconds, 0) {
		return nil, session.UsageError(fmt.Sprintf("--max-skills must be from 1 to %d, and --period a number of seconds", skill.MaxSkills))
	} else if h.session.Options.Model != "" && (options.Signals != nil || options.MaxSkillCount > 0 || options.PeriodSeconds > 0 || options.Output != "") {
		return nil, session.UsageError("saved skills are fixed; leave out -m, or --signals, --max-skills, --period and -o")
	} else if err := errors.Join(skillsFile.CheckTarget(options.Output), checkPlotPath(options.Plot, options.Output)); err != nil {
		return nil, err
	}
	result := discovery{isNew: h.session.Options.Model == "", modelPath: cmp.Or(options.Output, h.session.Options.Model)}
	var saved *savedSkills
	var err error
	if result.isNew {
		saved, result.excludedSignals, err = h.discoverSkills(ctx, options)
	} else {
		saved, err = readSkills(h.session.Options.Model)
	}
	if err != nil {
		return nil, err
	}
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	m, err := readSkillMotion(log, saved.Signals)
	if err != nil {
		return nil, err
	}
	result.labels, result.signals, result.runs = saved.ListLabels(), saved.ListSignals(), saved.segmentRuns(ctx, m)
	result.traits = saved.FindDistinctiveFeatures(groupOccurrences(result, m.readFrames))
	if err := h.findAnchors(m.Steps, options.Object, &result); err != nil {
		return nil, err
	}
	f := formatter{phrase.NewFormatter(h.session)}
	f.Steps = m.Steps
	description := f.describeSkills(result)
	if err = ctx.Err(); err == nil && options.Output != "" {
		err = skillsFile.Write(ctx, options.Output, saved)
	}
	if err == nil && options.Plot != "" {
		err = writePlot(ctx, options.Plot, plotSkills(description))
	}
	return description, err
}

func (h *Handler) discoverSkills(ctx context.Context, options DiscoverOptions) (_ *savedSkills, excluded []string, err error) {
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, nil, err
	}
	signals, err := h.selectSignals(log, options.Signals)
	if err != nil {
		return nil, nil, err
	}
	var personSignals []string
	if options.Signals == nil {
		signals, personSignals = splitPersonSignals(signals)
	}
	m, err := readSkillMotion(log, signals)
	if err != nil {
		return nil, nil, err
	}
	h.session.ReportStage("finding skills")
	runs := parallel.Map(numeric.MakeIndexes(len(log.Runs)), m.readFrames)
	library, excluded, err := skill.Discover(ctx, signals, runs, skill.Options{UseAllSignals: options.Signals != nil, MaxSkills: options.MaxSkillCount, PeriodSeconds: options.PeriodSeconds, Seed: h.session.Seed})
	if err != nil {
		return nil, nil, err
	}
	return &savedSkills{*library}, append(excluded, personSignals...), nil
}

// groupOccurrences returns the frames of each label's segments.
func groupOccurrences(d discovery, readFrames func(run int) motion.Frames) [][]motion.Frames {
	occurrences := make([][]motion.Frames, len(d.labels))
	for run, segments := range d.runs {
		f := readFrames(run)
		for _, s := range segments {
			i := slices.Index(d.labels, s.Label)
			occurrences[i] = append(occurrences[i], f.Slice(s.From, s.To))
		}
	}
	return occurrences
}

// findAnchors selects the effector among the objects of d.signals. Any object with a position can be a reference frame.
func (h *Handler) findAnchors(steps *runlog.Steps, object string, d *discovery) error {
	d.anchors = make([][]skill.Anchor, len(d.labels))
	body := h.findPositionedObjects(steps)
	effector, err := findObject(body, object, "--object")
	if err != nil || body.Objects == nil {
		return err
	}
	reader, _ := body.NewReader(steps) // cannot fail: body was built from steps
	occurrences := groupOccurrences(*d, func(run int) motion.Frames { return reader.ReadFrames(steps.Source.GetRowRange(run)) })
	allOccurrences := slices.Concat(occurrences...)
	if effector < 0 {
		effector = skill.NewScene(restrictEffectors(body, func(signal string) bool { return slices.Contains(d.signals, signal) }), -1, allOccurrences).Effector
	}
	if effector >= 0 {
		scene := skill.NewScene(body, effector, allOccurrences)
		d.effector = body.Objects[effector].Name
		d.anchors = parallel.Map(occurrences, func(frames []motion.Frames) []skill.Anchor { return scene.FindAnchors(frames, scene.ListReferences()) })
	}
	return nil
}

// Rename applies changes of the form OLD=NEW to the skills saved at path, and returns all their names.
// Skills that get the same name are merged.
func Rename(ctx context.Context, path string, changes []string) ([]string, error) {
	saved, err := readSkills(path)
	if err != nil {
		return nil, err
	}
	oldNames := slices.Clone(saved.Names) // so that two names can be swapped
	for _, change := range changes {
		oldName, newName, _ := strings.Cut(change, "=")
		oldName, newName = strings.TrimSpace(oldName), words.StripControlChars(newName)
		if newName == "" {
			return nil, session.UsageError(fmt.Sprintf("%q gives no new name; write it as in %s=reach", change, oldNames[0]))
		} else if !slices.Contains(oldNames, oldName) {
			return nil, session.UsageError(fmt.Sprintf("%s has no skill %s; %s", path, oldName, words.FormatSuggestion(oldName, oldNames)))
		}
		for i := range oldNames {
			if oldNames[i] == oldName {
				saved.Names[i] = newName
			}
		}
	}
	return saved.ListLabels(), skillsFile.Write(ctx, path, saved)
}
