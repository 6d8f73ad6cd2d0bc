package cube

// A List stores cubes contiguously, without a slice header for each. The zero List is empty.
type List struct {
	words  []uint64
	stride int
	count  int
}

// Append adds a copy of c.
func (l *List) Append(c Cube) {
	if len(l.words)+len(c) > cap(l.words) {
		// Doubling the capacity copies less than append, whose growth factor is smaller for large slices.
		l.words = append(make([]uint64, 0, 2*cap(l.words)+64*len(c)), l.words...)
	}
	l.words = append(l.words, c...)
	l.stride = len(c)
	l.count++
}

func (l *List) Len() int { return l.count }

// At returns cube i, which aliases the list's memory.
func (l *List) At(i int) Cube { return l.words[i*l.stride : (i+1)*l.stride : (i+1)*l.stride] }

// ListCubes returns all the cubes, which alias the list's memory.
func (l *List) ListCubes() []Cube {
	cubes := make([]Cube, l.count)
	for i := range cubes {
		cubes[i] = l.At(i)
	}
	return cubes
}
