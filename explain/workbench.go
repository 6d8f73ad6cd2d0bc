// Package explain is debrief's entry point. A [Workbench] opens a robot's logs, builds models of them on first use,
// and answers questions in English.
//
//	w, err := explain.Open(explain.Options{Logs: []string{"runs/"}})
//	a, err := w.Ask(ctx, explain.Question{Text: "when do you charge?"})
//	fmt.Print(a.Text())
package explain

import (
	"context"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/handler/diagnose"
	"github.com/debrief-workbench/debrief/internal/handler/forecast"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
	"github.com/debrief-workbench/debrief/internal/handler/queries"
	"github.com/debrief-workbench/debrief/internal/handler/ratings"
	"github.com/debrief-workbench/debrief/internal/handler/recognition"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/handler/skills"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/timeline"
)

// Options selects the logs, the project file and the saved model.
type Options = session.Options

// A UsageError reports a request that is invalid regardless of the logs' content.
type UsageError = session.UsageError

// modelFormats lists every kind of saved model that -m accepts.
var modelFormats = map[session.ModelKind]session.ModelFormat{
	session.PolicyModel:   rules.ModelFormat,
	session.NetworkModel:  tasks.ModelFormat,
	session.ForecastModel: forecast.ModelFormat,
	session.ActivityModel: recognition.ModelFormat,
	session.SkillModel:    skills.ModelFormat,
	session.RatingModel:   ratings.ModelFormat,
}

// A Workbench answers questions about one robot's logs. Each handler serves one model's queries and commands.
// It is safe for concurrent use.
type Workbench struct {
	Session     *session.Session
	Rules       *rules.Handler
	Tasks       *tasks.Handler
	Forecast    *forecast.Handler
	Diagnose    *diagnose.Handler
	Recognition *recognition.Handler
	Skills      *skills.Handler
	Ratings     *ratings.Handler
	Logs        *logs.Handler
	Queries     *queries.Handler

	routes     map[query.Kind]route
	parser     session.Lazy[*questionParser]
	aliases    aliasCache
	actorViews session.LazyMap[actorView, *Workbench]
}

// Open reads the project file and the saved model. Logs are read when they are first needed.
func Open(options Options) (*Workbench, error) {
	s, err := session.Open(options, modelFormats)
	if err != nil {
		return nil, err
	}
	return newWorkbench(s), nil
}

// OpenRatings is [Open] for the attribution commands, some of which need no logs.
func OpenRatings(options Options, mapOptions ratings.MapOptions) (*ratings.Handler, error) {
	return ratings.Open(options, mapOptions, modelFormats)
}

func newWorkbench(s *session.Session) *Workbench {
	w := &Workbench{Session: s, Rules: rules.New(s), Tasks: tasks.New(s), Forecast: forecast.New(s), Recognition: recognition.New(s),
		Skills: skills.New(s), Ratings: ratings.New(s), Queries: queries.New(s)}
	w.Diagnose = diagnose.New(s, w.Rules, w.Tasks, w.Forecast)
	w.Logs = logs.New(s, w.Rules, w.Diagnose)
	w.routes = w.buildRoutes()
	return w
}

// LoadTimelines returns what screens and reports show of each run. The result caches what all runs share, so keep it.
func (w *Workbench) LoadTimelines(ctx context.Context) (*timeline.Timelines, error) {
	return timeline.Load(ctx, w.Session, w.Rules, w.Tasks, w.Forecast)
}
