// Package parquet reads and writes Apache Parquet tables, and reads the metadata of LeRobot datasets, which are directories of such
// tables.
//
// [Read] flattens structs and lists into columns named a.b and a[0], and skips images and other binary columns. [Write] writes a table
// that round-trips through Read and that other tools can read.
//
// For a LeRobot directory, [OpenLeRobot] lists the data files. Read each with Read, then add its joint names and task with
// [LeRobot.Annotate].
package parquet
