// Package tui is the terminal workbench: a run's timeline with a cursor, the state there, and a conversation about it.
//
// It renders the results of package explain. Every key redraws the full frame. Drawing code requests slow results
// as an [asyncValue], which is computed off the UI thread. To add a [screen], add a row to the table in [newUI].
//
// tview runs the event loop and edits the prompt. Log text is drawn by [area.drawText], which interprets no markup:
// tview's Table and TreeView always parse style tags, and tview.Escape does not escape link tags.
package tui

//go:generate go test -run TestWriteScreenshot -screenshot ../docs/img/tui.svg
