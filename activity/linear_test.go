package activity

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestCholeskySolve(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	newRandomMatrix := func(rows, columns int) *mat.Dense {
		m := mat.NewDense(rows, columns, nil)
		m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
		return m
	}
	for _, n := range []int{1, 2, 8, 9, 70} {
		var square, products mat.Dense
		root, expected := newRandomMatrix(n, 2*n), newRandomMatrix(11, n)
		square.Mul(root, root.T())
		products.Mul(expected, &square)
		var lower lowerTriangle
		for i := range n {
			lower = append(lower, square.RawRowView(i)[:i+1])
		}
		if !lower.factorize() {
			t.Fatalf("%d rows: expected a positive definite matrix", n)
		}
		lower.solve(slices.Collect(slices.Chunk(products.RawMatrix().Data, n)))
		if !floats.EqualApprox(products.RawMatrix().Data, expected.RawMatrix().Data, 1e-9) {
			t.Errorf("%d rows: actual solution differs from expected", n)
		}
	}
	for _, indefinite := range []lowerTriangle{{{1}, {2, 1}}, {{1}, {math.NaN(), 1}}} {
		if indefinite.factorize() {
			t.Error("expected the factorization to fail for", indefinite)
		}
	}
}
