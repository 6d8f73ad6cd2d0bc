package topics

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
	"github.com/debrief-workbench/debrief/runlog/internal/fields"
	"github.com/debrief-workbench/debrief/runlog/internal/rosconv"
)

// maxWorkerCount bounds memory, because each worker holds one block. More workers would only wait for disk I/O.
const maxWorkerCount = 32

// A blockJob is a block with the channels that order it after its predecessor in the file.
type blockJob struct {
	readBlock          BlockReader
	previousDone, done chan struct{}
}

// Collect reads and decodes the blocks of the file at path. Defects produce warnings, or an error if no topic was found.
func Collect(ctx context.Context, path string, opts runlog.ReadOptions, blocks iter.Seq[BlockReader]) (*runlog.Recording, error) {
	c := newCatalog(opts)
	jobs := make(chan blockJob)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkerCount) {
		workers.Go(func() { runWorker(c, jobs) })
	}
	previousDone := make(chan struct{})
	close(previousDone)
	for readBlock := range blocks {
		if ctx.Err() != nil {
			break
		}
		job := blockJob{readBlock, previousDone, make(chan struct{})}
		jobs <- job
		previousDone = job.done
	}
	close(jobs)
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c.buildRecording(path)
}

// runWorker cannot deadlock, because a block waits only for earlier blocks.
func runWorker(c *catalog, jobs <-chan blockJob) {
	var (
		batch  Batch
		plan   decodePlan
		loader payloadLoader
	)
	for job := range jobs {
		batch.reset()
		job.readBlock(&batch)
		<-job.previousDone
		c.addBatch(&batch, &plan)
		close(job.done)
		for _, task := range plan.tasks {
			task.run(batch.Messages, plan.links, &loader)
		}
	}
}

func (c *catalog) buildRecording(path string) (*runlog.Recording, error) {
	if len(c.topics) == 0 && len(c.defects) > 0 {
		first := c.defects[0]
		first.Effect = "no topic could be read"
		return nil, first.newReadError(path)
	}
	clockKind, repairedCount := c.clock.resolve()
	parallel.For(len(c.topics), func(i int) { c.finishTopic(c.topics[i]) })
	// A missing definition can be reported without decoding any message.
	for _, t := range c.topics {
		if t.shouldDecode || len(t.Times) == 0 || c.opts.Depth == runlog.DepthCounts {
			continue
		}
		if f := c.getFormat(t.channels[0].Channel); f.err != nil {
			t.UndecodedReason, t.result.failures.isROS = f.err.Error(), f.isROS
		}
	}
	r := &runlog.Recording{Clock: clockKind, Warnings: c.formatWarnings(path, repairedCount)}
	for _, t := range c.topics {
		r.Streams = append(r.Streams, new(t.Stream))
	}
	if c.opts.Depth == runlog.DepthValues {
		r.Events = rosconv.ExtractEvents(r.Streams)
	}
	return r, nil
}

func (c *catalog) finishTopic(t *topic) {
	t.Type = strings.ToValidUTF8(c.schemas[t.channels[0].SchemaID].Name, "\ufffd")
	t.IsLatched = rosconv.IsStaticTopic(t.Name) || !slices.ContainsFunc(t.channels, func(ch *channel) bool { return !ch.IsLatched })
	t.mergeFinishedSegments(c.opts.Depth)
	result := &t.result
	if result.failures.count > 0 && result.failures.count == len(t.Times) {
		t.UndecodedReason = result.failures.firstErr.Error()
		return
	}
	if c.opts.Depth == runlog.DepthValues {
		result.dropRarestColumns(len(t.Times))
	}
	t.Columns, _ = columns.Join(result.parts)
	result.parts = nil
	if c.opts.Depth == runlog.DepthValues {
		for _, column := range t.Columns {
			columns.InferLabelKind(column)
		}
		result.omittedNames = append(result.omittedNames, rosconv.AddDerivedColumns(&t.Stream)...)
	}
}

// dropRarestColumns removes the columns that cover the fewest rows, so that a few wide messages among many narrow ones cannot exhaust
// memory with missing values.
func (r *decodeResult) dropRarestColumns(rowCount int) {
	const maxValuesPerByte, minValueBudget = 8, 1 << 25
	maxColumnCount := int(min(max(maxValuesPerByte*r.byteCount, minValueBudget)/int64(max(rowCount, 1)), fields.MaxColumns))
	type usage struct{ order, rowCount int }
	usageByField := map[string]usage{}
	for _, part := range r.parts {
		for _, c := range part.Columns {
			u, seen := usageByField[c.Field]
			if !seen {
				u.order = len(usageByField)
			}
			u.rowCount += part.RowCount
			usageByField[c.Field] = u
		}
	}
	if len(usageByField) <= maxColumnCount {
		return
	}
	ranked := slices.SortedFunc(maps.Keys(usageByField), func(a, b string) int {
		return cmp.Or(usageByField[b].rowCount-usageByField[a].rowCount, usageByField[a].order-usageByField[b].order)
	})
	for _, name := range ranked[maxColumnCount:] {
		delete(usageByField, name)
	}
	for i := range r.parts {
		r.parts[i].Columns = slices.DeleteFunc(r.parts[i].Columns, func(c *runlog.Column) bool { return usageByField[c.Field].rowCount == 0 })
	}
	r.omittedNames = append(r.omittedNames, "rare fields such as "+ranked[maxColumnCount])
}
