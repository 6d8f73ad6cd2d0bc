package dnf

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
)

// Write writes one cover per output as a PLA with the inputs, outputs and names of p. The header has comments, then each output's size
// and whether it is proven minimal. A cube that several outputs use is written once.
func (p *PLA) Write(w io.Writer, covers []Cover, comments ...string) error {
	rows, err := p.formatRows(covers)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, comment := range comments {
		fmt.Fprintf(out, "# %s\n", strings.ReplaceAll(comment, "\n", "\n# "))
	}
	for output, cover := range covers {
		fmt.Fprintf(out, "# output %s: %s\n", p.getOutputName(output), describeCover(cover))
	}
	fmt.Fprintf(out, ".i %d\n.o %d\n", p.InputCount, p.OutputCount)
	if p.InputNames != nil {
		fmt.Fprintln(out, ".ilb", strings.Join(p.InputNames, " "))
	}
	if p.OutputNames != nil {
		fmt.Fprintln(out, ".ob", strings.Join(p.OutputNames, " "))
	}
	fmt.Fprintf(out, ".p %d\n", len(rows))
	for _, row := range rows {
		fmt.Fprintf(out, "%s\n", row)
	}
	fmt.Fprintln(out, ".e")
	return out.Flush()
}

func (p *PLA) formatRows(covers []Cover) ([][]byte, error) {
	if len(covers) != p.OutputCount {
		return nil, fmt.Errorf("dnf: covers has %d entries, expected %d (one per output)", len(covers), p.OutputCount)
	}
	var rows [][]byte
	rowsByInputs := map[string][]byte{}
	zeroOutputs := strings.Repeat("0", p.OutputCount)
	for output, cover := range covers {
		for _, term := range cover.Cubes {
			inputs, err := formatCube(term, p.InputCount)
			if err != nil {
				return nil, err
			}
			if rowsByInputs[inputs] == nil {
				rowsByInputs[inputs] = []byte(inputs + " " + zeroOutputs)
				rows = append(rows, rowsByInputs[inputs])
			}
			rowsByInputs[inputs][p.InputCount+1+output] = '1'
		}
	}
	return rows, nil
}

func formatCube(term Cube, inputCount int) (string, error) {
	symbols := bytes.Repeat([]byte{'-'}, inputCount)
	for _, l := range term {
		if l.Var < 0 || l.Var >= inputCount || symbols[l.Var] == formatInput(l.IsNegated) {
			return "", fmt.Errorf("dnf: %v is not a cube over %d inputs", term, inputCount)
		}
		symbols[l.Var] = formatInput(!l.IsNegated)
	}
	return string(symbols), nil
}

func formatInput(value bool) byte {
	if value {
		return '1'
	}
	return '0'
}

func describeCover(cover Cover) string {
	formatCount := func(n int, noun string) string {
		if n == 1 {
			return "1 " + noun
		}
		return fmt.Sprintf("%d %ss", n, noun)
	}
	proof := "not proven minimal"
	if cover.IsMinimal {
		proof = "proven minimal"
	}
	return fmt.Sprintf("%s, %s, %s", formatCount(len(cover.Cubes), "cube"), formatCount(cover.CountLiterals(), "literal"), proof)
}
