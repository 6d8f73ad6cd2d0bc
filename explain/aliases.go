package explain

import (
	"context"
	"fmt"
	"sync"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/words"
)

// An aliasCache holds the taught phrases of a Workbench.
type aliasCache struct {
	mu    sync.Mutex
	store *question.AliasStore // nil until it is read
}

// Teach saves an alias for this and later workbenches on the same project. replacement must already be understood.
func (w *Workbench) Teach(ctx context.Context, phrase, replacement string) error {
	parser, err := w.loadParser(ctx)
	if err != nil {
		return err
	} else if problem := parser.Judge(phrase, replacement); problem != "" {
		return UsageError(fmt.Sprintf("cannot take %q to mean %q: %s", phrase, replacement, problem))
	}
	return w.saveAliases(ctx, []question.Fact{{Phrase: phrase, Means: replacement}})
}

func (w *Workbench) loadAliases() (_ *question.AliasStore, err error) {
	w.aliases.mu.Lock()
	defer w.aliases.mu.Unlock()
	if w.aliases.store == nil {
		w.aliases.store, err = question.ReadAliases(w.Session.FindAliasFile())
	}
	return w.aliases.store, err
}

func (w *Workbench) saveAliases(ctx context.Context, aliases []question.Fact) error {
	w.aliases.mu.Lock()
	defer w.aliases.mu.Unlock()
	path := w.Session.FindAliasFile()
	store, err := question.ReadAliases(path) // another process may have added to it
	if err != nil {
		return err
	}
	for _, alias := range aliases {
		store = store.With(alias.Phrase, alias.Means)
	}
	if err = store.Write(ctx, path); err == nil {
		w.aliases.store = store
	}
	return err
}

// parseWithAliases parses request.Text, and calls request.Clarify for each phrase that is not understood.
func (w *Workbench) parseWithAliases(ctx context.Context, parser *questionParser, request Question) (query.Query, error) {
	const maxRoundCount = 6
	store, err := w.loadAliases()
	if err != nil {
		return query.Query{}, err
	}
	q := parser.Parse(request.Text, request.Now, store)
	var added []question.Fact
	problem := ""
	for round := 0; round < maxRoundCount && request.Clarify != nil && q.Kind == query.KindUnclear && q.Error.IsTeachable(); round++ {
		phrase := q.Error.Phrase
		replacement := request.Clarify(answer.UnknownPhrase{Phrase: phrase, NearestPhrases: q.Error.Nearest, RejectionReason: problem})
		if replacement == "" {
			break
		}
		problem = parser.Judge(phrase, replacement)
		if problem == "" {
			store, added = store.With(phrase, replacement), append(added, question.Fact{Phrase: phrase, Means: replacement})
			q = parser.Parse(request.Text, request.Now, store)
		}
	}
	if added != nil && q.Kind != query.KindUnclear {
		if err := w.saveAliases(ctx, added); err != nil {
			w.Session.Warn("what you told me is not remembered: " + err.Error())
		}
	}
	return q, ctx.Err()
}

// noteSubstitutions appends a note that lists each word that was read as another.
func noteSubstitutions(a *answer.Answer, substitutions []query.Substitution) {
	var items []string
	for _, s := range substitutions {
		item := fmt.Sprintf(`"%s" for "%s"`, s.Original, s.Replacement)
		if s.IsAlias {
			item += " (as taught)"
		}
		items = append(items, item)
	}
	if items != nil {
		a.Blocks.Add(answer.RoleNote, "I took "+words.FormatList(items, "and")+".")
	}
}
