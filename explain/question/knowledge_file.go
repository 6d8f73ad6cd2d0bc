package question

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/debrief-workbench/debrief/internal/output"
)

// AliasFileName is the name of the file that holds what has been taught.
const AliasFileName = "debrief.words.yaml"

const (
	knowledgeVersion = 1
	maxKnowledge     = 1 << 20 // bytes
	knowledgeHeader  = "# Phrases that debrief has been taught. Edit or delete them freely; other comments are lost when it adds one.\n"
)

type knowledgeFile struct {
	Version int    `yaml:"version"`
	Phrases []Fact `yaml:"phrases"`
}

// ReadAliases opens a file of taught phrases. One that is not there holds none.
func ReadAliases(path string) (*AliasStore, error) {
	damaged := func(why string) error {
		return fmt.Errorf("%s is damaged: %s; mend it, or delete it to forget what was taught", path, why)
	}
	text, err := output.ReadText(path, maxKnowledge)
	if errors.Is(err, fs.ErrNotExist) {
		return &AliasStore{}, nil
	} else if errors.Is(err, output.ErrTooLarge) {
		return nil, damaged("it is larger than 1 MiB")
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; check its permissions", path, errors.Unwrap(err))
	}
	var content knowledgeFile
	fault := yaml.UnmarshalWithOptions(text, &content, yaml.Strict())
	if fault != nil {
		_ = yaml.Unmarshal(text, &struct{ Version *int }{&content.Version}) // a newer format may have keys that this one lacks
	}
	switch {
	case content.Version > knowledgeVersion:
		return nil, fmt.Errorf("%s has format version %d, and this debrief reads up to %d; upgrade debrief", path, content.Version, knowledgeVersion)
	case fault != nil:
		return nil, damaged(strings.TrimSpace(yaml.FormatError(fault, false, false)))
	case content.Version < 1:
		return nil, damaged(`it does not say "version: 1"`)
	}
	for i, fact := range content.Phrases {
		if phraseKey(fact.Phrase) == nil || strings.TrimSpace(fact.Means) == "" || len(fact.Means) > maxPhrase || fact.Count < 0 {
			return nil, damaged(fmt.Sprintf("entry %d needs a phrase, and what it means in up to %d bytes", i+1, maxPhrase))
		}
		content.Phrases[i].Count = max(1, fact.Count)
	}
	return &AliasStore{Facts: content.Phrases}, nil
}

// Write saves the knowledge atomically.
func (k *AliasStore) Write(ctx context.Context, path string) error {
	text, err := yaml.MarshalWithOptions(knowledgeFile{knowledgeVersion, k.Facts}, yaml.IndentSequence(true))
	if err != nil {
		return err
	} else if len(knowledgeHeader)+len(text) > maxKnowledge {
		return fmt.Errorf("%s would pass its limit of 1 MiB; delete phrases that are no longer used", path)
	}
	return output.Write(ctx, path, func(w io.Writer) error {
		_, err := io.WriteString(w, knowledgeHeader+string(text))
		return err
	})
}
