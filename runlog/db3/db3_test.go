package db3_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/db3"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

var reader = rostest.ReadFunc(db3.Read)

const smallPagesPragma = "PRAGMA page_size = 512"

func newContainer(pragmas string) rostest.Container {
	return rostest.Container{Read: reader, Write: rostest.SQLite{Pragmas: pragmas}.Write, Encoding: "cdr"}
}

func TestReadLayouts(t *testing.T) {
	for _, pragmas := range []string{smallPagesPragma, "PRAGMA page_size = 1024; PRAGMA auto_vacuum = FULL", "PRAGMA journal_mode = WAL"} {
		t.Run(pragmas, newContainer(pragmas).RunTests)
	}
}

func TestReadMaxPageSize(t *testing.T) {
	r := rostest.NewRobotRecording("cdr", 20, 2000).AddPointClouds(200_000)
	rostest.AssertEqual(t, reader.Load(t, rostest.SQLite{Pragmas: "PRAGMA page_size = 65536"}.Write(r)), r.Load(t))
}

func TestReadDefinitionWithOverflowPages(t *testing.T) {
	definition := strings.Repeat("# a comment\n", 500) + "int8 x"
	r := rostest.NewRecording(rostest.Topic{Name: "/t", Type: "a/msg/A", Encoding: "cdr", Definition: definition}, rostest.NewCDREncoder().PutInt(1, 3).Data)
	rostest.AssertFields(t, reader.Load(t, rostest.SQLite{Pragmas: smallPagesPragma}.Write(r)).Streams[0], "x: 3")
}

func TestReadSkipsBulkData(t *testing.T) { newContainer("").TestBulkIsNotRead(t) }

func TestReadTruncatedFileRecoversProportionally(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 18 prefixes of a database")
	}
	data := rostest.SQLite{Pragmas: smallPagesPragma}.Write(rostest.NewRobotRecording("cdr", 300, 200))
	for percent := 10; percent < 100; percent += 5 {
		r := reader.Load(t, data[:len(data)*percent/100])
		if scanCount := len(r.Streams[rostest.ScanTopic].Times); scanCount < 3*(percent-4) {
			t.Errorf("%d%% of the file: actual %d scans, expected at least %d", percent, scanCount, 3*(percent-4))
		}
		rostest.AssertWarnings(t, r, "cut off")
	}
}

func TestReadSkipsOnlyCorruptPage(t *testing.T) {
	data := rostest.SQLite{}.Write(rostest.NewRobotRecording("cdr", 400, 8))
	const pageSize, leafPageType = 4096, 0x0d
	pageOffset := len(data) / pageSize / 2 * pageSize
	for data[pageOffset] != leafPageType {
		pageOffset += pageSize
	}
	clear(data[pageOffset : pageOffset+pageSize])
	r := reader.Load(t, data)
	if n := len(r.Streams[rostest.CommandTopic].Times); n < 370 || n == 400 {
		t.Errorf("expected 370 to 399 commands, actual %d", n)
	}
	rostest.AssertWarnings(t, r, "a page of messages is damaged")
}

// simulateCrash commits each message of r separately, and returns the database and its WAL as they are before the connection closes.
func simulateCrash(t testing.TB, r rostest.Recording, checkpointAfter int) (database, wal []byte) {
	path := filepath.Join(t.TempDir(), "live.db3")
	db, err := rostest.CreateDatabase(path, smallPagesPragma+"; PRAGMA journal_mode = WAL", r.Topics)
	for i := 0; i < len(r.Messages) && err == nil; i++ {
		err = db.Insert(r.Messages[i : i+1])
		if i+1 == checkpointAfter {
			err = cmp.Or(err, db.Exec("PRAGMA wal_checkpoint(RESTART)"))
		}
	}
	database, databaseErr := os.ReadFile(path)
	wal, walErr := os.ReadFile(path + "-wal")
	if err = cmp.Or(err, databaseErr, walErr, db.Close()); err != nil {
		t.Fatal(err)
	}
	return database, wal
}

// readFromDisk also checks that Read creates no file beside the database and its WAL.
func readFromDisk(t *testing.T, database, wal []byte) (*runlog.Recording, error) {
	dir := t.TempDir()
	path := filepath.Join(dir, "run.db3")
	if err := cmp.Or(os.WriteFile(path, database, 0o400), os.WriteFile(path+"-wal", wal, 0o400)); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := db3.Read(t.Context(), runlog.File{Path: "test.bag", Data: f, SizeBytes: int64(len(database))}, runlog.ReadOptions{})
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("expected 2 directory entries, actual %v", entries)
	}
	return r, err
}

func TestReadWriteAheadLog(t *testing.T) {
	r := rostest.NewRobotRecording("cdr", 20, 200)
	for _, checkpointAfter := range []int{0, 30} {
		database, wal := simulateCrash(t, r, checkpointAfter)
		actual, err := readFromDisk(t, database, wal)
		if err != nil {
			t.Fatal(err)
		}
		rostest.AssertEqual(t, actual, r.Load(t))
	}
}

func TestReadTruncatedWriteAheadLog(t *testing.T) {
	database, wal := simulateCrash(t, rostest.NewRobotRecording("cdr", 3, 4), 0)
	actual, err := readFromDisk(t, database, wal[:len(wal)-100])
	if err != nil {
		t.Fatal(err)
	}
	rostest.AssertFields(t, actual.Streams[rostest.ScanTopic], "range_max: 9 9")
	rostest.AssertWarnings(t, actual, "never committed")

	if _, err := readFromDisk(t, database, nil); err == nil || !strings.Contains(err.Error(), ".db3-wal") {
		t.Errorf("empty WAL: expected an error that mentions .db3-wal, actual %v", err)
	}
}

func TestReadRejectsOtherDatabase(t *testing.T) {
	data := []byte(strings.ReplaceAll(string(rostest.SQLite{}.Write(rostest.Recording{})), "messages", "invoices"))
	_, err := db3.Read(t.Context(), rostest.NewFile(data), runlog.ReadOptions{})
	if !db3.Sniff(data) || err == nil || !strings.Contains(err.Error(), "not a rosbag2") {
		t.Errorf("expected a \"not a rosbag2\" error, actual %v", err)
	}
}

func TestReadRealFiles(t *testing.T) { reader.TestRealFiles(t, "db3") }

func FuzzRead(f *testing.F) {
	write := rostest.SQLite{Pragmas: smallPagesPragma}.Write
	reader.RunFuzz(f, write(rostest.NewRobotRecording("cdr", 1, 3)), write(rostest.NewRobotRecording("cdr", 2, 150)))
}

func FuzzWriteAheadLog(f *testing.F) {
	database, wal := simulateCrash(f, rostest.NewRobotRecording("cdr", 1, 3), 1)
	f.Add(database, wal)
	f.Fuzz(func(t *testing.T, database, wal []byte) {
		if r, err := readFromDisk(t, database, wal); err == nil {
			rostest.CheckInvariants(t, r)
		}
	})
}

func BenchmarkSmallMessages(b *testing.B) {
	reader.RunBenchmark(b, rostest.SQLite{}.Write(rostest.NewRobotRecording("cdr", 100_000, 8)))
}
