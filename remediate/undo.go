package remediate

import (
	"context"
	"errors"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/state"
)

const errNoUndo = policy.Refusal("That fix can no longer be undone: something else has happened to the finding since.")

// undoOf returns what a server keeps in order to reverse the action. It is empty if that cannot be done.
func undoOf(live audit.Finding, action audit.Action) (undo v1.Undo) {
	if !action.Undoable {
		return undo
	}
	for _, step := range action.Steps {
		undo.Patches = append(undo.Patches, string(step.Undo))
	}
	undo.Drift = v1.DriftOf(live)
	return undo
}

// undoSeal covers all that UndoAction takes from the Fix's status.
func (g *Gate) undoSeal(fix *v1.Fix) string {
	undo := fix.UndoAction()
	parts := append([]string{"undo", fix.Status.Undo.Drift}, undo.Consequences...)
	for _, step := range undo.Steps {
		parts = append(parts, step.Object.APIVersion, step.Object.String(), step.Resource, step.Subresource, string(step.UID), string(step.Body))
	}
	return g.seal(fix, parts...)
}

// lookUpUndo is lookUp for the undo of the occurrence's latest fix, which may have resolved it.
func (g *Gate) lookUpUndo(ctx context.Context, request v1.Request) (offer, error) {
	finding, err := g.store.Finding(ctx, request.Finding)
	if errors.Is(err, state.ErrNotFound) || err == nil && finding.Spec.ID != request.Occurrence {
		return offer{}, errNoUndo
	} else if err != nil {
		return offer{}, err
	}
	fixes, err := g.store.Fixes(ctx, request.Finding)
	if err != nil {
		return offer{}, err
	}
	fixes = fixes.Of(finding.Spec)
	original := fixes.Undoable()
	if original == nil || original.UndoAction().Digest != request.Digest {
		return offer{}, errNoUndo
	}
	undo, noButton, err := g.sealedUndo(original)
	spec := original.Spec
	spec.Action, spec.Attempt, spec.Undoes = undo, 0, original.Spec.Name()
	return offer{Occurrence: finding.Spec, spec: spec, fixes: fixes, noButton: noButton}, err
}

// sealedUndo returns the only patches that the gate takes from storage. They are allowed wherever the fix itself is.
func (g *Gate) sealedUndo(original *v1.Fix) (undo audit.Action, noButton policy.Refusal, err error) {
	if (v1.Fixes{original}).Undoable() == nil || !g.isServer() || !sameSeal(original.Status.Undo.Seal, g.undoSeal(original)) {
		return undo, "", refuse("That fix cannot be undone: no server with this approval key stored its old values.")
	}
	undo = original.UndoAction()
	return undo, g.config.Policy.NoButton(original.Spec.Object, original.Spec.Action, policy.Targets(undo)), nil
}

// deriveUndo is derive for an undo. Each patch tests the values that the fix wrote.
func (j *job) deriveUndo(ctx context.Context) ([]audit.Step, error) {
	fixes, err := j.store.Fixes(ctx, j.fix.Spec.Finding)
	if err != nil {
		return nil, err
	}
	original := fixes.Named(j.fix.Spec.Undoes)
	if original == nil {
		return nil, errNoUndo
	}
	undo, noButton, err := j.sealedUndo(original)
	switch {
	case err != nil:
		return nil, err
	case noButton != "":
		return nil, noButton
	case !sameAction(undo, j.fix.Spec.Action):
		return nil, errNoUndo
	}
	for i, step := range undo.Steps {
		current, err := j.writer.Current(ctx, step)
		if err != nil {
			return nil, err
		}
		if current == nil || current.UID != step.UID {
			return nil, refuse("It cannot be undone, because %s has been deleted since the fix.", step.Object)
		}
		undo.Steps[i].ResourceVersion = current.ResourceVersion
	}
	j.involves = policy.Involved(audit.Finding{Object: original.Spec.Object, Actions: []audit.Action{undo}})
	return undo.Steps, nil
}
