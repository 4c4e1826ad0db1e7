package release

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
)

const (
	// maxDecoders bounds memory: each may hold a record of maxUnpacked bytes.
	maxDecoders   = 4
	namesPerQuery = 200
	// maxScans is how many queries may each have the server go through every namespace's records.
	// More would make its work grow with the square of their number, so they go by namespace.
	maxScans = 3
)

// secret leaves the base64 of JSON undecoded, so that damage to one record in a
// dump does not fail the whole list.
type secret struct {
	corev1.Secret
	Encoded struct {
		Release string `json:"release"`
	} `json:"data"`
}

func (s *secret) decode(h Header) (*Record, error) {
	stored, err := base64.StdEncoding.AppendDecode(s.Data["release"], []byte(s.Encoded.Release))
	if err != nil {
		return nil, errNotBase64
	}
	return decodeRecord(h, stored)
}

type decoder = func(Header) (*Record, error)

// eachStored visits the driver's objects, each with the way to decode its record.
func eachStored(ctx context.Context, src *cluster.Source, driver Driver, q cluster.Query, visit func(*metav1.ObjectMeta, decoder)) error {
	q.Packed = true
	if driver == Secrets {
		return cluster.Each(ctx, src, q, func(s *secret) { visit(&s.ObjectMeta, s.decode) })
	}
	return cluster.Each(ctx, src, q, func(c *corev1.ConfigMap) {
		visit(&c.ObjectMeta, func(h Header) (*Record, error) { return decodeRecord(h, []byte(c.Data["release"])) })
	})
}

// Load fetches the wanted records in a few lists and calls visit, concurrently,
// with each of them or with the reason why it cannot be decoded. A record that
// has gone since its header was read is not visited.
func Load(ctx context.Context, src *cluster.Source, wanted []Header, visit func(Header, *Record, error)) error {
	pending, used := sets.New[audit.Ref](), map[string]*usage{}
	for _, h := range wanted {
		pending.Insert(h.Object())
		used[h.Namespace] = &usage{}
	}
	var decoders errgroup.Group
	decoders.SetLimit(min(runtime.GOMAXPROCS(0), maxDecoders))
	var failures []error
	for _, driver := range driversOf(wanted) {
		for _, query := range queries(driver, wanted) {
			query.NotOlderThan = latestVersion(driver, wanted)
			failures = append(failures, eachStored(ctx, src, driver, query, func(meta *metav1.ObjectMeta, decode decoder) {
				h, isRecord := readHeader(driver, meta)
				if !isRecord || !pending.Has(h.Object()) {
					return
				}
				pending.Delete(h.Object())
				decoders.Go(func() error {
					record, err := used[h.Namespace].decode(h, decode)
					if err != nil {
						err = fmt.Errorf("the record of revision %d cannot be read: %w", h.Revision, err)
					}
					visit(h, record, err)
					return nil
				})
			}))
		}
	}
	return aboutRecords(errors.Join(append(failures, decoders.Wait())...))
}

// decode counts a record's values, which stay in memory, towards its namespace's limit.
func (u *usage) decode(h Header, decode decoder) (*Record, error) {
	if err := u.add(0, 0); err != nil {
		return nil, err
	}
	record, err := decode(h)
	if err != nil {
		return nil, err
	}
	if err := u.add(len(record.Config)+len(record.Chart.Values), 0); err != nil {
		return nil, err
	}
	record.namespace = u
	return record, nil
}

// latestVersion returns the resourceVersion by which the server had every wanted
// record as its header shows it, or nothing if versions cannot be compared.
func latestVersion(driver Driver, wanted []Header) (latest string) {
	for _, h := range wanted {
		if h.Driver != driver {
			continue
		}
		if latest = laterVersion(h.ResourceVersion, cmp.Or(latest, h.ResourceVersion)); latest == "" {
			break
		}
	}
	return latest
}

// laterVersion returns nothing if the two cannot be compared.
func laterVersion(a, b string) string {
	switch order, err := resourceversion.CompareResourceVersion(a, b); {
	case err != nil:
		return ""
	case order < 0:
		return b
	}
	return a
}

// queries never fetch the whole history of every release, which is most of the bytes.
func queries(driver Driver, wanted []Header) []cluster.Query {
	kind := schema.GroupKind{Kind: string(driver)}
	if len(wanted) == 1 {
		return []cluster.Query{{Kind: kind, Namespace: wanted[0].Namespace, Name: wanted[0].Object().Name}}
	}
	var all []cluster.Query
	var old []Header
	current := sets.New[string]()
	for _, h := range wanted {
		switch {
		case h.Driver != driver:
		case h.Label == Superseded:
			old = append(old, h)
		default:
			current.Insert(h.Name)
		}
	}
	if labels := ownedByHelm + ",status!=" + string(Superseded); len(current) > namesPerQuery {
		all = append(all, cluster.Query{Kind: kind, Labels: labels})
	} else if len(current) > 0 {
		// Reading the failed revisions of a few releases must not fetch every release again.
		all = append(all, cluster.Query{Kind: kind, Labels: labels + ",name in (" + strings.Join(sets.List(current), ",") + ")"})
	}
	// Neighbours in this order share revisions, so a query matches little else.
	slices.SortFunc(old, func(a, b Header) int { return a.Revision - b.Revision })
	scopes := map[string][]Header{}
	for _, h := range old {
		namespace := metav1.NamespaceAll
		if len(old) > maxScans*namesPerQuery {
			namespace = h.Namespace
		}
		scopes[namespace] = append(scopes[namespace], h)
	}
	for _, namespace := range slices.Sorted(maps.Keys(scopes)) {
		for chunk := range slices.Chunk(scopes[namespace], namesPerQuery) {
			all = append(all, cluster.Query{Kind: kind, Namespace: namespace, Labels: selectSuperseded(chunk)})
		}
	}
	return all
}

// selectSuperseded matches each of the names with each of the revisions. Where releases are at
// different revisions that is much of their history, so the times of the records narrow it.
func selectSuperseded(wanted []Header) string {
	names, revisions, times := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, h := range wanted {
		names.Insert(h.Name)
		revisions.Insert(strconv.Itoa(h.Revision))
		times.Insert(strconv.FormatUint(uint64(h.modifiedAt), 10))
	}
	in := func(label string, values sets.Set[string]) string {
		return fmt.Sprintf(",%s in (%s)", label, strings.Join(sets.List(values), ","))
	}
	selector := ownedByHelm + ",status=" + string(Superseded) + in("name", names) + in("version", revisions)
	if !times.Has("0") {
		selector += in(modifiedLabel, times)
	}
	return selector
}
