// Package budget bounds a search by a step count instead of a timeout, so that its result is the same on any machine.
package budget

import "context"

// pollIntervalSteps is the number of steps between checks of ctx.Err.
const pollIntervalSteps = 1 << 16

// A Budget limits a number of steps, each of a few machine operations. It is also exhausted when its context is done.
type Budget struct {
	ctx            context.Context
	remainingSteps int64
	nextPoll       int64
}

func New(ctx context.Context, steps int64) *Budget {
	return &Budget{ctx: ctx, remainingSteps: steps, nextPoll: steps}
}

// Spend deducts steps and reports whether the budget is not yet exhausted.
func (b *Budget) Spend(steps int) bool {
	b.remainingSteps -= int64(steps)
	if b.remainingSteps <= b.nextPoll {
		b.poll()
	}
	return b.remainingSteps >= 0
}

func (b *Budget) IsExhausted() bool { return b.remainingSteps < 0 }

func (b *Budget) poll() {
	b.nextPoll = b.remainingSteps - pollIntervalSteps
	if b.ctx.Err() != nil {
		b.remainingSteps = -1
	}
}
