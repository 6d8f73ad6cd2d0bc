package rostest

import (
	"cmp"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// MCAP contains the options for writing an MCAP file.
type MCAP struct {
	MessagesPerChunk int    // 0 for an unchunked file
	Compression      string // zstd, lz4 or empty
	HasCRCs          bool
	HasSummary       bool
}

func (o MCAP) Write(r Recording) []byte {
	const magic = "\x89MCAP0\r\n"
	encodeRecord := func(op int64, body *Encoder) []byte {
		return NewROS1Encoder().PutInt(1, op).PutInt(8, int64(len(body.Data))).PutBytes(body.Data).Data
	}
	computeCRC := func(data []byte) int64 {
		if !o.HasCRCs {
			return 0
		}
		return int64(crc32.ChecksumIEEE(data))
	}
	var declarations []byte
	for i, t := range r.Topics {
		id, metadata := int64(i+1), NewROS1Encoder().PutString("offered_qos_profiles", t.formatQoSProfiles()).Data
		declarations = slices.Concat(declarations,
			encodeRecord(3, NewROS1Encoder().PutInt(2, id).PutString(t.Type, t.getSchemaEncoding(), t.Definition)),
			encodeRecord(4, NewROS1Encoder().PutInt(2, id, id).PutString(t.Name, t.Encoding, string(metadata))))
	}
	file := NewROS1Encoder().PutBytes([]byte(magic)).PutBytes(encodeRecord(1, NewROS1Encoder().PutString("", "test")))
	for _, records := range splitIntoChunks(r, o.MessagesPerChunk, declarations, func(m Message) []byte {
		return encodeRecord(5, NewROS1Encoder().PutInt(2, int64(m.Topic+1)).PutInt(4, 0).PutInt(8, m.TimeNanos, 7).PutBytes(m.Data))
	}) {
		if o.MessagesPerChunk > 0 {
			compressed := Compress(o.Compression, records)
			records = encodeRecord(6, NewROS1Encoder().PutInt(8, 0, 0, int64(len(records))).PutInt(4, computeCRC(records)).
				PutString(o.Compression).PutInt(8, int64(len(compressed))).PutBytes(compressed))
		}
		file.PutBytes(records)
	}
	file.PutBytes(encodeRecord(15, NewROS1Encoder().PutInt(4, computeCRC(file.Data))))
	dataEnd, summaryOffset := len(file.Data), 0
	if o.HasSummary {
		summaryOffset = dataEnd
		file.PutBytes(declarations)
	}
	file.PutInt(1, 2).PutInt(8, 20, int64(summaryOffset), 0)
	return file.PutInt(4, computeCRC(file.Data[dataEnd:])).PutBytes([]byte(magic)).Data
}

// splitIntoChunks encodes the messages of r in groups of messagesPerChunk, or in one group if that is 0. The first group starts with
// declarations.
func splitIntoChunks(r Recording, messagesPerChunk int, declarations []byte, encodeRecord func(Message) []byte) [][]byte {
	chunks := [][]byte{slices.Clone(declarations)}
	for i, m := range r.Messages {
		if messagesPerChunk > 0 && i > 0 && i%messagesPerChunk == 0 {
			chunks = append(chunks, nil)
		}
		chunks[len(chunks)-1] = append(chunks[len(chunks)-1], encodeRecord(m)...)
	}
	return chunks
}

// Bag contains the options for writing a ROS 1 bag.
type Bag struct {
	MessagesPerChunk int    // 0 for a single chunk
	Compression      string // bz2, lz4 or empty
	// IsActive simulates a recorder crash: the bag has no index, and its last chunk has no sizes.
	IsActive bool
}

func (o Bag) Write(r Recording) []byte {
	encodeIntField := func(name string, size int, v ...int64) string {
		return name + "=" + string(NewROS1Encoder().PutInt(size, v...).Data)
	}
	encodeRecord := func(op int64, data []byte, fields ...string) []byte {
		header := NewROS1Encoder().PutString(fields...).PutString(encodeIntField("op", 1, op))
		return NewROS1Encoder().PutString(string(header.Data), string(data)).Data
	}
	var connections []byte
	for i, t := range r.Topics {
		connectionHeader := NewROS1Encoder().PutString("type="+t.Type, "message_definition="+t.Definition)
		if t.IsLatched {
			connectionHeader.PutString("latching=1")
		}
		connections = append(connections, encodeRecord(7, connectionHeader.Data, encodeIntField("conn", 4, int64(i)), "topic="+t.Name)...)
	}
	chunks := splitIntoChunks(r, o.MessagesPerChunk, connections, func(m Message) []byte {
		return encodeRecord(2, m.Data, encodeIntField("conn", 4, int64(m.Topic)), encodeIntField("time", 4, m.TimeNanos/1e9, m.TimeNanos%1e9))
	})
	body, compressionField := NewROS1Encoder(), "compression="+cmp.Or(o.Compression, "none")
	for i, records := range chunks {
		if compressed := Compress(o.Compression, records); o.IsActive && i == len(chunks)-1 {
			body.PutBytes(encodeRecord(5, nil, compressionField, encodeIntField("size", 4, 0))).PutBytes(compressed)
		} else {
			body.PutBytes(encodeRecord(5, compressed, compressionField, encodeIntField("size", 4, int64(len(records)))))
			body.PutBytes(encodeRecord(4, make([]byte, 12), encodeIntField("ver", 4, 1)))
		}
	}
	encodeHeader := func(indexOffset int) *Encoder {
		record := encodeRecord(3, []byte("    "), encodeIntField("index_pos", 8, int64(indexOffset)))
		return NewROS1Encoder().PutBytes([]byte("#ROSBAG V2.0\n")).PutBytes(record)
	}
	if o.IsActive {
		return encodeHeader(0).PutBytes(body.Data).Data
	}
	return encodeHeader(len(encodeHeader(0).Data) + len(body.Data)).PutBytes(body.Data).PutBytes(connections).Data
}

// A Database is a rosbag2 database that is written by the SQLite library.
type Database struct {
	*sqlite3.Conn
}

// CreateDatabase executes pragmas, creates rosbag2's tables and inserts topics.
func CreateDatabase(path, pragmas string, topics []Topic) (Database, error) {
	conn, err := sqlite3.Open(path)
	if err != nil {
		return Database{}, err
	}
	var sql strings.Builder
	sql.WriteString("PRAGMA synchronous = OFF;" + pragmas + `;
		CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT, offered_qos_profiles TEXT);
		CREATE TABLE message_definitions(id INTEGER PRIMARY KEY, topic_type TEXT, encoding TEXT, encoded_message_definition TEXT);
		CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL, data BLOB NOT NULL);
		CREATE INDEX timestamp_idx ON messages (timestamp ASC);`)
	insertRow := func(table string, values ...string) {
		sql.WriteString("INSERT INTO " + table + " VALUES (NULL")
		for _, v := range values {
			sql.WriteString(", " + sqlite3.Quote(v))
		}
		sql.WriteString(");")
	}
	for _, t := range topics {
		insertRow("topics", t.Name, t.Type, t.Encoding, t.formatQoSProfiles())
		insertRow("message_definitions", t.Type, t.getSchemaEncoding(), t.Definition)
	}
	return Database{conn}, conn.Exec(sql.String())
}

// Insert adds messages in one transaction.
func (d Database) Insert(messages []Message) (err error) {
	defer d.Begin().End(&err)
	insert, _, err := d.Prepare("INSERT INTO messages VALUES (NULL, ?, ?, ?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, m := range messages {
		err = cmp.Or(err, insert.BindInt(1, m.Topic+1), insert.BindInt64(2, m.TimeNanos), insert.BindBlob(3, m.Data), insert.Exec())
	}
	return err
}

// SQLite contains the options for writing a rosbag2 database.
type SQLite struct {
	Pragmas string
}

// Write returns r encoded as a database file. It panics if it cannot use a temporary directory.
func (o SQLite) Write(r Recording) []byte {
	dir := must(os.MkdirTemp("", "rostest"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "test.db3")
	db := must(CreateDatabase(path, o.Pragmas, r.Topics))
	must(0, cmp.Or(db.Insert(r.Messages), db.Close()))
	return must(os.ReadFile(path))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
