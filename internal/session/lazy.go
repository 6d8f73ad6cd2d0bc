package session

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Lazy builds a value once. Errors are not cached, so a canceled call can be retried. The zero value is ready for use.
type Lazy[T any] struct {
	value    atomic.Pointer[T]
	initLock sync.Once
	lock     chan struct{} // a mutex whose waiters can be canceled
}

// Load returns the value, and calls build if there is none yet. A caller that waits for another's build returns when its own ctx ends.
func (l *Lazy[T]) Load(ctx context.Context, build func(context.Context) (T, error)) (value T, err error) {
	if !l.IsLoaded() {
		l.initLock.Do(func() { l.lock = make(chan struct{}, 1) })
		select {
		case l.lock <- struct{}{}:
			defer func() { <-l.lock }()
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
	if cached := l.value.Load(); cached != nil {
		return *cached, nil
	} else if value, err = build(ctx); err == nil {
		l.Store(value)
	}
	return value, err
}

// Store sets the value.
func (l *Lazy[T]) Store(value T) { l.value.Store(&value) }

// IsLoaded reports whether the value has been built.
func (l *Lazy[T]) IsLoaded() bool { return l.value.Load() != nil }

// A LazyMap has one [Lazy] value for each key. The zero value is ready for use.
type LazyMap[K comparable, T any] struct{ entries sync.Map }

// Load is [Lazy.Load] on the entry for key.
func (m *LazyMap[K, T]) Load(ctx context.Context, key K, build func(context.Context) (T, error)) (T, error) {
	entry, _ := m.entries.LoadOrStore(key, new(Lazy[T]))
	return entry.(*Lazy[T]).Load(ctx, build)
}
