package report

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
)

// parseHTML returns a page's elements with their attributes, and its text outside the style sheet.
func parseHTML(t rapid.TB, page string) (elements []xml.StartElement, text string) {
	decoder := xml.NewDecoder(strings.NewReader(regexp.MustCompile(`(?s)<style>.*?</style>`).ReplaceAllString(page, "")))
	decoder.Strict, decoder.AutoClose = false, xml.HTMLAutoClose
	for {
		switch token, err := decoder.Token(); token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token)
		case xml.CharData:
			text += string(token)
		case nil:
			if err != io.EOF {
				t.Fatal(err)
			}
			return elements, text
		}
	}
}

// assertSelfContained checks that page cannot load resources or run scripts, and that each link has exactly one target.
func assertSelfContained(t rapid.TB, page string) (text string) {
	allowed := strings.Fields("html meta title header main nav section article details summary div p a b i h1 h2 h3 small ul ol li pre code hr span table thead tbody tr th td figure svg path rect text")
	elements, text := parseHTML(t, page)
	for _, e := range elements {
		if !slices.Contains(allowed, e.Name.Local) {
			t.Fatalf("the page has a <%s>", e.Name.Local)
		}
		for _, a := range e.Attr {
			target, isFragment := strings.CutPrefix(a.Value, "#")
			if name := a.Name.Local; name == "src" || strings.HasPrefix(name, "on") || name == "d" && strings.Contains(a.Value, "N") ||
				name == "href" && (!isFragment || strings.Count(page, ` id="`+target+`"`) != 1) {
				t.Fatalf("<%s> has %s=%q", e.Name.Local, name, a.Value)
			}
		}
	}
	return text
}

func TestBuildGroupsFailuresByCause(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: learns a policy and a forecast from 14,400 steps")
	}
	r := buildReport(t, explain.Options{Logs: []string{simulateWorld(t, "factory", 12, 1)}}, Options{Questions: []string{"When do you halt?"}})
	// The factory has dust on its lens in runs 4 and 12, and oil on its floor in run 8.
	actual := map[string][]string{}
	for _, cause := range r.Causes {
		for _, c := range cause.Runs {
			actual[cause.Text] = append(actual[cause.Text], c.Run)
		}
	}
	if diff := cmp.Diff(map[string][]string{"my camera image was noisy": {"4", "12"}, "my wheels were slipping": {"8"}}, actual); diff != "" {
		t.Error(diff)
	}
	page := renderReport(t, r, HTML)
	for _, text := range []string{assertSelfContained(t, page), renderReport(t, r, Markdown)} {
		for _, expected := range []string{"3 of the 12 runs failed.", "My camera image was noisy", "If a person is near, I halt", "of the 14,400 steps", "Run 4", "my camera image is noisy", "chance of success",
			"image noise rose to", "Run 12", "Run 8", "I was active for", "When do you halt?", "when a person is near"} {
			if _, after, found := strings.Cut(text, expected); found {
				text = after
			} else {
				t.Errorf("%q is missing, or out of order", expected)
			}
		}
	}
	if figureCount := strings.Count(page, "<svg"); figureCount != 5 {
		t.Errorf("figures: expected 5 (the overview, three failed runs and a typical run), actual %d", figureCount)
	}
	if page != renderReport(t, r, HTML) || !json.Valid([]byte(renderReport(t, r, JSON))) {
		t.Error("writing is not repeatable, or its JSON is not valid")
	}
}

func TestBuildIncludesNetworkOnlyForProcedures(t *testing.T) {
	for world, expected := range map[string]bool{"chair": true, "cartpole": false} {
		r := buildReport(t, explain.Options{Logs: []string{simulateWorld(t, world, 8, 1)}}, Options{})
		if actual := strings.Contains(renderReport(t, r, Markdown), "```text\nattach front frame: in order\n"); actual != expected || (r.Networks != nil) != expected {
			t.Errorf("%s has a network: expected %v, actual %v", world, expected, actual)
		}
	}
}

func TestChartDownsamplingPreservesSpike(t *testing.T) {
	var log strings.Builder
	log.WriteString("t,force\n")
	for step := range 100_000 {
		force := 1 + float64(step*7919%100)/1000
		if step == 77_777 {
			force = 321
		}
		fmt.Fprintf(&log, "%.2f,%g\n", float64(step)/100, force)
	}
	r := buildReport(t, explain.Options{Logs: []string{writeTempFile(t, "long.csv", log.String())}}, Options{})
	page := renderReport(t, r, HTML)
	// The lane's top is at y = 28 and its bottom at 65.
	if curve := regexp.MustCompile(`d="M[^"]* 65 \d+ 28 \d+ 65[^"]*" class="s-ink"`); !curve.MatchString(page) || !strings.Contains(page, ">321</text>") || len(page) > 20_000 {
		t.Errorf("expected a spike of 321 in a page of at most 20,000 bytes, actual:\n%s", page)
	}
	if !strings.Contains(renderReport(t, r, Markdown), "▁█▁") {
		t.Error(renderReport(t, r, Markdown))
	}
}

const unescapedMarkup = "</svg><script>alert(1)</script>|[x](http://example.org) ``` \x1b[31m"

func TestWriteEscapesLogText(t *testing.T) {
	quote := func(text string) string { return `"` + text + `"` }
	log := "run,t," + quote("signal "+unescapedMarkup) + ",action,result\n"
	for run := range 6 {
		for step := range 60 {
			level, action, result := step%7, "go", "success"
			if level > 3 {
				action = unescapedMarkup
			}
			if run == 5 {
				level, result = level+100*(step/30), "failed"
			}
			log += fmt.Sprintf("%s,%d,%d,%s,%s\n", quote(fmt.Sprint(unescapedMarkup, run)), step, level, quote(action), result)
		}
	}
	r := buildReport(t, explain.Options{Logs: []string{writeTempFile(t, "<img src=x>.csv", log)}}, Options{Title: unescapedMarkup, Questions: []string{unescapedMarkup}})
	page := renderReport(t, r, HTML)
	if text := assertSelfContained(t, page); len(r.Causes) != 1 || !strings.Contains(text, "Run </svg><script>alert(1)</script>") || strings.Contains(page, "\x1b") {
		t.Errorf("expected one cause and the log's text escaped, actual:\n%s", text)
	}
	assertMarkdownEscaped(t, renderReport(t, r, Markdown))
}

// assertMarkdownEscaped checks that, outside code blocks, the only markup in text is headings, bold, lists, block quotes and tables
// whose rows have equal lengths.
func assertMarkdownEscaped(t rapid.TB, text string) {
	fence, columns := "", 0
	for line := range strings.Lines(strings.TrimPrefix(text, signatures[Markdown])) {
		backticks := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		if fence != "" || len(backticks) >= 3 {
			if fence == "" {
				fence = backticks
			} else if strings.Contains(line, fence) {
				fence = ""
				if line != backticks+"\n" {
					t.Fatalf("%q may close its fence", line)
				}
			}
			continue
		}
		// Deleting an escaped character would join its neighbors, so that `:\<//` would look like a URL.
		unescaped := regexp.MustCompile(`\\[[:punct:]]`).ReplaceAllString(line, "x")
		if pipeCount := strings.Count(unescaped, "|"); strings.ContainsAny(unescaped, "<[`&\x1b\r") || strings.Contains(unescaped, "://") || pipeCount > 0 && columns > 0 && pipeCount != columns {
			t.Fatalf("%q contains unescaped markup", line)
		} else {
			columns = pipeCount
		}
	}
	if fence != "" {
		t.Fatalf("a fence is left open in:\n%s", text)
	}
}

func TestWriteEscapesRandomConversations(t *testing.T) {
	text := rapid.OneOf(rapid.StringOf(rapid.RuneFrom([]rune("<>&\"'`|[]()\\*_#!:/ \n\rab│1."))), rapid.Just(unescapedMarkup))
	rapid.Check(t, func(t *rapid.T) {
		a := &answer.Answer{}
		for role := answer.RoleSentence; role <= answer.RoleTable; role++ {
			a.Blocks = append(a.Blocks, answer.Block{Role: role, Text: text.Draw(t, "text"), Rows: [][]string{{text.Draw(t, "head"), "n"}, {text.Draw(t, "cell"), "1"}}})
		}
		r := Conversation(text.Draw(t, "title"), []Exchange{{Question: text.Draw(t, "question"), Answer: a}, {Question: "?", ErrorText: text.Draw(t, "fault")}})
		var page, markdown strings.Builder
		if r.Write(&page, HTML) != nil || r.Write(&markdown, Markdown) != nil {
			t.Fatal("Write failed")
		}
		assertSelfContained(t, page.String())
		assertMarkdownEscaped(t, markdown.String())
	})
}

func TestBuildLimitsTotalChartBytes(t *testing.T) {
	defer func(bytes int) { maxTotalChartBytes = bytes }(maxTotalChartBytes)
	maxTotalChartBytes = 1
	logs := explain.Options{Logs: []string{simulateWorld(t, "chair", 50, 1)}}
	for run := range 40 {
		logs.Failed = append(logs.Failed, fmt.Sprint(run+1))
	}
	page := renderReport(t, buildReport(t, logs, Options{}), HTML)
	if text := assertSelfContained(t, page); strings.Count(page, "<svg") > 35 || !strings.Contains(text, "--all draws every one") || !strings.Contains(text, "Run 40 failed") {
		t.Errorf("expected at most 35 figures and a note on the omitted ones, actual %d in:\n%s", strings.Count(page, "<svg"), text)
	}
	if figureCount := strings.Count(renderReport(t, buildReport(t, logs, Options{All: true}), HTML), "<svg"); figureCount != 42 {
		t.Errorf("figures with All: expected 42, actual %d", figureCount)
	}
}

func TestSaveOverwritesOnlyReports(t *testing.T) {
	r := Conversation("talk", []Exchange{{Question: "why?", ErrorText: "because"}})
	for _, name := range []string{"a.HTML", "a.md", "a.json"} {
		path := writeTempFile(t, name, "my own notes")
		if content, _ := os.ReadFile(path); r.Save(t.Context(), path) == nil || string(content) != "my own notes" {
			t.Errorf("%s was replaced", name)
		}
		path = filepath.Join(t.TempDir(), name)
		for range 2 {
			if err := r.Save(t.Context(), path); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestBuildCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	w, err := explain.Open(explain.Options{Logs: []string{simulateWorld(t, "chair", 8, 1)}, Progress: func(stage string, _, _ int64) {
		if stage == "finding rules" {
			cancel()
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	if r, err := Build(ctx, w, Options{}); r != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
}

func TestReadQuestionsEncodingsAndListMarkers(t *testing.T) {
	expected := []string{"Why?", "3 runs failed; why?", "When?"}
	text := "\ufeff# nightly\r\n\r\n- Why?\r\n3 runs failed; why?\r\n 12. When?  "
	var utf16 []byte
	for _, r := range text {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	for _, content := range []string{text, string(utf16)} {
		if actual, err := ReadQuestions(writeTempFile(t, "q.txt", content)); err != nil || !slices.Equal(actual, expected) {
			t.Errorf("expected %q, actual %q, %v", expected, actual, err)
		}
	}
	for _, content := range []string{"", "# none\n", "a\x00b", strings.Repeat("why?\n", 1001)} {
		if _, err := ReadQuestions(writeTempFile(t, "q.txt", content)); err == nil {
			t.Errorf("%.20q: expected an error, actual nil", content)
		}
	}
}
