// Package aat forecasts the outcome of a run by assumption-alignment tracking (Cao et al. 2023).
//
// A [Checker] evaluates an assumption, or the task's progress, at each step. [Train] learns the ratio of the actual to the
// purported remaining time from the checkers' recent values in past runs. A [Tracker] then gives a [Forecast] at any step
// of a new run, and [RunAblation] cross-validates such forecasts. docs/forecasts.md describes the method.
package aat
