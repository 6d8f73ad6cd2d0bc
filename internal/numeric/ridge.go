package numeric

import "gonum.org/v1/gonum/mat"

// SolveRidge returns the ridge regression weights of variable target on predictors, given the Gram matrix of all variables. It returns
// nil if predictors is empty or the system is singular.
func SolveRidge(gram *mat.SymDense, target int, predictors []int, penalty float64) []float64 {
	if len(predictors) == 0 {
		return nil
	}
	var predictorGram mat.SymDense
	predictorGram.SubsetSym(gram, predictors)
	targetProducts := mat.NewVecDense(len(predictors), nil)
	for i, predictor := range predictors {
		targetProducts.SetVec(i, gram.At(target, predictor))
		predictorGram.SetSym(i, i, predictorGram.At(i, i)+penalty)
	}
	var cholesky mat.Cholesky
	var weights mat.VecDense
	if !cholesky.Factorize(&predictorGram) || cholesky.SolveVecTo(&weights, targetProducts) != nil {
		return nil
	}
	return weights.RawVector().Data
}
