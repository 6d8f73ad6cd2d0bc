package rules

import (
	"context"
	"errors"
	"fmt"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// A savedPolicy is the content of a policy file.
type savedPolicy struct {
	session.ModelSettings
	Model *policy.Model `json:"model"`
}

var policyFile = modelfile.Format[savedPolicy]{Kind: "policy", Version: 1, SaveCommand: "debrief policy learn"}

// ModelFormat is the format of a saved policy.
var ModelFormat = session.ModelFormat{Matches: policyFile.MatchesFile, Read: func(path string) (session.SavedModel, error) { return readPolicy(path) }}

func readPolicy(path string) (*savedPolicy, error) {
	saved, err := policyFile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(saved.Settings.Validate(), saved.Action.Validate(), saved.Model.Validate()); err != nil {
		return nil, policyFile.WrapContentError(path, err)
	}
	return saved, nil
}

// checkModelKind returns an error if -m names a forecast or a task network instead of a policy.
func (h *Handler) checkModelKind() (err error) {
	if h.session.Saved != nil && h.saved == nil {
		_, err = readPolicy(h.session.Options.Model)
	}
	return err
}

// Learn saves the policy at path and returns its rules. The rules come from the saved policy, or are discovered on a
// seeded sample of the files. All logs are then counted in batches.
func (h *Handler) Learn(ctx context.Context, path string) (*answer.PolicyListing, error) {
	inputs, err := h.session.ListInputs()
	if err = errors.Join(err, h.checkModelKind(), policyFile.CheckTarget(path)); err != nil {
		return nil, err
	}
	batches := load.SplitIntoBatches(inputs, h.MaxSampleBytes/4)
	saved, isCounted := h.saved, false
	if saved == nil {
		sample := load.SampleBatches(batches, h.MaxSampleBytes, h.session.Seed)
		if saved, err = h.discoverPolicy(ctx, sample); err != nil {
			return nil, err
		}
		isCounted = len(sample) == len(inputs)
	}
	if !isCounted {
		if saved, err = h.countBatches(ctx, saved, batches); err != nil {
			return nil, err
		}
	}
	return savePolicy(ctx, h.session.Options.Logs, path, saved)
}

// savePolicy writes saved to path and lists its rules, with a check on logs.
func savePolicy(ctx context.Context, logs []string, path string, saved *savedPolicy) (*answer.PolicyListing, error) {
	if err := policyFile.Write(ctx, path, saved); err != nil {
		return nil, err
	}
	reopened := &session.Session{Options: session.Options{Logs: logs, Model: path}, Project: &project.Project{Settings: saved.Settings},
		LogPaths: logs, Seed: session.DefaultSeed, ModelKind: session.PolicyModel, Saved: saved}
	return newFormatter(reopened, nil).describeSummary(saved.Model.Summary, saved.Model.MDP.Actions), nil
}

func (h *Handler) discoverPolicy(ctx context.Context, sample []load.Input) (*savedPolicy, error) {
	log, err := h.session.ReadInputs(ctx, sample, h.session.BuildLoadOptions())
	if err != nil {
		return nil, err
	}
	sampleModel, err := h.BuildModel(log)
	if err != nil {
		return nil, err
	}
	model, err := sampleModel.Learn(ctx)
	return &savedPolicy{Settings: h.session.Project.Settings, Action: sampleModel.Spec, ActionColumn: sampleModel.Scope.Steps.Action.Name, Model: model}, err
}

// countBatches returns a policy with the rules of base and the counts of batches.
func (h *Handler) countBatches(ctx context.Context, base *savedPolicy, batches [][]load.Input) (*savedPolicy, error) {
	var total *policy.Model
	var readErr error
	for _, batch := range batches {
		log, err := h.session.ReadInputs(ctx, batch, h.session.BuildLoadOptions())
		if _, ok := errors.AsType[*runlog.ReadError](err); ok && len(batches) > 1 {
			readErr = err
			h.session.Warn("left out " + err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		h.session.ReportStage("counting")
		scope, err := base.Action.BuildScope(log, h.session.Project, true)
		if err != nil {
			return nil, err
		}
		counts, err := policy.New(scope, nil, policy.Options{}).CountModel(base.Model)
		if err == nil && total != nil {
			counts, err = policy.Merge(total, counts)
		}
		if err != nil {
			return nil, err
		}
		total = counts
	}
	if total == nil {
		return nil, readErr
	}
	return &savedPolicy{base.ModelSettings, total}, nil
}

// Merge sums the counts of the saved policies in shards, which must have the same concepts and rules.
// It saves the result at path and returns its rules.
func Merge(ctx context.Context, shards []string, path string) (*answer.PolicyListing, error) {
	var total *savedPolicy
	for _, shard := range shards {
		next, err := readPolicy(shard)
		if err != nil {
			return nil, err
		}
		if total == nil {
			total = next
			continue
		}
		if !jsonio.Equal(total.ModelSettings, next.ModelSettings) {
			err = errors.New("the models have different settings")
		} else {
			total.Model, err = policy.Merge(total.Model, next.Model)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot merge %s with %s: %w; count every shard with the same model, as in `debrief policy learn -m %[2]s LOG... -o %[1]s`", shard, shards[0], err)
		}
	}
	return savePolicy(ctx, nil, path, total)
}
