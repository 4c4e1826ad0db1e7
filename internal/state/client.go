package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/kube"
)

var (
	// ErrNotFound says that there is no such Finding, Fix or Record.
	ErrNotFound = errors.New("not in the ledger")
	// ErrExists says that somebody else created the object first.
	ErrExists = errors.New("already in the ledger")
	// ErrNotInstalled says that the CRDs or the state namespace are missing.
	ErrNotInstalled = errors.New("the ledger is not installed on this cluster; run `unjam init`")
	// ErrUnwritable wraps every other failure to write.
	ErrUnwritable = errors.New("the ledger cannot be written")
	// ErrUnchanged is returned by an edit to say that there is nothing to store.
	ErrUnchanged = errors.New("unchanged")
)

const (
	pageSize       = "500"
	requestTimeout = 40 * time.Second // outlasts a webhook's timeout, so that the error names it
)

var conflictBackoff = wait.Backoff{Steps: 30, Duration: 5 * time.Millisecond, Factor: 1.15, Jitter: 1}

type object[T any] interface {
	*T
	metav1.Object
	GetObjectKind() schema.ObjectKind
	// Prepare fills in what is derived, just before a write.
	Prepare()
}

// client holds the objects of one kind. It reads with the list verb alone.
type client[T any, P object[T]] struct {
	store                     *Store
	kind, resource, namespace string
}

type page[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []*T            `json:"items"`
}

func (s client[T, P]) at(req *rest.Request) *rest.Request {
	return kube.At(req, v1.GroupVersion.WithResource(s.resource), s.namespace)
}

func (s client[T, P]) page(ctx context.Context, query url.Values) (page[T], error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req := s.at(s.store.client.Get())
	for name := range query {
		req.Param(name, query.Get(name))
	}
	var result page[T]
	err := kube.Do(ctx, req, &result)
	switch {
	case err == nil:
		return result, nil
	case apierrors.IsNotFound(err):
		return result, ErrNotInstalled
	}
	if token := kube.ResumeToken(err); token != "" {
		return page[T]{Metadata: metav1.ListMeta{Continue: token}}, nil
	}
	return result, kube.Explain(err, s.store.host)
}

// each visits the objects in the order of their names, a page at a time.
func (s client[T, P]) each(ctx context.Context, labels string, visit func(*T) error) error {
	query := url.Values{"limit": {pageSize}, "labelSelector": {labels}}
	for {
		current, err := s.page(ctx, query)
		if err != nil {
			return err
		}
		for _, item := range current.Items {
			if err := visit(item); err != nil {
				return err
			}
		}
		if current.Metadata.Continue == "" {
			return nil
		}
		query.Set("continue", current.Metadata.Continue)
	}
}

func (s client[T, P]) all(ctx context.Context, labels string) (items []*T, err error) {
	err = s.each(ctx, labels, func(item *T) error {
		items = append(items, item)
		return nil
	})
	return items, err
}

func (s client[T, P]) get(ctx context.Context, name string) (*T, error) {
	found, err := s.page(ctx, url.Values{"fieldSelector": {kube.NameSelector(name)}})
	if err != nil {
		return nil, err
	}
	if len(found.Items) == 0 {
		return nil, fmt.Errorf("%s %s is %w", s.kind, name, ErrNotFound)
	}
	return found.Items[0], nil
}

// save creates an object that has no resourceVersion, and otherwise replaces
// that version of it. It returns what the server stored.
func (s client[T, P]) save(ctx context.Context, item P) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	item.GetObjectKind().SetGroupVersionKind(v1.GroupVersion.WithKind(s.kind))
	item.Prepare()
	// This tells the server to stop tracking field owners, which doubles an object's size and the cost of writing it.
	item.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
	body, err := json.Marshal(item)
	if err != nil {
		return nil, err
	}
	req := s.at(s.store.client.Post())
	if item.GetResourceVersion() != "" {
		req = s.at(s.store.client.Put()).Name(item.GetName())
	}
	stored := new(T)
	// With an older CRD, fields would otherwise be dropped in silence.
	err = kube.Do(ctx, req.Param("fieldValidation", metav1.FieldValidationStrict).Body(body), stored)
	switch {
	case err == nil:
		return stored, nil
	case apierrors.IsAlreadyExists(err):
		return nil, ErrExists
	case apierrors.IsNotFound(err) && item.GetResourceVersion() == "":
		return nil, ErrNotInstalled
	case apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "unknown field"):
		return nil, fmt.Errorf("%w: its CRDs are older than this program; run `unjam init`", ErrUnwritable)
	}
	return nil, fmt.Errorf("%w: %w", ErrUnwritable, err)
}

// update edits the newest version of an object, again if another writer got in
// first. A copy that was just read may be given, to save reading it again.
func (s client[T, P]) update(ctx context.Context, name string, known *T, edit func(*T) error) (item *T, err error) {
	err = retry.OnError(conflictBackoff, raced, func() error {
		if item, known = known, nil; item == nil {
			if item, err = s.get(ctx, name); err != nil {
				return err
			}
		}
		if err := edit(item); err != nil {
			return err
		}
		item, err = s.save(ctx, item)
		return err
	})
	if errors.Is(err, ErrUnchanged) {
		return item, nil
	}
	return item, err
}

// upsert is update, beginning from an empty object if there is none.
func (s client[T, P]) upsert(ctx context.Context, name string, known *T, edit func(*T) error) (*T, error) {
	item, err := s.update(ctx, name, known, edit)
	if errors.Is(err, ErrNotFound) {
		return s.update(ctx, name, s.blank(name), edit)
	}
	return item, err
}

func (s client[T, P]) blank(name string) *T {
	item := new(T)
	P(item).SetName(name)
	return item
}

func raced(err error) bool {
	return apierrors.IsConflict(err) || errors.Is(err, ErrExists)
}

// remove deletes the object unless it has changed since it was read.
func (s client[T, P]) remove(ctx context.Context, item P) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options, err := json.Marshal(metav1.NewRVDeletionPrecondition(item.GetResourceVersion()))
	if err != nil {
		return err
	}
	err = s.at(s.store.client.Delete()).Name(item.GetName()).Body(options).Do(ctx).Error()
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnwritable, err)
}
