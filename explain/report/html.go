package report

import (
	_ "embed"
	"html/template"
	"io"
	"sync"

	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/internal/words"
)

var (
	//go:embed page.html
	templateSource string
	//go:embed page.css
	styleSheet string
)

// The template escapes all text. Only the style sheet and the SVG figures, which escape their text, are inserted verbatim.
var templateFuncs = template.FuncMap{
	"style":       func() template.CSS { return template.CSS(styleSheet + plot.BuildStyleSheet()) },
	"svg":         func(f figure) template.HTML { return template.HTML(f.renderSVG().RenderInline()) },
	"printable":   words.EscapeControlChars,
	"groupBlocks": groupBlocks,
	"barPixels":   func(fraction float64) int { return max(1, int(140*fraction)) },
}

var loadTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(templateFuncs).Parse(templateSource))
})

func (p page) writeHTML(w io.Writer) error { return loadTemplate().Execute(w, p) }
