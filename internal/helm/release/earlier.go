package release

import (
	"slices"

	"github.com/unjam/unjam/internal/helm/drift"
)

// maxEarlier is how many earlier revisions are read. Helm keeps 10 unless told otherwise.
const maxEarlier = 20

// Unfinished reports whether the revision may have been applied only in part.
func (h Header) Unfinished() bool { return h.Label == Failed || h.Label.Pending() }

// Earlier returns the revisions before the newest, newest first, up to a limit.
func (h History) Earlier() History {
	return h[min(1, len(h)):min(1+maxEarlier, len(h))]
}

// AroundFailures returns the unfinished ones among the earlier revisions, and the one
// before each. After a failure, Helm removes what only one of the two declared.
func (h History) AroundFailures() (around History) {
	earlier := h.Earlier()
	for i, header := range earlier {
		if header.Unfinished() || i > 0 && earlier[i-1].Unfinished() {
			around = append(around, header)
		}
	}
	return around
}

// LastGood returns the newest earlier revision that was deployed to the end.
func (h History) LastGood() (Header, bool) {
	older := h[min(1, len(h)):]
	for _, status := range []Status{Deployed, Superseded} {
		if i := slices.IndexFunc(older, func(h Header) bool { return h.Label == status }); i >= 0 {
			return older[i], true
		}
	}
	return Header{}, false
}

// Owner is the newest record's Owner, with what the history adds to it.
func (h History) Owner(newest *Record) drift.Release {
	owner := newest.Owner()
	owner.Revision, owner.Unfinished = newest.Revision, slices.ContainsFunc(h.Earlier(), Header.Unfinished)
	return owner
}
