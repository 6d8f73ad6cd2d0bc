package parallel

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// The TUI restores the terminal in a deferred function, which runs only if the panic reaches its goroutine.
func TestForPropagatesPanicWithStack(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer func() {
		if actual := fmt.Sprint(recover()); !strings.Contains(actual, "job failed") || !strings.Contains(actual, "parallel_test.go") {
			t.Errorf("expected the job's panic value and stack, actual %s", actual)
		}
	}()
	For(100, func(int) { panic("job failed") })
}
