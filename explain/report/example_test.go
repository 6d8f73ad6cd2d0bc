package report_test

import (
	"os"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/report"
)

func ExampleConversation() {
	reply := &answer.Answer{} // normally from Workbench.Ask
	reply.Blocks.Add(answer.RoleSentence, "I charge when battery is below 20.")
	report.Conversation("Monday", []report.Exchange{{Question: "When do you charge?", Answer: reply}}).Write(os.Stdout, report.Markdown)
	// Output:
	// <!-- debrief report -->
	//
	// # Monday
	//
	// ## Questions
	//
	// ### When do you charge?
	//
	// I charge when battery is below 20.
}
