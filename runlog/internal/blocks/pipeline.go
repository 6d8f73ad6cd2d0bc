package blocks

import (
	"bytes"
	"context"
	"runtime"
	"sync"

	"github.com/debrief-workbench/debrief/runlog/internal/cells"
)

// A Block is a sequence of complete records. Only the last block of a file may end within a record.
type Block struct {
	Text   []byte
	Line   int // line number of the first byte
	IsLast bool
}

// A Format describes a text format to [Source.ReadBlocks].
type Format struct {
	// MeasureRecords returns the length in bytes of the complete records at the start of text.
	MeasureRecords func(text []byte) int
	// NewParser returns a function that adds a block's rows to the batch. Each function is used by one goroutine, and must not retain
	// a block's text.
	NewParser func(*cells.Batch) func(Block) error
}

// MeasureLines is MeasureRecords for a format with one record per line.
func MeasureLines(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// ReadBlocks parses the remaining text into table. Of several errors it returns the first in file order.
func (s *Source) ReadBlocks(ctx context.Context, format Format, table *cells.Table) error {
	p := &pipeline{source: s, format: format, table: table, lastAppended: make(chan struct{})}
	close(p.lastAppended)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p.runWorker(ctx, cancel)
	p.workers.Wait()
	return context.Cause(ctx)
}

// In a pipeline, each worker reads a block, parses it, and appends its rows after those of the previous block. At most one block per
// worker is in memory.
type pipeline struct {
	format  Format
	table   *cells.Table
	workers sync.WaitGroup

	mu           sync.Mutex // guards the fields below
	source       *Source
	lastAppended chan struct{} // closed once the latest block has been appended
	blockCount   int
	isDrained    bool
}

type job struct {
	Block
	err                        error
	previousAppended, appended chan struct{}
}

func (p *pipeline) runWorker(ctx context.Context, cancel context.CancelCauseFunc) {
	batch := p.table.NewBatch()
	parse := p.format.NewParser(batch)
	var buffer []byte
	for ctx.Err() == nil {
		j, ok := p.takeJob(buffer, func() { p.runWorker(ctx, cancel) })
		if !ok {
			return
		}
		if buffer == nil {
			batch.ReserveRows(bytes.Count(j.Text, []byte("\n"))+1, len(j.Text))
		}
		buffer = j.Text
		if j.err == nil {
			j.err = parse(j.Block)
		}
		<-j.previousAppended
		fill := func() {}
		if j.err == nil && ctx.Err() == nil {
			fill, j.err = p.table.Append(batch, len(j.Text), j.IsLast)
		}
		if j.err != nil {
			cancel(j.err)
		}
		close(j.appended)
		if j.err == nil {
			fill()
		}
	}
}

// takeJob reads the next block. If more text follows and a core is idle, it runs worker in a new goroutine, so a small file starts
// none.
func (p *pipeline) takeJob(buffer []byte, worker func()) (job, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isDrained {
		return job{}, false
	}
	j := job{previousAppended: p.lastAppended, appended: make(chan struct{})}
	j.Block, j.err = p.source.readBlock(buffer, p.format.MeasureRecords)
	p.lastAppended, p.isDrained = j.appended, j.IsLast || j.err != nil
	p.blockCount++
	if !p.isDrained && p.blockCount < runtime.GOMAXPROCS(0) {
		p.workers.Go(worker)
	}
	return j, true
}

func (s *Source) readBlock(buffer []byte, measureRecords func([]byte) int) (Block, error) {
	block := Block{Line: s.line}
	if s.isAtEOF && len(s.pending) <= s.BlockBytes {
		block.Text, block.IsLast = s.pending, true
		return block, nil
	}
	buffer = append(buffer[:0], s.pending...)
	for size := s.BlockBytes; ; size *= 2 {
		var err error
		if buffer, err = s.fill(buffer, size); err != nil {
			return block, err
		}
		if s.isAtEOF && len(buffer) <= size {
			block.Text, block.IsLast = buffer, true
			return block, nil
		}
		if n := measureRecords(buffer[:size]); n > 0 {
			block.Text = buffer[:n]
			s.pending = append(s.pending[:0], buffer[n:]...)
			s.line += bytes.Count(block.Text, []byte("\n"))
			return block, nil
		}
		if size >= maxRecordBytes {
			return block, s.NewRecordLimitError(s.line)
		}
	}
}
