package explain

import (
	"testing"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
)

func TestRoutesCoverEveryKind(t *testing.T) {
	routes := new(Workbench).buildRoutes()
	for kind := range query.KindCount {
		if r := routes[kind]; r.handle == nil || r.scope == nil {
			t.Errorf("kind %d has no complete row in buildRoutes", kind)
		}
		if kind != query.KindUnclear && question.FindForm(kind).Area == 0 {
			t.Errorf("kind %d has no row in question.Forms", kind)
		}
	}
}
