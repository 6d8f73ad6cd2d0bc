package explain

import (
	"context"

	"github.com/debrief-workbench/debrief/explain/question"
)

// LoadParser exposes the parser to the external tests.
func (w *Workbench) LoadParser(ctx context.Context) (*question.Parser, error) {
	parser, err := w.loadParser(ctx)
	if err != nil {
		return nil, err
	}
	return parser.Parser, nil
}
