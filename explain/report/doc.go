// Package report renders a Workbench's answers about many runs as one file: HTML, Markdown or JSON.
//
// [Build] creates a [Report] that starts with the failures, grouped by cause. [Conversation] creates one from answered questions.
// [Report.Write] and [Report.Save] write either.
//
// The HTML has no scripts and loads no resources. Text from logs is escaped in every format.
package report

//go:generate go test -run TestWriteScreenshot -screenshot ../../docs/img/report.png
