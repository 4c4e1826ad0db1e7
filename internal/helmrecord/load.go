package helmrecord

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/source"
)

const (
	// maxDecoders bounds memory: each may hold a record of MaxUnpacked bytes.
	maxDecoders   = 4
	namesPerQuery = 200
)

// stored is a Secret or ConfigMap that holds a record.
type stored struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Data     struct {
		Release string `json:"release"`
	} `json:"data"`
}

func (s *stored) decode(h Header) (*Record, error) {
	text := []byte(s.Data.Release)
	if h.Driver == Secrets {
		var err error
		if text, err = base64.StdEncoding.AppendDecode(nil, text); err != nil {
			return nil, errNotBase64
		}
	}
	return Decode(h, text)
}

// Load fetches the wanted records in a few lists and calls visit, concurrently,
// with each of them or with the reason why it cannot be decoded. A record that
// has gone since its header was read is not visited.
func Load(ctx context.Context, src *source.Source, wanted []Header, visit func(Header, *Record, error)) error {
	pending := sets.New[audit.Ref]()
	for _, h := range wanted {
		pending.Insert(h.Object())
	}
	var decoders errgroup.Group
	decoders.SetLimit(min(runtime.GOMAXPROCS(0), maxDecoders))
	var failures []error
	for _, driver := range driversOf(wanted) {
		for _, query := range queries(driver, wanted) {
			failures = append(failures, source.Each(ctx, src, query, func(object *stored) {
				h, isRecord := readHeader(driver, &object.Metadata)
				if !isRecord || !pending.Has(h.Object()) {
					return
				}
				pending.Delete(h.Object())
				decoders.Go(func() error {
					record, err := object.decode(h)
					if err != nil {
						err = fmt.Errorf("the record of revision %d cannot be read: %w", h.Revision, err)
					}
					visit(h, record, err)
					return nil
				})
			}))
		}
	}
	return errors.Join(append(failures, decoders.Wait())...)
}

// queries never fetch the whole history of every release, which is most of the bytes.
func queries(driver Driver, wanted []Header) []source.Query {
	kind := schema.GroupKind{Kind: string(driver)}
	if len(wanted) == 1 {
		return []source.Query{{Kind: kind, Namespace: wanted[0].Namespace, Name: wanted[0].Object().Name}}
	}
	var all []source.Query
	var old []Header
	for _, h := range wanted {
		switch {
		case h.Driver != driver:
		case h.Label == Superseded:
			old = append(old, h)
		case all == nil:
			all = append(all, source.Query{Kind: kind, Labels: ownedByHelm + ",status!=" + string(Superseded)})
		}
	}
	// Neighbours in this order share revisions, so a query matches little else.
	slices.SortFunc(old, func(a, b Header) int { return a.Revision - b.Revision })
	for chunk := range slices.Chunk(old, namesPerQuery) {
		names, revisions := sets.New[string](), sets.New[string]()
		for _, h := range chunk {
			names.Insert(h.Name)
			revisions.Insert(strconv.Itoa(h.Revision))
		}
		all = append(all, source.Query{Kind: kind, Labels: fmt.Sprintf("%s,status=%s,name in (%s),version in (%s)",
			ownedByHelm, Superseded, strings.Join(sets.List(names), ","), strings.Join(sets.List(revisions), ","))})
	}
	return all
}
