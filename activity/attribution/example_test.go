package attribution_test

import (
	"context"
	"fmt"

	"github.com/debrief-workbench/debrief/activity/attribution"
)

func Example() {
	grid, err := attribution.ParseDrawing(`
#######
#s.ggg#
#..gvg#
#######`)
	if err != nil {
		fmt.Println(err)
		return
	}
	cover, err := grid.PlanCover(context.Background(), grid.Start)
	if err != nil {
		fmt.Println(err)
		return
	}
	features := grid.ComputeFeatures(cover.Path)
	fmt.Println("cost:", cover.Cost)
	fmt.Println(attribution.FeatureNames[0]+":", features[0])
	// Output:
	// cost: 2
	// coverage: 1
}
