// Package skill learns skills from unlabeled demonstrations.
//
// [Discover] segments runs into a [Library] of recurring skills, with a beta-process autoregressive hidden Markov model (Fox et al.
// 2014; Niekum et al. 2012). [Scene.FindAnchors] finds the reference frame in which a skill's end points cluster.
//
// [Learn] fits a [Primitive] to a skill's demonstrations: keyframes joined by a minimum-jerk spline (Akgun et al. 2012), and a dynamic
// movement primitive (DMP). [Primitive.Play] adapts either to a new start, goal and duration.
package skill
