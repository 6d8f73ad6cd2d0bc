package attribution

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/internal/sim"
)

// drawSmallMap draws a small map with the start in a corner and a goal cell adjacent to it.
func drawSmallMap(t *rapid.T) *Map {
	columns := rapid.IntRange(2, 5).Draw(t, "columns")
	cells := rapid.SliceOfN(rapid.SampledFrom([]rune("ggggg..##vV")), columns, 13).Draw(t, "cells")
	drawing := ""
	for row := range slices.Chunk(slices.Concat([]rune{rapid.SampledFrom([]rune("sS")).Draw(t, "start"), 'g'}, cells), columns) {
		drawing += string(row) + "\n"
	}
	return must(ParseDrawing(drawing))
}

func isValidPath(m *Map, p Path) bool {
	moves := m.getMoves()
	for i := 1; i < len(p); i++ {
		if m.Is(p[i], Wall) || p[i] != p[i-1] && !slices.Contains(moves[:], p[i]-p[i-1]) {
			return false
		}
	}
	return p[0] == m.Start
}

// findMinCost relaxes every state of position and covered cells until no cost decreases.
func findMinCost(m *Map) int {
	type state struct {
		cell    Cell
		covered int
	}
	getBit := func(c Cell) int { return 1 << (1 + slices.Index(m.goals, c)) &^ 1 }
	queue, best := []state{{m.Start, getBit(m.Start)}}, math.MaxInt
	costs := map[state]int{queue[0]: 0}
	for ; len(queue) > 0; queue = queue[1:] {
		s, missed := queue[0], 0
		for _, goal := range m.goals {
			if s.covered&getBit(goal) == 0 {
				missed++
			}
		}
		best = min(best, costs[s]+3*missed)
		for _, move := range m.getMoves() {
			next, cost := state{s.cell + move, s.covered | getBit(s.cell+move)}, costs[s]
			if m.Is(next.cell, Breakable) {
				cost += 5
			} else if next.covered == s.covered {
				cost++
			}
			if knownCost, seen := costs[next]; !m.Is(next.cell, Wall) && (!seen || cost < knownCost) {
				costs[next], queue = cost, append(queue, next)
			}
		}
	}
	return best
}

func TestPlanCoverIsOptimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawSmallMap(t)
		cover, expected := must(m.PlanCover(context.Background(), m.Start)), findMinCost(m)
		if !isValidPath(m, cover.Path) || cover.Cost != expected || cover.LowerBound != expected {
			t.Fatalf("actual %+v, expected cost and lower bound %d", cover, expected)
		}
	})
}

func TestEditsPreserveValidityAndCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawSmallMap(t)
		e := newEditor(m, Path{m.Start}, newRandom(rapid.Uint64().Draw(t, "seed")))
		for step := range 60 {
			proposal, ok := e.propose()
			if preview := e.previewEdit(proposal); ok && step%3 > 0 {
				e.apply(proposal)
				features, cost := computeReferenceFeatures(m, e.path)
				if diff := cmp.Diff(features, preview.computeFeatures(m, nil)); diff != "" || preview != e.pathCounts || cost != preview.computeCost(m) || !isValidPath(m, e.path) {
					t.Fatalf("path %v: expected cost %d, actual %d\n%s", e.path, cost, preview.computeCost(m), diff)
				}
			}
		}
	})
}

func TestGenerateMonotonicInCostBound(t *testing.T) {
	m, _ := getHouseModel(t)
	cover := must(house.PlanCover(t.Context(), house.Start))
	for scale, name := range []string{"competent", "broken", "curious"} {
		request := Request{Target: Target{scale, 1.5, 0.3}, Initial: cover, StepCount: 2000, Seed: uint64(scale)}
		divergence := func(p Path) float64 {
			return m.Predict(house.ComputeFeatures(p))[scale].ComputeDivergence(request.Target)
		}
		path, last := cover.Path, divergence(cover.Path)
		for _, costFactor := range []float64{1, 2, 2.2, 4, 12} {
			request.CostBound = int(costFactor * float64(cover.Cost))
			path = must(m.Generate(t.Context(), house, request))
			if !isValidPath(house, path) || house.ComputeCost(path) > request.CostBound || divergence(path) > last {
				t.Errorf("%s at %vx: expected a valid path within the bound and no higher divergence; actual cost %d, divergence %v after %v, path %v", name, costFactor, house.ComputeCost(path), divergence(path), last, path)
			}
			last = divergence(path)
		}
		// The simulated raters, which the search cannot access, must confirm the change.
		getTrueRating := func(p Path) float64 {
			lenient, strict := sim.ComputeMeanRatings(convertToPoints(p))
			return sim.LenientFraction*lenient[scale] + (1-sim.LenientFraction)*strict[scale]
		}
		if before, after := getTrueRating(cover.Path), getTrueRating(path); after < before+[]float64{-0.2, 1.8, 0.8}[scale] {
			t.Errorf("true rating of %s: actual %.2f, expected an improvement on the initial %.2f", name, after, before)
		}
		if repeated := must(m.Generate(t.Context(), house, request)); !slices.Equal(path, repeated) {
			t.Errorf("%s: expected the same path for the same request", name)
		}
	}
}

func TestGenerateZeroCostTask(t *testing.T) {
	m, _ := getHouseModel(t)
	grid := must(ParseDrawing("Sgg\nggg"))
	cover := must(grid.PlanCover(t.Context(), grid.Start))
	for _, bound := range []int{0, 9} {
		path := must(m.Generate(t.Context(), grid, Request{Target: Target{1, 1.5, 0.3}, Initial: cover, CostBound: bound, StepCount: 300}))
		if cost := grid.ComputeCost(path); cover.Cost != 0 || cost > bound || cost < bound/2 || !isValidPath(grid, path) {
			t.Errorf("expected a cost from half of %d up to it, actual path %v with cost %d", bound, path, cost)
		}
	}
}

// BenchmarkGenerate plans a cover and generates a path at 12 times its cost. The target is 2 s.
func BenchmarkGenerate(b *testing.B) {
	m, _ := getHouseModel(b)
	for b.Loop() {
		cover := must(house.PlanCover(b.Context(), house.Start))
		must(m.Generate(b.Context(), house, Request{Target: Target{2, 1.5, 0.3}, Initial: cover, CostBound: 12 * cover.Cost}))
	}
}

// BenchmarkCover plans for a hall of 60 by 60 cells with pillars.
func BenchmarkCover(b *testing.B) {
	hall := must(ParseDrawing("s\n" + strings.Repeat(strings.Repeat(strings.Repeat("g", 60)+"\n", 4)+strings.Repeat("gg#gg", 12)+"\n", 12)))
	for b.Loop() {
		cover := must(hall.PlanCover(b.Context(), hall.Start))
		b.ReportMetric(float64(cover.Cost), "cost")
	}
}
