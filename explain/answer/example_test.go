package answer_test

import (
	"fmt"

	"github.com/debrief-workbench/debrief/explain/answer"
)

func ExampleBlocks_Text() {
	var b answer.Blocks
	b.Add(answer.RoleSentence, "I halt when either holds:")
	b.Add(answer.RoleListItem, "mode is \x1b[31mmanual")
	b.Add(answer.RoleEvidence, "True at all 40 steps.")
	fmt.Print(b.Text())
	// Output:
	// I halt when either holds:
	//   - mode is \x1b[31mmanual
	//   True at all 40 steps.
}
