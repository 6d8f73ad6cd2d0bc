// Package parallel runs independent jobs on all cores.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls job(0) to job(n-1) concurrently and waits for them. Each job must write only the result at its index, so that results do
// not depend on the core count. A panic in a job is raised again in the calling goroutine, so that its deferred functions run.
func For(n int, job func(i int)) {
	var nextIndex atomic.Int64
	var firstPanic atomic.Pointer[string]
	runJobs := func() {
		defer func() {
			if cause := recover(); cause != nil {
				firstPanic.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
				nextIndex.Store(int64(n))
			}
		}()
		for i := int(nextIndex.Add(1)) - 1; i < n; i = int(nextIndex.Add(1)) - 1 {
			job(i)
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(runJobs)
	}
	runJobs()
	workers.Wait()
	if firstPanic.Load() != nil {
		panic(*firstPanic.Load())
	}
}

// Map returns the result of job for each item, in order.
func Map[In, Out any](items []In, job func(In) Out) []Out {
	results := make([]Out, len(items))
	For(len(items), func(i int) { results[i] = job(items[i]) })
	return results
}
