package session

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestLazyWaiterReturnsWhenCanceled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lazy Lazy[int]
		release := make(chan struct{})
		go lazy.Load(t.Context(), func(context.Context) (int, error) {
			<-release
			return 7, nil
		})
		synctest.Wait()
		buildAgain := func(context.Context) (int, error) { return 8, nil }
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := lazy.Load(ctx, buildAgain); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("error of the waiting caller: expected DeadlineExceeded, actual %v", err)
		}
		close(release)
		if actual, err := lazy.Load(t.Context(), buildAgain); actual != 7 || err != nil {
			t.Errorf("expected the first build's value 7, actual %d (%v)", actual, err)
		}
	})
}

func TestLazyRetriesAfterError(t *testing.T) {
	var lazy Lazy[int]
	if _, err := lazy.Load(t.Context(), func(context.Context) (int, error) { return 1, io.EOF }); err != io.EOF || lazy.IsLoaded() {
		t.Fatalf("expected io.EOF and no value, actual %v and IsLoaded() = %v", err, lazy.IsLoaded())
	}
	if actual, _ := lazy.Load(t.Context(), func(context.Context) (int, error) { return 2, nil }); actual != 2 {
		t.Errorf("expected 2, actual %d", actual)
	}
}
