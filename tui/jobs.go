package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gdamore/tcell/v2"
)

// wakeKey is on no keyboard. Posting it makes tview redraw and, unlike QueueUpdate, never blocks after tview has stopped.
const wakeKey = tcell.KeyF64

// A jobRunner runs work off the UI thread.
type jobRunner struct {
	ctx                         context.Context
	terminal                    tcell.Screen
	pendingCallbacks            chan func()
	runningCount                atomic.Int32
	progressDone, progressTotal atomic.Int64

	// Only the UI thread uses these.
	jobs          []*job
	retryCount    int       // requests to restart canceled jobs
	frameDeadline time.Time // the current frame waits for results until then
}

type job struct {
	description string
	startTime   time.Time
	cancel      context.CancelFunc
	finished    chan struct{} // closed when result and err are set
	result      any
	err         error
}

func (j *job) wait() {
	if j != nil {
		<-j.finished
	}
}

func (r *jobRunner) attach(ctx context.Context, terminal tcell.Screen) {
	r.ctx, r.terminal, r.pendingCallbacks = ctx, terminal, make(chan func(), 64)
	go func() {
		for tick := time.Tick(spinnerInterval); ctx.Err() == nil; <-tick {
			if len(r.pendingCallbacks) > 0 || r.runningCount.Load() > 0 {
				r.wake()
			}
		}
	}()
}

func (r *jobRunner) wake() { r.terminal.PostEvent(tcell.NewEventKey(wakeKey, 0, tcell.ModNone)) }

// post queues callback for the UI thread.
func (r *jobRunner) post(callback func()) {
	select {
	case r.pendingCallbacks <- callback:
		r.wake()
	case <-r.ctx.Done():
	}
}

func (r *jobRunner) runCallbacks() {
	for range len(r.pendingCallbacks) {
		(<-r.pendingCallbacks)()
	}
}

// start runs work in a goroutine, then calls onDone with its result on the UI thread.
func (r *jobRunner) start[T any](description string, work func(context.Context) (T, error), onDone func(T, error)) *job {
	ctx, cancel := context.WithCancel(r.ctx)
	j := &job{description: description, startTime: time.Now(), cancel: cancel, finished: make(chan struct{})}
	r.jobs = append(r.jobs, j)
	r.runningCount.Add(1)
	go func() {
		defer cancel()
		result, err := recoverPanic(ctx, work)
		j.result, j.err = result, err
		close(j.finished)
		r.setProgress("", 0, 0)
		r.post(func() {
			r.runningCount.Add(-1)
			r.jobs = slices.DeleteFunc(r.jobs, func(other *job) bool { return other == j })
			onDone(result, err)
		})
	}()
	return j
}

// recoverPanic returns a panic in work as an error. Off the UI thread, a panic would leave the terminal in raw mode.
func recoverPanic[T any](ctx context.Context, work func(context.Context) (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error: a background job panicked (%v); please report it", p)
		}
	}()
	return work(ctx)
}

func (r *jobRunner) cancelAll() {
	for _, j := range r.jobs {
		j.cancel()
	}
}

func (r *jobRunner) setProgress(_ string, done, total int64) {
	r.progressDone.Store(done)
	r.progressTotal.Store(total)
}

const spinnerInterval = 120 * time.Millisecond

// formatStatus describes the oldest job, or returns "" if none has run long enough to be noticed.
func (r *jobRunner) formatStatus() string {
	if len(r.jobs) == 0 || time.Since(r.jobs[0].startTime) < 2*spinnerInterval {
		return ""
	}
	spinner := []rune("⠋⠙⠸⢰⣠⣄⡆⠇")
	text := fmt.Sprintf("%c %s", spinner[int(time.Since(r.jobs[0].startTime)/spinnerInterval)%len(spinner)], r.jobs[0].description)
	if total := r.progressTotal.Load(); total > 0 {
		text += fmt.Sprintf(" %d%%", min(99, 100*r.progressDone.Load()/total))
	}
	return text + " (Esc stops)"
}

func (r *jobRunner) await(j *job) (isFinished bool) {
	select {
	case <-j.finished:
	case <-time.After(time.Until(r.frameDeadline)):
	}
	select {
	case <-j.finished:
		return true
	default:
		return false
	}
}

var errPending = errors.New("working on it")

// A cacheKey holds the inputs of a cached computation. Its elements must be comparable.
type cacheKey [4]any

// An asyncValue is computed by a job on first use, and again when its key or the source changes.
type asyncValue[T any] struct {
	value T // zero if err is not nil
	err   error

	key        cacheKey
	source     *source
	retryCount int
	job        *job
}

// load returns errPending until the job finishes. key[0] is the value's subject, such as a run: while that is unchanged,
// load returns the previous value instead, which avoids flicker.
func (v *asyncValue[T]) load(m *models, key cacheKey, description string, work func(context.Context, *source) (T, error)) (T, error) {
	needsRetry := v.retryCount != m.jobs.retryCount && errors.Is(v.err, context.Canceled)
	if src := m.source; v.source != src || v.key != key || needsRetry {
		if v.source == nil || v.key[0] != key[0] || errors.Is(v.err, context.Canceled) {
			v.err = errPending
		}
		if v.job != nil {
			v.job.cancel()
		}
		v.key, v.source, v.retryCount = key, src, m.jobs.retryCount
		v.job = m.jobs.start(description, func(ctx context.Context) (T, error) { return work(ctx, src) }, func(T, error) {})
	}
	if v.job != nil && m.jobs.await(v.job) {
		v.value, v.err = v.job.result.(T), v.job.err
		v.job, v.retryCount = nil, m.jobs.retryCount
	}
	if v.err != nil {
		v.value = *new(T)
	}
	return v.value, v.err
}

func (v *asyncValue[T]) isLoaded(src *source) bool {
	return v.source == src && v.job == nil && v.err == nil
}

// A memo caches the last result of a computation that is too slow for every frame but too fast to need a job.
type memo[T any] struct {
	key   cacheKey
	value *T
}

func (m *memo[T]) get(key cacheKey, compute func() T) T {
	if m.value == nil || m.key != key {
		m.key, m.value = key, new(compute())
	}
	return *m.value
}
