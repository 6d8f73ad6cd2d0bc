package numeric

import (
	"math"

	"github.com/viterin/vek"
	"github.com/viterin/vek/vek32"
)

// AdamOptions are the constant hyperparameters of [Adam]. The learning rate is a parameter of each step.
type AdamOptions struct {
	// Beta1 and Beta2 are the decay rates, in [0, 1), of the moving averages of the gradient and of its square.
	Beta1, Beta2 float64
	// Epsilon is added to the root of the second moment before bias correction, and must be positive.
	Epsilon float64
	// WeightDecay is decoupled from the gradient: a step multiplies the weights by 1 − learningRate × WeightDecay.
	WeightDecay float64
}

// Adam is the optimizer of Kingma and Ba (2015), in SIMD operations. It is not safe for concurrent use.
type Adam[T float32 | float64] struct {
	options   AdamOptions
	ops       vectorOps[T]
	stepCount float64
	// The moments omit their factors 1 − Beta1 and 1 − Beta2, which saves two passes. Step applies them to scalars instead.
	weights, firstMoments, secondMoments, scratch []T
}

// vectorOps are the functions of vek or vek32, which are not generic.
type vectorOps[T float32 | float64] struct {
	add, subtract        func(x, y []T)
	addScalar, scale     func(x []T, a T)
	multiplyTo, divideTo func(out, x, y []T) []T
	sqrtTo               func(out, x []T) []T
}

// NewAdam returns an optimizer that updates weights in place.
func NewAdam[T float32 | float64](weights []T, options AdamOptions) *Adam[T] {
	n := len(weights)
	a := &Adam[T]{options: options, weights: weights, firstMoments: make([]T, n), secondMoments: make([]T, n), scratch: make([]T, n)}
	switch ops := any(&a.ops).(type) {
	case *vectorOps[float32]:
		*ops = vectorOps[float32]{vek32.Add_Inplace, vek32.Sub_Inplace, vek32.AddNumber_Inplace, vek32.MulNumber_Inplace,
			vek32.Mul_Into, vek32.Div_Into, vek32.Sqrt_Into}
	case *vectorOps[float64]:
		*ops = vectorOps[float64]{vek.Add_Inplace, vek.Sub_Inplace, vek.AddNumber_Inplace, vek.MulNumber_Inplace,
			vek.Mul_Into, vek.Div_Into, vek.Sqrt_Into}
	}
	return a
}

// Step moves the weights against gradient, which must have their length and is overwritten.
func (a *Adam[T]) Step(gradient []T, learningRate float64) {
	a.stepCount++
	ops, beta1, beta2 := &a.ops, a.options.Beta1, a.options.Beta2
	correction := (1 - beta1) / (1 - math.Pow(beta1, a.stepCount)) / math.Sqrt((1-beta2)/(1-math.Pow(beta2, a.stepCount)))
	ops.scale(a.firstMoments, T(beta1))
	ops.add(a.firstMoments, gradient)
	ops.scale(a.secondMoments, T(beta2))
	ops.add(a.secondMoments, ops.multiplyTo(a.scratch, gradient, gradient))
	ops.addScalar(ops.sqrtTo(a.scratch, a.secondMoments), T(a.options.Epsilon/math.Sqrt(1-beta2)))
	update := ops.divideTo(gradient, a.firstMoments, a.scratch)
	ops.scale(update, T(learningRate*correction))
	ops.scale(a.weights, T(1-learningRate*a.options.WeightDecay))
	ops.subtract(a.weights, update)
}
