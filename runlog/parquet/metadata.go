package parquet

import (
	pq "github.com/parquet-go/parquet-go"

	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/runlog"
)

// metadataKey is the key-value metadata entry for the column properties that Parquet's types cannot express.
const metadataKey = "debrief.columns"

type columnMetadata struct {
	IsText    bool              `json:"text,omitempty"`
	IsDerived bool              `json:"derived,omitempty"`
	Constants []runlog.Constant `json:"constants,omitempty"`
}

func marshalMetadata(t *runlog.Table) (string, error) {
	metadata := make(map[string]columnMetadata, len(t.Columns))
	for _, c := range t.Columns {
		metadata[c.Field] = columnMetadata{IsText: c.Kind == runlog.Text, IsDerived: c.IsDerived, Constants: c.Constants}
	}
	text, err := jsonio.Marshal(metadata)
	return string(text), err
}

// readMetadata returns nil if the entry is absent or invalid, because the table is usable without it.
func readMetadata(file *pq.File) map[string]columnMetadata {
	var metadata map[string]columnMetadata
	if text, ok := file.Lookup(metadataKey); !ok || jsonio.Unmarshal([]byte(text), &metadata) != nil {
		return nil
	}
	return metadata
}

func (m columnMetadata) applyTo(c *runlog.Column) {
	c.IsDerived = m.IsDerived
	if c.Kind == runlog.Number {
		c.Constants = m.Constants
	}
	if m.IsText && c.Kind.HasLabels() {
		c.Kind = runlog.Text
	}
}
