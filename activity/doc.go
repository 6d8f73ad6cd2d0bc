// Package activity classifies motion clips, detects anomalies in them, and segments streams into activities.
//
// It follows RAPTOR (Hayes and Shah, 2017). A clip is resampled to a fixed length. Each object, in each temporal segment, has one
// Gaussian mixture per class, and a random forest over their likelihoods selects and weights the most discriminative. They are
// combined with a linear classifier over statistics of the same objects, with cross-validated weights. Both scores are sums, so every
// decision decomposes by object and time.
//
// [Train] returns a [Model], which provides [Model.Classify], [Model.ComputeEvidence], [Model.FindAnomalies] and [Model.Segment]. A
// [Segmenter] segments online. [Evaluate] cross-validates.
package activity
