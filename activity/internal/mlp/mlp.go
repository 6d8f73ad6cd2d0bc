// Package mlp is a classifier with one hidden layer, small enough to train in a second.
package mlp

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/viterin/vek/vek32"

	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

const (
	hiddenUnits         = 64
	batchSize           = 64
	initialLearningRate = 3e-3
	weightDecay         = 0.2
	dropoutRate         = 0.5
	stepCount           = 1000
)

// A Network has one row of weights per unit of its two layers. The last weight of a row is the bias.
type Network struct {
	InputCount int                       `json:"inputs"`
	Hidden     modelfile.Packed[float32] `json:"hidden"`
	Output     modelfile.Packed[float32] `json:"output"`
}

// CountClasses returns the number of outputs, or 0 if the weight counts are inconsistent with InputCount.
func (n *Network) CountClasses() int {
	if len(n.Hidden) != hiddenUnits*(n.InputCount+1) || len(n.Output)%(hiddenUnits+1) != 0 {
		return 0
	}
	return len(n.Output) / (hiddenUnits + 1)
}

// Predict sets out to each class's log-probability.
func (n *Network) Predict(out, input []float32) {
	var activations [hiddenUnits + 1]float32
	n.forward(out, activations[:], input)
}

func (n *Network) forward(out, activations, input []float32) {
	for u := range hiddenUnits {
		row := n.Hidden[u*(n.InputCount+1):]
		activations[u] = max(0, vek32.Dot(row[:n.InputCount], input)+row[n.InputCount])
	}
	activations[hiddenUnits] = 1
	for class := range out {
		out[class] = vek32.Dot(n.Output[class*(hiddenUnits+1):][:hiddenUnits+1], activations)
	}
	maxLogit, sum := vek32.Max(out), 0.0
	for _, v := range out {
		sum += math.Exp(float64(v - maxLogit))
	}
	vek32.SubNumber_Inplace(out, maxLogit+float32(math.Log(sum)))
}

// Train fits a network by Adam, with weight decay and input dropout. drawExample must not modify an input that it has returned.
func Train(ctx context.Context, inputCount, classCount int, drawExample func(*rand.Rand) (input []float32, class int), seed uint64) *Network {
	random := rand.New(rand.NewPCG(seed, 0))
	n := &Network{inputCount, make([]float32, hiddenUnits*(inputCount+1)), make([]float32, classCount*(hiddenUnits+1))}
	for i := range n.Hidden {
		n.Hidden[i] = float32(random.NormFloat64() / math.Sqrt(float64(inputCount)))
	}
	// Each example's dropout mask is a random slice of one long mask.
	mask := make([]float32, 4096+inputCount)
	for i := range mask {
		if random.Float64() >= dropoutRate {
			mask[i] = float32(1 / (1 - dropoutRate))
		}
	}
	options := numeric.AdamOptions{Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, WeightDecay: weightDecay}
	hiddenOptimizer, outputOptimizer := numeric.NewAdam(n.Hidden, options), numeric.NewAdam(n.Output, options)
	hiddenGradient, outputGradient := make([]float32, len(n.Hidden)), make([]float32, len(n.Output))
	inputs, activations, outputDeltas := make([]float32, batchSize*(inputCount+1)), make([]float32, batchSize*(hiddenUnits+1)), make([]float32, batchSize*classCount)
	hiddenDeltas, classDeltas := make([]float32, hiddenUnits*batchSize), make([]float32, classCount*batchSize) // transposed
	backpropagated := make([]float32, batchSize*(hiddenUnits+1))
	var targets [batchSize]int
	for step := 0; step < stepCount && ctx.Err() == nil; step++ {
		for b := range batchSize {
			var input []float32
			input, targets[b] = drawExample(random)
			row := inputs[b*(inputCount+1):][:inputCount+1]
			vek32.Mul_Into(row[:inputCount], input, mask[random.IntN(4096):][:inputCount])
			row[inputCount] = 1
		}
		parallel.For(batchSize, func(b int) {
			out := outputDeltas[b*classCount:][:classCount]
			n.forward(out, activations[b*(hiddenUnits+1):][:hiddenUnits+1], inputs[b*(inputCount+1):][:inputCount])
			for class, v := range out {
				out[class] = float32(math.Exp(float64(v))) / batchSize
			}
			out[targets[b]] -= 1.0 / batchSize
		})
		vek32.MatMul_Into(backpropagated, outputDeltas, n.Output, classCount)
		for b := range batchSize {
			for u := range hiddenUnits {
				hiddenDeltas[u*batchSize+b] = 0
				if activations[b*(hiddenUnits+1)+u] > 0 {
					hiddenDeltas[u*batchSize+b] = backpropagated[b*(hiddenUnits+1)+u]
				}
			}
			for class := range classCount {
				classDeltas[class*batchSize+b] = outputDeltas[b*classCount+class]
			}
		}
		// The offset keeps the moments of a dead unit from becoming denormal, which is slow.
		vek32.AddNumber_Inplace(vek32.MatMul_Into(hiddenGradient, hiddenDeltas, inputs, batchSize), 1e-12)
		vek32.AddNumber_Inplace(vek32.MatMul_Into(outputGradient, classDeltas, activations, batchSize), 1e-12)
		learningRate := initialLearningRate * (1 - float64(step)/stepCount)
		hiddenOptimizer.Step(hiddenGradient, learningRate)
		outputOptimizer.Step(outputGradient, learningRate)
	}
	return n
}
