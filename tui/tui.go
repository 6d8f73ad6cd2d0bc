package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"github.com/debrief-workbench/debrief/explain"
)

// Config selects the logs to open and the terminal to use.
type Config struct {
	Options        explain.Options // Warn and Progress are overridden, because both are displayed on the screen
	Run, At        string          // the initial cursor, like --run and --at; if both are empty, several runs open as a list
	Greeting       string          // displayed above the list of runs and in the empty conversation
	FollowInterval time.Duration   // between checks for changed logs; 0 reads them once
	Screen         tcell.Screen    // defaults to the process's terminal
}

// Run displays the workbench until the user quits or ctx is canceled, and then restores the terminal.
func Run(ctx context.Context, config Config) error { return newUI(config).run(ctx) }

// A ui is the root primitive. Other goroutines may use only config, jobs and isFollowPaused.
type ui struct {
	*tview.Box
	config   Config
	app      *tview.Application
	surface  surface
	fatalErr error

	jobs         *jobRunner
	models       *models
	prompt       *prompt
	view         *viewport
	conversation *conversation

	tabs           []tab
	screen, modal  screen // modal, if not nil, covers screen
	teachScreen    *teachScreen
	isFollowPaused atomic.Bool
	followStatus   string // "live" once the logs have been reread
}

// A screen fills the space between the tabs and the prompt, and owns the state that no other screen uses.
type screen interface {
	draw(area)
	// listBindings returns the screen's keys, which take precedence over the global ones.
	listBindings() []binding
}

type tab struct {
	name   string
	screen screen
}

const runsTab, timelineTab = 0, 1

func newUI(config Config) *ui {
	u := &ui{Box: tview.NewBox(), config: config, app: tview.NewApplication(), jobs: &jobRunner{}}
	u.models = &models{jobs: u.jobs, hasBaseline: config.Options.Baseline != nil}
	u.prompt = &prompt{}
	u.view = &viewport{models: u.models, prompt: u.prompt}
	u.conversation = &conversation{models: u.models, prompt: u.prompt, view: u.view, greeting: config.Greeting}
	u.tabs = []tab{
		runsTab:     {"Runs", &runsScreen{ui: u}},
		timelineTab: {"Timeline", &timelineScreen{ui: u}},
		{"Diagnosis", &diagnosisScreen{ui: u}},
		{"Policy", &policyScreen{ui: u}},
		{"Task", &taskScreen{ui: u}},
		{"Activities", &activitiesScreen{ui: u}},
		{"Log", &logScreen{ui: u}},
	}
	u.showTab(runsTab)
	u.app.SetRoot(u, true).SetInputCapture(func(key *tcell.EventKey) *tcell.EventKey {
		u.jobs.runCallbacks()
		if key.Key() != wakeKey {
			u.handleKey(key)
		}
		return nil
	})
	return u
}

// An initializedScreen stops tview from calling Init again, which would discard the error.
type initializedScreen struct{ tcell.Screen }

func (initializedScreen) Init() error { return nil }

func (u *ui) run(ctx context.Context) error {
	src, err := u.openSource()
	if err != nil {
		return err
	}
	terminal := u.config.Screen
	if terminal == nil {
		terminal, err = tcell.NewScreen()
	}
	if err == nil {
		err = terminal.Init()
	}
	if err != nil {
		return fmt.Errorf("cannot use this terminal: %w; check TERM, or use `debrief ask` and `debrief report`", err)
	}
	jobContext, cancelJobs := context.WithCancel(ctx)
	defer cancelJobs()
	u.surface = surface{terminal: terminal, theme: newTheme(terminal.Colors() >= 8 && os.Getenv("NO_COLOR") == "")}
	u.jobs.attach(jobContext, terminal)
	u.load(src)
	defer context.AfterFunc(ctx, func() { u.app.QueueEvent(tcell.NewEventKey(tcell.KeyCtrlC, 0, tcell.ModCtrl)) })()
	u.app.SetScreen(initializedScreen{terminal}).EnableMouse(true).EnablePaste(true)
	return cmp.Or(u.app.Run(), u.fatalErr, context.Cause(ctx))
}

func (u *ui) Draw(terminal tcell.Screen) {
	const minWidth, minHeight = 40, 12
	width, height := terminal.Size()
	body := area{&u.surface, 0, 0, width, height}
	u.surface.mouseRegions = u.surface.mouseRegions[:0]
	u.jobs.frameDeadline = time.Now().Add(4 * time.Millisecond) // avoids flicker from fast jobs
	terminal.HideCursor()
	if width < minWidth || height < minHeight {
		body.drawText(0, 0, "Enlarge the window.", plainStyle)
		return
	}
	hintRow, promptRow := body.cutBottom(1), body.cutBottom(1)
	u.drawTabs(body.cutTop(1))
	if u.models.source == nil {
		body.drawText(1, 1, "Reading the logs…", plainStyle)
	} else {
		cmp.Or(u.modal, u.screen).draw(body)
	}
	u.prompt.draw(promptRow, body, u.jobs.formatStatus())
	u.drawHints(hintRow)
}

func (u *ui) drawTabs(row area) {
	x := 0
	for i, t := range u.tabs {
		label, style := fmt.Sprintf(" %d %s ", i+1, t.name), plainStyle
		if t.screen == u.screen {
			style = selectedStyle.Bold(true)
		} else if row.width < 74 {
			label = fmt.Sprintf(" %d ", i+1)
		}
		end := row.drawText(x, 0, label, style)
		row.crop(x, 0, end-x, 1).addClickHandler(func(int, int) { u.showTab(i) })
		x = end
	}
	if u.teachScreen != nil {
		x = row.drawText(x, 0, " t Teach ", plainStyle.Reverse(u.screen == u.teachScreen))
	}
	followStatus := u.followStatus
	if u.isFollowPaused.Load() {
		followStatus = "paused"
	}
	if x+len(followStatus) < row.width {
		row.drawTextRight(0, followStatus, dimStyle)
	}
}

func (u *ui) show(s screen) { u.screen, u.modal = s, nil }

func (u *ui) showTab(index int) { u.show(u.tabs[index].screen) }

// findActiveTab returns the index of the visible tab, or -1 on the teaching screen.
func (u *ui) findActiveTab() int {
	return slices.IndexFunc(u.tabs, func(t tab) bool { return t.screen == u.screen })
}

// startCommand runs work off the UI thread, then calls onSuccess with its result or shows its error.
func (u *ui) startCommand[T any](description string, work func(context.Context) (T, error), onSuccess func(T)) *job {
	return u.jobs.start(description, work, func(result T, err error) {
		if err != nil {
			u.prompt.showError(err)
		} else {
			onSuccess(result)
		}
	})
}

func (u *ui) MouseHandler() func(tview.MouseAction, *tcell.EventMouse, func(tview.Primitive)) (bool, tview.Primitive) {
	return func(action tview.MouseAction, event *tcell.EventMouse, _ func(tview.Primitive)) (bool, tview.Primitive) {
		if u.models.source == nil || action == tview.MouseMove && event.Buttons()&tcell.ButtonPrimary == 0 {
			return false, nil
		}
		x, y := event.Position()
		for _, region := range slices.Backward(u.surface.mouseRegions) {
			if x >= region.x && x < region.x+region.width && y >= region.y && y < region.y+region.height {
				region.handle(action, x-region.x, y-region.y)
				return true, nil
			}
		}
		return false, nil
	}
}

func (u *ui) PasteHandler() func(string, func(tview.Primitive)) { return u.prompt.paste }
