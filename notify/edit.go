package notify

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	v1 "github.com/unjam/unjam/internal/api/v1"
	slackapi "github.com/unjam/unjam/internal/slack"
	"github.com/unjam/unjam/internal/state"
)

// probesPerAudit is how many unchanged messages an audit edits in order to learn
// whether they still exist. Reading the channel instead would take a wider scope.
const probesPerAudit = 25

// editRounds stops two processes whose settings differ from undoing each other for ever.
const editRounds = 5

// Refresh brings the messages of one finding up to date. It posts nothing.
func (n *Notifier) Refresh(ctx context.Context, finding string) error {
	_, err := n.refresh(ctx, finding, false)
	return err
}

// editAll refreshes every message that is out of date, and probes some that are not.
func (t *turn) editAll(ctx context.Context) error {
	probes := probesPerAudit
	for _, i := range rand.Perm(len(t.findings)) {
		finding := t.findings[i]
		current := t.view(finding.Spec, t.fixes)
		posted := current.Message.TS != ""
		outdated := len(finding.Earlier) > 0 || posted && current.render().hash() != current.Message.Shows
		probe := !outdated && posted && current.needsAttention() && probes > 0
		if probe {
			probes--
		}
		if !outdated && !probe {
			continue
		}
		refreshed, err := t.refresh(ctx, finding.Name, probe)
		if err := t.tolerate(err); err != nil {
			return err
		}
		if refreshed != nil {
			t.findings[i] = refreshed
		}
	}
	return nil
}

// refresh edits until what it last sent is what the stored state calls for. Editors
// take no lock: whichever edits last also looks last, so the message ends up right.
func (n *Notifier) refresh(ctx context.Context, id string, probe bool) (*v1.Finding, error) {
	sent := ""
	for range editRounds {
		finding, current, err := n.read(ctx, id)
		if errors.Is(err, state.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		content, at := current.render(), current.Message
		shown := at.Shows == content.hash() && (sent == at.Shows || sent == "" && !probe)
		if at.TS == "" || shown {
			return finding, nil
		}
		now := at
		now.Shows, sent = content.hash(), content.hash()
		switch err := n.update(ctx, at, content); {
		case n.gone(at, err) || slackapi.Frozen(err) && at.Shows != now.Shows:
			now = v1.Message{} // The next audit posts it again, if it is still open.
		case err != nil && !slackapi.Frozen(err):
			return nil, err
		}
		if _, err := n.store.UpdateFinding(ctx, id, func(f *v1.Finding) error {
			if f.Spec.Message.TS != at.TS || f.Spec.Message.Shows == now.Shows {
				return state.ErrUnchanged
			}
			f.Spec.Message.Shows = now.Shows
			if now.TS == "" {
				f.Spec.Message = now
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// read returns the Finding as it is now, after closing its earlier occurrences' messages.
func (n *Notifier) read(ctx context.Context, id string) (*v1.Finding, view, error) {
	finding, err := n.store.Finding(ctx, id)
	if err != nil {
		return nil, view{}, err
	}
	fixes, err := n.store.Fixes(ctx, id)
	if err != nil {
		return nil, view{}, err
	}
	for _, earlier := range finding.Earlier {
		if content := n.view(earlier, fixes).render(); content.hash() != earlier.Message.Shows {
			if err := n.update(ctx, earlier.Message, content); err != nil && !n.gone(earlier.Message, err) && !slackapi.Frozen(err) {
				return nil, view{}, err
			}
		}
		if finding, err = n.store.UpdateFinding(ctx, id, func(f *v1.Finding) error {
			f.Earlier = slices.DeleteFunc(f.Earlier, func(o v1.Occurrence) bool { return o.ID == earlier.ID })
			return nil
		}); err != nil {
			return nil, view{}, err
		}
	}
	return finding, n.view(finding.Spec, fixes), nil
}
