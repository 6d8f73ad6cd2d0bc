// Package crf is a linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001).
//
// Each position of a sequence has hashed features and a set of labels that it
// may take. A sequence of one position makes it a log-linear classifier.
package crf

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sort"
)

// maxLabels is the most labels that a model can have.
const maxLabels = 32

// A Feature is the hash of something that is true of a position.
// Those below maxLabels are kept for "the label before was this one".
type Feature uint32

// Hash names a feature by its parts, with FNV-1a.
func Hash(parts ...string) Feature {
	h := uint32(2166136261)
	for _, part := range parts {
		for i := range len(part) {
			h = (h ^ uint32(part[i])) * 16777619
		}
		h *= 16777619
	}
	return Feature(max(h, maxLabels))
}

// A Set of labels has a bit for each.
type Set uint32

// Has reports whether a label is in the set.
func (s Set) Has(label int) bool { return s>>label&1 == 1 }

// single reports whether a label is certain, and so needs no score.
func (s Set) single() bool { return s&(s-1) == 0 }

func (s Set) each(yield func(label int) bool) {
	for ; s != 0 && yield(bits.TrailingZeros32(uint32(s))); s &= s - 1 {
	}
}

// A Position is one item of a sequence. It must allow at least one label.
type Position struct {
	Features []Feature
	Allowed  Set
}

type scores [maxLabels]float64

// A Model is its weights: records of a feature, a label and a weight, in order.
// They are searched where they lie, so an embedded model takes no time to load.
type Model string

const (
	recordSize = 6
	weightUnit = 1.0 / 12 // a weight is stored as a signed byte of these
)

func (m Model) add(f Feature, to *scores) {
	feature := func(i int) Feature { return Feature(binary.BigEndian.Uint32([]byte(m[i*recordSize : i*recordSize+4]))) }
	n := len(m) / recordSize
	for i := sort.Search(n, func(i int) bool { return feature(i) >= f }); i < n && feature(i) == f; i++ {
		to[m[i*recordSize+4]] += float64(int8(m[i*recordSize+5])) * weightUnit
	}
}

// A lattice holds the score of each label at each position, and of each label after each other.
type lattice struct {
	sequence []Position
	nodes    []scores
	edges    *[maxLabels]scores
}

func newLattice(sequence []Position, add func(Feature, *scores)) lattice {
	l := lattice{sequence, make([]scores, len(sequence)), new([maxLabels]scores)}
	var used Set
	for i, p := range sequence {
		if used |= p.Allowed; !p.Allowed.single() {
			for _, f := range p.Features {
				add(f, &l.nodes[i])
			}
		}
	}
	for label := range used.each {
		add(Feature(label), &l.edges[label])
	}
	return l
}

func logAdd(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if math.IsInf(b, -1) {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}

// forward scores every path up to each label of each position, and joins the scores: by max for Viterbi, by logAdd for their sum.
func (l lattice) forward(join func(a, b float64) float64) (table []scores, total float64) {
	table, total = make([]scores, len(l.nodes)), math.Inf(-1)
	for i, p := range l.sequence {
		for label := range p.Allowed.each {
			reach := 0.0
			if i > 0 {
				reach = math.Inf(-1)
				for before := range l.sequence[i-1].Allowed.each {
					reach = join(reach, table[i-1][before]+l.edges[before][label])
				}
			}
			if table[i][label] = reach + l.nodes[i][label]; i == len(table)-1 {
				total = join(total, table[i][label])
			}
		}
	}
	return table, total
}

// Label returns the likeliest labels of a sequence, and their joint probability.
func (m Model) Label(sequence []Position) (labels []int, probability float64) {
	if len(sequence) == 0 {
		return nil, 1
	}
	l := newLattice(sequence, m.add)
	table, best := l.forward(math.Max)
	labels = make([]int, len(sequence))
	for i := len(sequence) - 1; i >= 0; i-- {
		top := math.Inf(-1)
		for label := range sequence[i].Allowed.each {
			score := table[i][label]
			if i+1 < len(sequence) {
				score += l.edges[label][labels[i+1]]
			}
			if score > top {
				top, labels[i] = score, label
			}
		}
	}
	_, all := l.forward(logAdd)
	return labels, math.Exp(best - all)
}
