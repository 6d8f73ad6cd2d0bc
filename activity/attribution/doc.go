// Package attribution predicts how people rate a robot's path, and generates paths for a target rating, after Walker, Mavrogiannis,
// Srinivasa and Cakmak (2021).
//
// A [Map] rasterizes logged positions into a [Path] and computes its eleven features. [AnalyzeFactors] reduces the items of a [Survey]
// to a few factors. [Train] fits the distribution of ratings given features, and tests whether the features are predictive.
// [Model.Predict] returns that distribution for a new path, and [Model.Generate] searches for a path that approaches a target rating
// within a bound on the task's cost. docs/attribution.md describes the method.
package attribution
