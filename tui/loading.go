package tui

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/timeline"
	"github.com/debrief-workbench/debrief/internal/words"
)

// models caches the results that several screens use. Per-run values are keyed by run ID.
type models struct {
	*source     // nil until the logs are read
	jobs        *jobRunner
	hasBaseline bool

	timeline         asyncValue[*answer.Timeline]
	forecast         asyncValue[*answer.Series]
	diagnosis        asyncValue[*answer.Diagnoses]
	suspectDiagnoses asyncValue[map[string]*answer.Diagnoses]
	policy           asyncValue[*timeline.PolicyView]
	signals          asyncValue[[]timeline.Signal]
	completions      asyncValue[timeline.Completions]
}

// loadTimeline returns nil while the timeline is pending.
func (m *models) loadTimeline(run int) *answer.Timeline {
	runTimeline, _ := m.timeline.load(m, cacheKey{m.Runs[run].Run}, "laying out the run", func(_ context.Context, s *source) (*answer.Timeline, error) { return s.BuildTimeline(run), nil })
	return runTimeline
}

func (m *models) loadForecast(run int) *answer.Series {
	const maxPointCount = 600
	series, _ := m.forecast.load(m, cacheKey{m.Runs[run].Run}, "forecasting", func(ctx context.Context, s *source) (*answer.Series, error) {
		return s.Forecast(ctx, run, maxPointCount)
	})
	return series
}

func (m *models) loadSuspectDiagnoses() (map[string]*answer.Diagnoses, error) {
	return m.suspectDiagnoses.load(m, cacheKey{}, "diagnosing", func(ctx context.Context, s *source) (map[string]*answer.Diagnoses, error) {
		return s.workbench.Diagnose.DiagnoseEach(ctx)
	})
}

// isSuspect reports whether run failed or may have failed.
func (m *models) isSuspect(run answer.RunSummary) bool {
	return run.HasFailed || run.Result == unknownText || m.hasBaseline
}

// loadDiagnosis diagnoses all suspect runs of a small log together, because learning the baseline dominates the cost.
func (m *models) loadDiagnosis(run int) (*answer.Diagnoses, error) {
	const maxBatchRunCount = 50
	id := m.Runs[run].Run
	if m.isSuspect(m.Runs[run]) && (m.suspectDiagnoses.isLoaded(m.source) || len(m.Runs) <= maxBatchRunCount) {
		if diagnoses, err := m.loadSuspectDiagnoses(); err != nil || diagnoses[id] != nil {
			return diagnoses[id], err
		}
	}
	return m.diagnosis.load(m, cacheKey{id}, "diagnosing", func(ctx context.Context, s *source) (*answer.Diagnoses, error) {
		return s.workbench.Diagnose.Diagnose(ctx, id, true)
	})
}

// loadFindings returns nil for a run that is not suspect, unless the Diagnosis screen has requested its diagnosis.
func (m *models) loadFindings(run int) []answer.Finding {
	if m.isSuspect(m.Runs[run]) || m.diagnosis.key == (cacheKey{m.Runs[run].Run}) {
		if d, err := m.loadDiagnosis(run); err == nil && len(d.Runs) > 0 {
			return d.Runs[0].Findings
		}
	}
	return nil
}

func (m *models) loadPolicy() (*timeline.PolicyView, error) {
	return m.policy.load(m, cacheKey{}, "finding rules", func(ctx context.Context, s *source) (*timeline.PolicyView, error) { return s.BuildPolicyView(ctx) })
}

func (m *models) loadSignals() []timeline.Signal {
	signals, _ := m.signals.load(m, cacheKey{}, "listing signals", func(_ context.Context, s *source) ([]timeline.Signal, error) { return s.ListSignals(), nil })
	return signals
}

func (m *models) loadCompletions() timeline.Completions {
	completions, _ := m.completions.load(m, cacheKey{}, "gathering words", func(ctx context.Context, s *source) (timeline.Completions, error) {
		return s.workbench.ListCompletions(ctx)
	})
	return completions
}

// A source is one snapshot of the logs. A new one replaces it when they change.
type source struct {
	*timeline.Timelines
	workbench   *explain.Workbench
	fingerprint string

	mu       sync.Mutex
	warnings answer.Blocks
}

func (u *ui) openSource() (_ *source, err error) {
	s, options := &source{}, u.config.Options
	options.Warn, options.Progress = s.addWarning, u.jobs.setProgress
	if s.workbench, err = explain.Open(options); err != nil {
		return nil, err
	}
	s.fingerprint = s.workbench.Session.ComputeFingerprint()
	return s, nil
}

func (s *source) read(ctx context.Context) (_ *source, err error) {
	s.Timelines, err = s.workbench.LoadTimelines(ctx)
	return s, err
}

func (s *source) addWarning(warning string) {
	const maxWarningCount = 200
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.warnings) < maxWarningCount && !slices.ContainsFunc(s.warnings, func(b answer.Block) bool { return b.Text == warning }) {
		s.warnings = append(s.warnings, answer.Block{Role: answer.RoleListItem, Text: warning})
	}
}

func (s *source) getWarnings() answer.Blocks {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.warnings)
}

// load reads the logs for the first time. An error ends the program, which has nothing to show.
func (u *ui) load(s *source) {
	u.jobs.start("reading", s.read, func(_ *source, err error) {
		if err == nil {
			u.view.cursor, err = s.ParseCursor(u.config.Run, u.config.At)
		}
		if err != nil {
			u.fatalErr = err
			u.app.Stop()
			return
		}
		u.models.source = s
		if len(s.Runs) == 1 || u.config.Run != "" || u.config.At != "" {
			u.showTab(timelineTab)
			u.view.needsFindingSeek = u.config.At == ""
		}
		if warningCount := len(s.getWarnings()); warningCount > 0 {
			u.prompt.notice = "Reading the logs gave " + words.FormatCount(warningCount, "warning") + "; press 7 to see."
		}
		if u.config.FollowInterval > 0 && s.fingerprint != "" {
			go u.followLogs(s.workbench, s.fingerprint)
		}
	})
}

// followLogs rereads the logs when their fingerprint has changed and no job is running.
// It then sleeps for three times the duration of the read, which limits the CPU load of following a large log.
func (u *ui) followLogs(workbench *explain.Workbench, fingerprint string) {
	for delay := u.config.FollowInterval; ; {
		select {
		case <-u.jobs.ctx.Done():
			return
		case <-time.After(delay):
		}
		startTime := time.Now()
		if current := workbench.Session.ComputeFingerprint(); current != fingerprint && current != "" && !u.isFollowPaused.Load() && u.jobs.runningCount.Load() == 0 {
			s, err := recoverPanic(u.jobs.ctx, func(ctx context.Context) (*source, error) {
				s, err := u.openSource()
				if err != nil {
					return nil, err
				}
				return s.read(ctx)
			})
			fingerprint = current
			if err == nil {
				workbench, fingerprint = s.workbench, s.fingerprint
			}
			u.jobs.post(func() { u.replaceSource(s, err) })
		}
		delay = max(u.config.FollowInterval, 3*time.Since(startTime))
	}
}

// replaceSource switches to s. A cursor at the end of the last run moves to the new end.
func (u *ui) replaceSource(s *source, err error) {
	if err != nil {
		u.prompt.notice = "Showing the logs as they were: " + err.Error()
		return
	}
	old, runTimeline := u.models.source, u.models.timeline.value
	isAtEnd := u.view.cursor.Run == len(old.Runs)-1 && runTimeline != nil && len(runTimeline.Times) > 0 && u.view.cursor.At >= runTimeline.Times[len(runTimeline.Times)-1]
	u.models.source, u.followStatus = s, "live"
	if isAtEnd {
		u.view.cursor = timeline.Cursor{Run: len(s.Runs) - 1, At: s.GetTimeRange(len(s.Runs) - 1).To}
	} else {
		u.view.cursor.Run = max(0, slices.IndexFunc(s.Runs, func(r answer.RunSummary) bool { return r.Run == old.Runs[u.view.cursor.Run].Run }))
	}
	if len(s.Runs) < len(old.Runs) || !slices.EqualFunc(old.Runs, s.Runs[:len(old.Runs)], func(a, b answer.RunSummary) bool { return a.Run == b.Run }) {
		u.conversation.lastReply = nil // its evidence refers to runs by index
	}
}
