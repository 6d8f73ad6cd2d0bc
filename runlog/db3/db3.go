// Package db3 reads the SQLite files of rosbag2.
//
// Access is read-only: it takes no locks and creates no files. Messages that a crashed recorder left in a -wal file are included, and
// a truncated database yields its intact rows and a warning. Bags from before ROS 2 Iron contain no message definitions; the common
// types are built in, and others come from [runlog.ReadOptions.Definitions].
package db3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/sqlitefile"
	"github.com/debrief-workbench/debrief/runlog/internal/topics"
)

// Sniff reports whether a file that starts with head is an SQLite database. Only Read determines whether it is a bag.
func Sniff(head []byte) bool { return sqlitefile.HasMagic(head) }

// Read returns a stream for each topic of f. It looks for a -wal file only if f.Data is an [*os.File].
func Read(ctx context.Context, f runlog.File, opts runlog.ReadOptions) (*runlog.Recording, error) {
	wal, closeWAL, err := openWAL(f)
	if err != nil {
		return nil, &runlog.ReadError{
			Path: f.Path, Problem: "its latest messages are in a file that cannot be read (" + err.Error() + ")",
			Hint: "make that file readable, or copy the database elsewhere to read it alone",
		}
	}
	defer closeWAL()
	b, err := openBag(f, wal)
	if err != nil {
		return nil, err
	}
	return topics.Collect(ctx, f.Path, opts, b.splitIntoBlocks)
}

// openWAL opens the write-ahead log beside f, or returns nil if there is none.
func openWAL(f runlog.File) (_ *io.SectionReader, closeWAL func(), _ error) {
	osFile, ok := f.Data.(*os.File)
	if !ok {
		return nil, func() {}, nil
	}
	path := osFile.Name()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	info, err := os.Stat(path + "-wal")
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, func() {}, nil
	} else if err != nil {
		return nil, nil, err
	}
	wal, err := os.Open(path + "-wal")
	if err != nil {
		return nil, nil, err
	}
	return io.NewSectionReader(wal, 0, info.Size()), func() { wal.Close() }, nil
}

// A bag is a database with rosbag2's tables.
type bag struct {
	db       *sqlitefile.File
	fileSize int64
	tables   map[string]sqlitefile.Table
	// These are column indexes in the messages table.
	topicIDColumn, timestampColumn, dataColumn int
}

func openBag(f runlog.File, wal *io.SectionReader) (*bag, error) {
	db, err := sqlitefile.Open(io.NewSectionReader(f.Data, 0, f.SizeBytes), wal)
	b := &bag{db: db, fileSize: f.SizeBytes}
	if err == nil {
		b.tables, err = db.ReadTables()
	}
	messages := b.tables["messages"]
	b.topicIDColumn, b.timestampColumn, b.dataColumn = messages.FindColumn("topic_id"), messages.FindColumn("timestamp"), messages.FindColumn("data")
	readErr := &runlog.ReadError{Path: f.Path}
	switch {
	case min(b.topicIDColumn, b.timestampColumn, b.dataColumn, b.tables["topics"].FindColumn("name")) >= 0:
		return b, nil
	case err != nil:
		readErr.Problem, readErr.Hint = "this SQLite database is cut off or damaged: "+err.Error(), topics.CopyAgainHint
	case len(b.tables) == 0:
		readErr.Problem, readErr.Hint = "this SQLite database has no tables", "if its recorder died, put the .db3-wal file beside it"
	default:
		readErr.Problem, readErr.Hint = "this SQLite database is not a rosbag2 recording", "export the table that you need as CSV"
	}
	return nil, readErr
}

func (b *bag) splitIntoBlocks(yield func(topics.BlockReader) bool) {
	leaves, treeErr := b.db.FindLeaves(b.tables["messages"])
	if treeErr != nil {
		leaves = b.db.ScanForLeaves(b.isMessageRow)
	}
	if !yield(b.readTopics) {
		return
	}
	for blockLeaves := range slices.Chunk(leaves, topics.TargetBlockBytes/b.db.PageSize()) {
		if !yield(func(batch *topics.Batch) { b.readMessages(batch, blockLeaves) }) {
			return
		}
	}
	yield(func(batch *topics.Batch) {
		if b.db.IsTruncated() {
			batch.ReportTruncation(b.fileSize)
		} else if treeErr != nil {
			batch.ReportCorruption(0, "the table of messages", treeErr)
		}
		if b.db.IsWALIncomplete() {
			batch.Defects = append(batch.Defects, topics.Defect{
				Problem: "the -wal file beside it ends in messages that were never committed or are damaged, and those were left out",
				Hint:    "if the recorder is still running, read the bag again when it has stopped",
			})
		}
	})
}

func (b *bag) readTopics(batch *topics.Batch) {
	definitions := map[string]topics.Schema{}
	var definitionsErr error
	if t, ok := b.tables["message_definitions"]; ok {
		definitionsErr = b.db.VisitAllRows(t, func(r *sqlitefile.Row) {
			definitions[r.ReadText(t.FindColumn("topic_type"))] = topics.Schema{
				Encoding: r.ReadText(t.FindColumn("encoding")), Definition: r.ReadText(t.FindColumn("encoded_message_definition")),
			}
		})
	}
	t := b.tables["topics"]
	topicsErr := b.db.VisitAllRows(t, func(r *sqlitefile.Row) {
		typeName := r.ReadText(t.FindColumn("type"))
		schema := definitions[typeName]
		schema.ID, schema.Name = r.ID, typeName
		batch.Schemas = append(batch.Schemas, schema)
		batch.Channels = append(batch.Channels, topics.Channel{
			ID: r.ID, SchemaID: r.ID, Topic: r.ReadText(t.FindColumn("name")), Encoding: r.ReadText(t.FindColumn("serialization_format")),
			IsLatched: topics.IsLatchedByQoS(r.ReadText(t.FindColumn("offered_qos_profiles"))),
		})
	})
	if err := cmp.Or(topicsErr, definitionsErr); err != nil && !b.db.IsTruncated() {
		batch.ReportCorruption(0, "the list of topics", err)
	}
}

func (b *bag) isMessageRow(r *sqlitefile.Row) bool {
	return r.GetStorageClass(b.topicIDColumn) == sqlitefile.Integer && r.GetStorageClass(b.timestampColumn) == sqlitefile.Integer &&
		r.GetStorageClass(b.dataColumn) == sqlitefile.Blob
}

func (b *bag) readMessages(batch *topics.Batch, leaves []sqlitefile.PageNumber) {
	isTruncated := b.db.IsTruncated()
	b.db.VisitRows(leaves, &batch.Arena, func(r *sqlitefile.Row) {
		if !isTruncated || r.IsComplete() {
			batch.AddMessage(r.ReadInt(b.topicIDColumn), r.ReadInt(b.timestampColumn), r.ReadBlob(b.dataColumn))
		}
	}, func(p sqlitefile.PageNumber, err error) {
		if !isTruncated || !errors.Is(err, region.ErrPastEnd) {
			batch.ReportCorruption(b.db.GetPageOffset(p), "a page of messages", err)
		}
	})
}
