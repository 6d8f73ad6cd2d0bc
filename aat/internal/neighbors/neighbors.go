// Package neighbors finds exact nearest neighbors by weighted L1 distance.
//
// The index is a k-d tree (Bentley 1975) with a bounding box at each node. Duplicate vectors, which Boolean checkers often produce,
// are stored and measured once.
package neighbors

import (
	"encoding/binary"
	"math"
)

const leafSize = 12

// An Index is safe for concurrent use.
type Index struct {
	dims    []int // the dimensions with a positive weight
	weights []float32
	points  []float32 // the distinct weighted vectors, in leaf order
	rows    [][]int32 // by point
	nodes   []node
	boxes   []float32 // by node, the minimum and maximum of each dimension
}

// A node's left child is the next node. right is 0 at a leaf.
type node struct{ start, end, right int32 }

type Hit struct {
	Row      int32
	Distance float32
}

// New indexes row-major vectors of len(weights) finite values. Among equal vectors, earlier rows are returned first.
func New(vectors []float32, rowCount int, weights []float32) *Index {
	ix := &Index{}
	for d, w := range weights {
		if w > 0 {
			ix.dims, ix.weights = append(ix.dims, d), append(ix.weights, w)
		}
	}
	pointByKey := map[string]int{}
	var key []byte
	for row := range rowCount {
		start := len(ix.points)
		ix.points, key = ix.appendWeighted(ix.points, vectors[row*len(weights):]), key[:0]
		for _, v := range ix.points[start:] {
			key = binary.LittleEndian.AppendUint32(key, math.Float32bits(v))
		}
		if index, isDuplicate := pointByKey[string(key)]; isDuplicate {
			ix.points, ix.rows[index] = ix.points[:start], append(ix.rows[index], int32(row))
		} else {
			pointByKey[string(key)], ix.rows = len(ix.rows), append(ix.rows, []int32{int32(row)})
		}
	}
	ix.build(0, len(ix.rows))
	return ix
}

func (ix *Index) appendWeighted(points, vector []float32) []float32 {
	for i, d := range ix.dims {
		points = append(points, vector[d]*ix.weights[i])
	}
	return points
}

func (ix *Index) getPoint(i int) []float32 { return ix.points[i*len(ix.dims):][:len(ix.dims)] }

// build splits at the mean of the dimension with the largest variance, which separates a checker's true and false values.
func (ix *Index) build(start, end int) {
	nodeIndex, n := len(ix.nodes), float64(end-start)
	ix.nodes = append(ix.nodes, node{start: int32(start), end: int32(end)})
	splitDimension, maxVariance, threshold := 0, 0.0, float32(0)
	for d := range ix.dims {
		low, high, sum, sumSquares := float32(math.MaxFloat32), float32(-math.MaxFloat32), 0.0, 0.0
		for i := start; i < end; i++ {
			v := ix.points[i*len(ix.dims)+d]
			if v < low {
				low = v
			}
			if v > high {
				high = v
			}
			offset := float64(v - ix.points[start*len(ix.dims)+d])
			sum, sumSquares = sum+offset, sumSquares+offset*offset
		}
		ix.boxes = append(ix.boxes, low, high)
		if sumSquares-sum*sum/n > maxVariance {
			splitDimension, maxVariance = d, sumSquares-sum*sum/n
			threshold = min(ix.points[start*len(ix.dims)+d]+float32(sum/n), math.Nextafter32(high, low))
			threshold = max(threshold, low)
		}
	}
	if end-start <= leafSize || maxVariance == 0 {
		return
	}
	middle := start
	for i := start; i < end; i++ {
		if a, b := ix.getPoint(i), ix.getPoint(middle); a[splitDimension] <= threshold {
			for d := range a {
				a[d], b[d] = b[d], a[d]
			}
			ix.rows[i], ix.rows[middle], middle = ix.rows[middle], ix.rows[i], middle+1
		}
	}
	ix.build(start, middle)
	ix.nodes[nodeIndex].right = int32(len(ix.nodes))
	ix.build(middle, end)
}

// A Query asks for the K rows nearest to Vector.
type Query struct {
	Vector []float32
	K      int
	// RowRuns, if set, gives each row's run. Then each run has at most one hit, and ExcludedRun has none.
	RowRuns     []int32
	ExcludedRun int32
}

// FindNearest returns the hits by ascending distance.
func (ix *Index) FindNearest(q Query) []Hit {
	s := search{Index: ix, Query: q, hits: make([]Hit, 0, q.K), bound: math.MaxFloat32}
	s.Vector = ix.appendWeighted(make([]float32, 0, len(ix.dims)), q.Vector)
	s.visit(0)
	return s.hits
}

type search struct {
	*Index
	Query
	hits  []Hit
	bound float32 // only a nearer row can become a hit
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// measureBoxDistance returns a lower bound on the distance to the points of a node.
func (s *search) measureBoxDistance(nodeIndex int32) (distance float32) {
	box := s.boxes[2*int(nodeIndex)*len(s.Vector):][:2*len(s.Vector)]
	for d, v := range s.Vector {
		below, above := box[2*d]-v, v-box[2*d+1]
		distance += (below + abs(below)) + (above + abs(above))
	}
	return distance / 2
}

func (s *search) visit(nodeIndex int32) {
	n := s.nodes[nodeIndex]
	if n.right == 0 {
		for i := int(n.start); i < int(n.end); i++ {
			var distance float32
			for d, v := range s.getPoint(i)[:len(s.Vector)] {
				distance += abs(v - s.Vector[d])
			}
			for j := 0; distance < s.bound && j < len(s.rows[i]); j++ {
				s.add(Hit{s.rows[i][j], distance})
			}
		}
		return
	}
	near, far := nodeIndex+1, n.right
	nearDistance, farDistance := s.measureBoxDistance(near), s.measureBoxDistance(far)
	if farDistance < nearDistance {
		near, far, nearDistance, farDistance = far, near, farDistance, nearDistance
	}
	if nearDistance < s.bound {
		s.visit(near)
	}
	if farDistance < s.bound {
		s.visit(far)
	}
}

func (s *search) add(hit Hit) {
	index := len(s.hits) // of the hit to replace
	if s.RowRuns != nil {
		run := s.RowRuns[hit.Row]
		for index = 0; index < len(s.hits) && s.RowRuns[s.hits[index].Row] != run; index++ {
		}
		if run == s.ExcludedRun || index < len(s.hits) && s.hits[index].Distance <= hit.Distance {
			return
		}
	}
	if index == s.K {
		index--
	} else if index == len(s.hits) {
		s.hits = append(s.hits, hit)
	}
	for ; index > 0 && s.hits[index-1].Distance > hit.Distance; index-- {
		s.hits[index] = s.hits[index-1]
	}
	s.hits[index] = hit
	if len(s.hits) == s.K {
		s.bound = s.hits[s.K-1].Distance
	}
}
