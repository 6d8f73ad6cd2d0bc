package csv

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/tabletest"
)

var reader = tabletest.Reader(readSource)

const (
	cleanText    = "t,x,action\n0,1.5,go\n1,-2.25,stop\n2,3,go\n"
	cleanRows    = "0,1.5,go\n1,-2.25,stop\n2,3,go\n"
	cleanColumns = "t number: 0|1|2; x number: 1.5|-2.25|3; action category: go|stop|go"
)

func replaceInCleanText(pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(cleanText)
}

func makeCases(rows [][4]string) (result []tabletest.Case) {
	for _, r := range rows {
		result = append(result, tabletest.Case{Name: r[0], Text: r[1], Expected: r[2], Message: r[3]})
	}
	return result
}

var fileVariants = [][4]string{
	{"clean", cleanText, cleanColumns},
	{"BOM", "\ufeff" + cleanText, cleanColumns},
	{"UTF-16", tabletest.EncodeUTF16(cleanText), cleanColumns},
	{"CRLF", replaceInCleanText("\n", "\r\n"), cleanColumns},
	{"CR", replaceInCleanText("\n", "\r"), cleanColumns},
	{"CR CR LF", replaceInCleanText("\n", "\r\r\n"), cleanColumns},
	{"tabs", replaceInCleanText(",", "\t"), cleanColumns},
	{"pipes", replaceInCleanText(",", " | "), cleanColumns},
	{"spaces", "  t     x action\n  0   1.5 go\n  1 -2.25 stop \n  2     3 go\n", cleanColumns},
	{"decimal commas", replaceInCleanText(",", ";", ".", ","), cleanColumns},
	{"quoted decimal commas", replaceInCleanText("1.5", `"1,5"`, "-2.25", `"-2,25"`), cleanColumns},
	{"sep line", "sep=^\n" + replaceInCleanText(",", "^"), cleanColumns},
	{"padded", replaceInCleanText(",", " ,  "), cleanColumns},
	{"trailing separators", replaceInCleanText("\n", ",\n"), cleanColumns},
	{"trailing separators in rows only", replaceInCleanText("go\n", "go,\n", "stop\n", "stop,\n"), cleanColumns},
	{"all quoted", strings.TrimSuffix(`"`+replaceInCleanText(",", `","`, "\n", "\"\n\""), `"`), cleanColumns},
	{"title", "Robot log, day 1\n\n" + cleanText, cleanColumns},
	{"title with many commas", "Robot log, lab, Monday, first try\n" + cleanText, cleanColumns},
	{"title from a spreadsheet", "Robot log,,\n,,\n" + cleanText, cleanColumns},
	{"settings above", "robot,R2\nrate,100\n" + cleanText, cleanColumns},
	{"comments", "# one, two, three\n" + replaceInCleanText("stop\n", "stop\n# paused, by hand, twice\n//x\n"), cleanColumns},
	{"long preamble", strings.Repeat("# a long line of settings\n", 5000) + cleanText, cleanColumns},
	{"empty rows", replaceInCleanText("\n", "\n\n,,\n"), cleanColumns},
	{"numpy header", "# made by numpy\n# " + cleanText, cleanColumns},
	{"commented header", "#" + cleanText, cleanColumns},
	{"repeated header", replaceInCleanText("stop\n", "stop\n\ufefft,x,action\n"), cleanColumns},
	{"no last line feed", strings.TrimSpace(cleanText), cleanColumns},
	{"zeros after a power loss", cleanText + "\x00\x00\x00\x00", cleanColumns},
	{"units", "t,x,action\ns,m,\n" + cleanRows, cleanColumns, `line 2: "s,m," was taken for a row of units`},
	{"dashes for units", "t,x,action\n-,-,\n" + cleanRows, cleanColumns, "row of units"},
	{"totals", cleanText + "Total,2.25,\n", cleanColumns, "line 5: a row of totals"},
	{"footer", cleanText + "End of log\n", cleanColumns, `line 5: "End of log" has 1 cell where`},
	{"truncated between cells", cleanText + "3,1.", cleanColumns, "line 5: the last line is cut off"},
	{"truncated in a word", cleanText + "3,1,st", cleanColumns, "line 5: the last line is cut off"},
	{"truncated in quotes", cleanText + `3,1,"g`, cleanColumns, "line 5: the last line is cut off"},
	{"two concatenated lines", replaceInCleanText("stop\n", "stop\n7,1,g8,2,go\n"), cleanColumns, `line 4: left out: "7,1,g8,2,go" has 5 cells`},
}

func TestReadFileVariants(t *testing.T) { reader.RunCases(t, makeCases(fileVariants)) }

func TestReadHeaders(t *testing.T) {
	reader.RunCases(t, makeCases([][4]string{
		{"none", cleanRows, "col1 number: 0|1|2; col2 number: 1.5|-2.25|3; col3 category: go|stop|go"},
		{"none, under a title", "My log\n1,2,3\n4,5,6\n", "col1 number: 1|4; col2 number: 2|5; col3 number: 3|6"},
		{"none, with decimal commas", "1,5;2,5\n3,5;4,5\n", "col1 number: 1.5|3.5; col2 number: 2.5|4.5"},
		{"none, above words", "a,go\nb,go\na,stop\n", "col1 category: a|b|a; col2 category: go|go|stop"},
		{"above words", "run,step\na,go\nb,go\n", "run category: a|b; step category: go|go"},
		{"alone", "t,x\n", "t number: ; x number: "},
		{"repeated names", "x,x,x_2,,y\n1,2,3,4,5\n", "x number: 1; x_3 number: 2; x_2 number: 3; col4 number: 4; y number: 5"},
		{"pandas index", ",x\n0,5\n1,6\n", "index number: 0|1; x number: 5|6"},
		{"pandas numbers", ",0,1\n0,5,6\n1,7,8\n", "index number: 0|1; 0 number: 5|7; 1 number: 6|8"},
		{"partly numbers", "t,10,20\n0,5,6\n1,7,8\n", "t number: 0|1; 10 number: 5|7; 20 number: 6|8"},
		{"a column called #", "#,x\n1,5\n2,6\n", "# number: 1|2; x number: 5|6"},
		{"numpy with spaces", "# t x\n0.0e+00 1.5e+00\n1.0e+00 2.5e+00\n", "t number: 0|1; x number: 1.5|2.5"},
		{"one column of words", "action\ngo left\nstop, now\ngo left\n", "action category: go left|stop, now|go left"},
		{"one column of fractions", "x\n1,5\n2,25\n", "x number: 1.5|2.25"},
		{"one column of dates", "when it was\n2024-03-01 10:00\n", "when it was date: 2024-03-01T10:00:00Z"},
		{"semicolons within cells", "x,why\n1,a;b\n2,c;d\n", "x number: 1|2; why category: a;b|c;d"},
		{"an unexpected word in the first row", "t,x\n0,oops\n1,2\n2,3\n", "t number: 0|1|2; x number: |2|3", `line 2: "oops"`},
		{"not UTF-8", "t,\xb0C\n1,2\n", "t number: 1; \ufffdC number: 2", "save the file as UTF-8"},
	}))
}

func TestReadRows(t *testing.T) {
	reader.RunCases(t, makeCases([][4]string{
		{"quotes", "x,s\n1,\"a,\"\"b\"\"\"\n2,5\" nail\n3,\"big\" box\n", `x number: 1|2|3; s category: a,"b"|5" nail|"big" box`},
		{"lines within quotes", "x,s\n1,\"a\r\nb\"\n2,c\nbad,d\n4,e\n", "x number: 1|2||4; s text: a\nb|c|d|e", `line 5: "bad"`},
		{"short", "a,b,c\n1,2,3\n4,5\n6,7,8\n", "a number: 1|4|6; b number: 2|5|7; c number: 3||8", "line 3:"},
		{"starting with #", "id,x\n#1,5\n#2,6\n", "id category: #1|#2; x number: 5|6"},
		{"empty file", " \n", "", "the file is empty"},
		{"only comments", "# a\n,,\n", "", "only comments"},
		{"binary", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00", "", "binary data"},
		{"spreadsheet", "PK\x03\x04", "", "save the sheet as CSV"},
		{"unclosed quote", "x,s\n1,a\n2,\"b\n3,c\n4,d\n", "", "line 3: a quoted cell"},
		{"quote closed by another", "x,s\n1,a\n2,\"b\n3,\"c\"\n", "", "line 3: a quoted cell"},
		{"too few names", "a,b\n1,2,3\n4,5,6\n", "", `line 2: "1,2,3" has 3 cells where the table has 2`},
		{"too many columns", strings.Repeat("a,", 100_001) + "\n", "", "more than 100000 cells"},
	}))
}

func TestReadInfersKinds(t *testing.T) {
	tests := [][4]string{
		{"booleans", "TRUE;false;Yes;no;NA", "boolean: true|false|true|false|"},
		{"booleans and bits", "true;0;1;1", "boolean: true|false|true|true"},
		{"missing", "1;;NA;n/a;NaN;null;None;#N/A;-;2", "number: 1|||||||||2"},
		{"infinite", "inf;-inf;Infinity;1e999", "number: inf|-inf|inf|inf"},
		{"none among labels", "go;none;NA;None", "category: go|none||None"},
		{"only none", "none;none", "category: none|none"},
		{"only None", "None;None", "number: |"},
		{"unexpected word", "1;2;ERR;3", "number: 1|2||3", `line 4: "ERR" in column "v" is not a number`},
		{"unexpected number", "true;false;7", "boolean: true|false|", `line 4: "7" in column "v" is not true or false`},
		{"words and numbers", "1;stop;007;go;yes;12e4;fast;1,50;slow", "category: 1|stop|007|go|yes|12e4|fast|1,50|slow"},
		{"mostly numbers", "1;2;3;low;high", "category: 1|2|3|low|high", "read as a category"},
		{"not decimal", "0x1p2;1_0;1.2.3;192.168.100.200", "category: 0x1p2|1_0|1.2.3|192.168.100.200"},
		{"thousands with commas", "1,234.5;2,000;1,000,000", "number: 1234.5|2000|1000000"},
		{"thousands with points", "1.234,5;2.000;0,125;1,125", "number: 1234.5|2000|0.125|1.125"},
		{"thousands with spaces", "1 234,5;−2\u202f000;1'000", "number: 1234.5|-2000|1000"},
		{"ambiguous thousands", "1,234;5,678", "number: 1234|5678", `"1,234" in column "v" could be a fraction or thousands`},
		{"ISO", "2024-03-01;2024-03-01T10:00:00.25Z;2024-03-01 12:00+02:00;20240301T100000Z", "date: 2024-03-01T00:00:00Z|2024-03-01T10:00:00.25Z|2024-03-01T10:00:00Z|2024-03-01T10:00:00Z"},
		{"named months", "1 Mar 2024;March 1st, 2024;01-MAR-24;Fri Mar  1 00:00:00 2024;Fri, 01 Mar 2024 12:00:00 AM GMT", "date: " + strings.Repeat("2024-03-01T00:00:00Z|", 4) + "2024-03-01T00:00:00Z"},
		{"day first", "01/03/2024;13/03/2024;02.03.2024", "date: 2024-03-01T00:00:00Z|2024-03-13T00:00:00Z|2024-03-02T00:00:00Z"},
		{"month first", "3/1/2024 2:05 PM;3/13/24", "date: 2024-03-01T14:05:00Z|2024-03-13T00:00:00Z"},
		{"ambiguous date order", "03/01/2024;03/02/2024", "date: 2024-03-01T00:00:00Z|2024-03-02T00:00:00Z", "was read with the month first"},
		{"conflicting date order", "13/01/2024;01/13/2024", "date: 2024-01-13T00:00:00Z|2024-01-13T00:00:00Z", "line 3:"},
		{"invalid day", "2023-02-28;2023-02-29;2023-03-01", "date: 2023-02-28T00:00:00Z||2023-03-01T00:00:00Z", "is not a date"},
		{"times of day", "14:05:03.2;0:01;2:00 pm", "number: 50703.2|60|50400"},
		{"times among words", "14:05:03.20;a;b", "category: 14:05:03.20|a|b"},
		{"word after many empty cells", strings.Repeat(";", 5000) + "go", "category: " + strings.Repeat("|", 5000) + "go"},
	}
	for i, test := range tests {
		tests[i][1] = "k\tv\n0\t" + strings.ReplaceAll(test[1], ";", "\n0\t") + "\n"
		tests[i][2] = "k number: 0" + strings.Repeat("|0", strings.Count(test[1], ";")) + "; v " + test[2]
	}
	reader.RunCases(t, makeCases(tests))
}

func TestDecimalMarkInferredFromOtherColumns(t *testing.T) {
	reader.RunCases(t, makeCases([][4]string{
		{"comma", "a\tb\n1,234\t0,5\n", "a number: 1.234; b number: 0.5"},
		{"point", "a;b\n1,234;0.5\n", "a number: 1234; b number: 0.5"},
		{"points beside commas", "a;b\n1.234;0,5\n", "a number: 1234; b number: 0.5", "was read as thousands"},
		{"points alone", "a;b\n1.234;5\n", "a number: 1.234; b number: 5"},
	}))
}

func TestReadOptions(t *testing.T) {
	table, err := reader.Read(t, "run,at\n 007 ,2024-03-01 02:00\n1.50,2024-03-01T02:00Z\nNA,\n", runlog.ReadOptions{
		IsVerbatim: func(name string) bool { return name == "run" },
		Zone:       time.FixedZone("east", 2*3600),
	})
	const expected = "run category: 007|1.50|NA; at date: 2024-03-01T00:00:00Z|2024-03-01T02:00:00Z|"
	if err != nil || tabletest.FormatColumns(table.Columns) != expected {
		t.Errorf("actual %+v, %v; expected %s", table, err, expected)
	}
}

func TestReadNumbersColumnsWithoutHeader(t *testing.T) {
	if table, err := reader.Read(t, cleanRows, runlog.ReadOptions{}); err != nil || table.Columns[0].Field != "col1" {
		t.Errorf("actual %+v, %v; expected a first column named col1", table, err)
	}
}

// A repeatingReader repeats text indefinitely.
type repeatingReader struct {
	text   string
	offset int
	onRead func() // optional; called before every read
}

func (r *repeatingReader) Read(p []byte) (n int, _ error) {
	if r.onRead != nil {
		r.onRead()
	}
	for n < len(p) {
		copied := copy(p[n:], r.text[r.offset:])
		n += copied
		r.offset = (r.offset + copied) % len(r.text)
	}
	return n, nil
}

func TestReadCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	readCount := 0
	r := &repeatingReader{text: cleanRows, onRead: func() {
		readCount++
		if readCount == 12 { // after the head and the first blocks
			cancel()
		}
	}}
	if _, err := Read(ctx, r, "log", 0, runlog.ReadOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("actual error %v, expected %v", err, context.Canceled)
	}
}

func TestReadRejectsOversizedRecord(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 64 MiB")
	}
	r := io.MultiReader(strings.NewReader(strings.Repeat(cleanRows, 10)), &repeatingReader{text: strings.Repeat("a", 512)})
	if _, err := Read(t.Context(), r, "log", 0, runlog.ReadOptions{}); err == nil || !strings.Contains(err.Error(), "line 31: the row exceeds the limit") {
		t.Errorf("actual error %v, expected the record size limit on line 31", err)
	}
}

func TestReadPropagatesIOError(t *testing.T) {
	r := io.MultiReader(strings.NewReader(strings.Repeat(cleanRows, 50_000)), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := Read(t.Context(), r, "log", 0, runlog.ReadOptions{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("actual error %v, expected %v", err, io.ErrClosedPipe)
	}
}

func FuzzRead(f *testing.F) {
	for _, variant := range fileVariants {
		if len(variant[1]) < 200 {
			f.Add(variant[1])
		}
	}
	f.Add("a;b\n1.234,5;3/1/24 2:05 PM\n1,234;Fri, 1 Mar 2024 10:00+01\nyes;14:05:03.2\n")
	f.Fuzz(func(t *testing.T, text string) { _, _ = reader.Read(t, text, runlog.ReadOptions{}) })
}
