package cluster

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// hangs remembers, for one audit, what has timed out. A key without a kind stands
// for a whole API version.
type hangs struct {
	hung     sync.Map // GroupVersionKind to nothing
	answered sync.Map // GroupVersionKind to when a list last ended in time
}

// avoid calls list unless its kind has timed out before. A timeout in which no
// other kind of the API answered is taken for the whole API's, except in the core
// group, which no other server stands behind.
func (h *hangs) avoid(kind schema.GroupVersionKind, list func() error) error {
	api := kind.GroupVersion().WithKind("")
	for _, key := range []schema.GroupVersionKind{kind, api} {
		if _, hung := h.hung.Load(key); hung {
			return errNoAnswer
		}
	}
	began := time.Now()
	err := list()
	if !errors.Is(err, errNoAnswer) {
		h.answered.Store(api, time.Now())
		return err
	}
	h.hung.Store(kind, nil)
	if last, ever := h.answered.Load(api); kind.Group != "" && (!ever || last.(time.Time).Before(began)) {
		h.hung.Store(api, nil)
	}
	return err
}

const (
	// parallelLists bounds one check's load on the API server.
	parallelLists = 8
	// parallelInGroup leaves room for the rest while one API hangs.
	parallelInGroup = 3
)

// Lists runs a check's lists side by side, a few at a time. Its zero value is ready.
type Lists struct {
	byGroup map[string][]func()
}

// Add notes a function that lists a kind of the API group.
func (l *Lists) Add(group string, list func()) {
	if l.byGroup == nil {
		l.byGroup = map[string][]func(){}
	}
	l.byGroup[group] = append(l.byGroup[group], list)
}

// Run calls all that were added, and returns when they have.
func (l *Lists) Run() {
	slots := make(chan struct{}, parallelLists)
	var groups sync.WaitGroup
	for _, lists := range l.byGroup {
		groups.Go(func() {
			var running errgroup.Group
			running.SetLimit(parallelInGroup)
			for _, list := range lists {
				running.Go(func() error {
					slots <- struct{}{}
					defer func() { <-slots }()
					list()
					return nil
				})
			}
			_ = running.Wait() // None returns an error.
		})
	}
	groups.Wait()
}
