package tasks

import (
	"context"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/htn/export"
	"github.com/debrief-workbench/debrief/htn/taskgraph"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
)

var (
	diagramFormats = map[string]func(*export.Diagram) export.Document{"dot": (*export.Diagram).FormatDOT, "mermaid": (*export.Diagram).FormatMermaid}
	programFormats = map[string]func(*htn.Network) export.Document{"hddl": export.FormatHDDLDomain, "hddl-problem": export.FormatHDDLProblem, "bt": export.FormatBehaviorTree}
	stateGraphs    = map[string]func(*taskgraph.TaskGraph) *export.Diagram{"task": export.DrawTaskGraph, "conjugate": export.DrawConjugate}
)

// ExportOptions selects the format and content of an export.
type ExportOptions struct {
	Format string
	// Graph is "task" or "conjugate" to draw that graph of the demonstrations instead of the tree.
	Graph string
	// IsExact makes it an error if Format cannot express the network. Otherwise each difference is a warning.
	IsExact bool
}

// NetworkFormats lists the output formats of a task network. All but the first are exports.
var NetworkFormats = []string{"tree", "dot", "mermaid", "hddl", "hddl-problem", "bt"}

// Export returns the task networks in exportOptions.Format.
func (h *Handler) Export(ctx context.Context, options Options, exportOptions ExportOptions) (string, error) {
	document, err := h.buildDocument(ctx, options, exportOptions)
	if err != nil {
		return "", err
	} else if exportOptions.IsExact && document.Notes != nil {
		return "", fmt.Errorf("%s cannot express this network: %s; leave out --exact to export an approximation", exportOptions.Format, document.Notes[0])
	}
	for _, note := range document.Notes[:min(len(document.Notes), maxWarningCount)] {
		h.session.Warn(note)
	}
	if omittedCount := len(document.Notes) - maxWarningCount; omittedCount > 0 {
		h.session.Warn(fmt.Sprintf("the comment at the top of the export lists %s", words.FormatCount(omittedCount, "more difference")))
	}
	return document.Text, nil
}

const maxWarningCount = 5

func (h *Handler) buildDocument(ctx context.Context, options Options, exportOptions ExportOptions) (empty export.Document, err error) {
	render := diagramFormats[exportOptions.Format]
	switch {
	case !slices.Contains(NetworkFormats, exportOptions.Format):
		return empty, session.UsageError(fmt.Sprintf("there is no format %q; %s", exportOptions.Format, words.FormatSuggestion(exportOptions.Format, NetworkFormats)))
	case exportOptions.Graph != "" && (stateGraphs[exportOptions.Graph] == nil || render == nil || h.hasFixedModel()):
		return empty, session.UsageError("--graph must be task or conjugate, and requires --format dot or mermaid, and logs instead of a saved network")
	case exportOptions.Graph != "":
		graph, err := h.buildTaskGraph(ctx, options)
		if err != nil {
			return empty, err
		}
		return render(stateGraphs[exportOptions.Graph](graph)), nil
	case render == nil && programFormats[exportOptions.Format] == nil:
		return empty, session.UsageError("the tree is not an export; add --format dot, mermaid, hddl, hddl-problem or bt")
	}
	networks, err := h.LoadNetworks(ctx, options)
	if err != nil {
		return empty, err
	} else if render != nil {
		return render(export.DrawTrees(networks)), nil
	}
	network, err := requireSingleTask(networks, getNetworkTask)
	if err != nil {
		return empty, err
	}
	return programFormats[exportOptions.Format](network), nil
}

func (h *Handler) buildTaskGraph(ctx context.Context, options Options) (*taskgraph.TaskGraph, error) {
	_, corpora, err := h.loadCorpora(ctx, options)
	if err != nil {
		return nil, err
	}
	c, err := requireSingleTask(corpora, getCorpusTask)
	if err != nil {
		return nil, err
	}
	graph, err := c.BuildTaskGraph()
	if err != nil {
		return nil, fmt.Errorf("%w; leave out --graph, or give other runs", err)
	}
	return graph, nil
}
