// Package htn learns a hierarchical task network from demonstrations, and replays runs against it.
//
// [ExtractDemonstrations] reads a log's runs as lists of steps, one [Corpus] per task. [Learn] partitions the steps recursively: into
// a choice if they never occur together, a sequence if they have a fixed order, and blocks if they occur in any order. This is the
// clique and chain contraction of Hayes and Scassellati (2016), applied top-down to a learned precedence relation, so that it also
// handles few, varied and faulty demonstrations. Package taskgraph has the construction as published.
//
// [Network.Check] lists the constraints that a run violates, [Network.PredictProgress] predicts its next steps, and [Network.Relate]
// gives the constraints between two steps. A network accepts every demonstration that it does not list as faulty.
package htn
