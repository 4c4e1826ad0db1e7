package cluster_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/gzhttp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/deletion"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func intercepted(t *testing.T, hook testenv.Hook) *rest.Config {
	return testkit.Intercept(t, testkit.ControlPlane(t).Identity, hook).Config
}

func openLive(t *testing.T, config *rest.Config, namespaces ...string) *cluster.Source {
	return testkit.Must(cluster.Open(t.Context(), testkit.Must(cluster.Connect(config))(t), namespaces))(t)
}

// refuse answers as the API server does, in the encoding that was asked for first.
func refuse(w http.ResponseWriter, r *http.Request, status metav1.Status) {
	mediaType := strings.FieldsFunc(r.Header.Get("Accept"), func(c rune) bool { return c == ',' || c == ';' })[0]
	encoding, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	status.TypeMeta, status.Status = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, metav1.StatusFailure
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(int(status.Code))
	_ = encoding.Serializer.Encode(&status, w)
}

// inPagesOfOne gives a namespace with three Secrets, and a source that meets the
// hook from the second page of each list on.
func inPagesOfOne(t *testing.T, hook testenv.Hook) *cluster.Source {
	namespace := testkit.Namespace(t)
	for _, name := range []string{"a", "b", "c"} {
		testkit.Check(t, testkit.ControlPlane(t).Apply(t.Context(), namespace, "apiVersion: v1\nkind: Secret\nmetadata: {name: "+name+"}"))
	}
	return openLive(t, intercepted(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		query := r.URL.Query()
		query.Set("limit", "1")
		if r.URL.RawQuery = query.Encode(); query.Has("continue") {
			hook(w, r, api)
		} else {
			api.ServeHTTP(w, r)
		}
	}), namespace)
}

// ownType is read as JSON, although ObjectMeta lends it the methods for protobuf.
type ownType struct {
	metav1.ObjectMeta `json:"metadata"`
}

func names[T any, P interface {
	*T
	GetName() string
}](t *testing.T, src *cluster.Source) (all string) {
	testkit.Check(t, cluster.Each(t.Context(), src, secrets, func(object *T) { all += P(object).GetName() }))
	return all
}

func TestAListGoesOnAfterARefusal(t *testing.T) {
	for name, refusal := range map[string]func(token string) metav1.Status{
		"too many requests": func(string) metav1.Status {
			return metav1.Status{Code: 429, Reason: metav1.StatusReasonTooManyRequests}
		},
		"expired token": func(token string) metav1.Status {
			return metav1.Status{Code: 410, Reason: metav1.StatusReasonExpired, ListMeta: metav1.ListMeta{Continue: token}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			src := inPagesOfOne(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
				if requests.Add(1)%2 == 0 {
					api.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Retry-After", "0")
				refuse(w, r, refusal(r.URL.Query().Get("continue")))
			})
			got := []string{names[cluster.Metadata](t, src), names[corev1.Secret](t, src), names[ownType](t, src)}
			if !slices.Equal(got, []string{"abc", "abc", "abc"}) || requests.Load() != 12 {
				t.Errorf("read %q in %d later requests, want each Secret once and each page asked for twice", got, requests.Load())
			}
		})
	}
}

func TestARefusalIsUnderstoodBehindAProxyThatCompresses(t *testing.T) {
	compress := testkit.Must(gzhttp.NewWrapper(gzhttp.MinSize(1), gzhttp.ContentTypeFilter(gzhttp.CompressAllContentTypeFilter)))(t)
	var requests atomic.Int64
	src := inPagesOfOne(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if requests.Add(1) > 1 {
			api.ServeHTTP(w, r)
			return
		}
		compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			token := metav1.ListMeta{Continue: r.URL.Query().Get("continue")}
			refuse(w, r, metav1.Status{Code: 410, Reason: metav1.StatusReasonExpired, ListMeta: token})
		}))(w, r)
	})
	if got := names[cluster.Metadata](t, src); got != "abc" {
		t.Errorf("read %q, want abc", got)
	}
}

func TestAListThatCannotGoOnIsAFailure(t *testing.T) {
	for want, hook := range map[string]testenv.Hook{
		"too many requests": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "0")
			refuse(w, r, metav1.Status{Code: 429, Reason: metav1.StatusReasonTooManyRequests, Message: "too many requests"})
		},
		"the token is too old": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			refuse(w, r, metav1.Status{Code: 410, Reason: metav1.StatusReasonExpired, Message: "the token is too old"})
		},
		"no answer in time": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			refuse(w, r, metav1.Status{Code: 504, Reason: metav1.StatusReasonTimeout, Message: "Timeout: not done in 29.99s"})
		},
		"the answer is not a well-formed list": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
			fmt.Fprint(w, "k8s\x00\x12\x09cut")
		},
	} {
		got, err := cluster.All[cluster.Metadata](t.Context(), inPagesOfOne(t, hook), secrets)
		if failures := cluster.Failures(err); len(got) != 1 || len(failures) != 1 || failures[0].Why() != want {
			t.Errorf("read %d with %v, want the first page and %q", len(got), err, want)
		}
	}
}

func TestCachedSecretsAreOnlyThoseThatAreCurrent(t *testing.T) {
	l, namespace, ctx := testkit.ControlPlane(t), testkit.Namespace(t), t.Context()
	secret := func(name string) audit.Ref {
		return audit.Ref{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name}
	}
	for _, name := range []string{"deleted", "edited", "kept"} {
		testkit.Check(t, l.Apply(ctx, namespace, "apiVersion: v1\nkind: Secret\nmetadata: {name: "+name+"}"))
	}
	past := testkit.Must(l.Get(ctx, secret("kept")))(t).GetResourceVersion()
	testkit.Check(t, l.Delete(ctx, secret("deleted")))
	testkit.Check(t, l.Merge(ctx, secret("edited"), `{"stringData": {"a": "b"}}`))
	lagging := intercepted(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if query := r.URL.Query(); query.Has("resourceVersion") {
			query.Set("resourceVersion", past)
			query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
			r.URL.RawQuery = query.Encode()
		}
		api.ServeHTTP(w, r)
	})

	var got []string
	cluster.EachCachedSecret(ctx, openLive(t, lagging, namespace), "", func(s *unstructured.Unstructured) { got = append(got, s.GetName()) })

	if !slices.Equal(got, []string{"kept"}) {
		t.Errorf("a cache that lags gave %q", got)
	}
}

// auditOf leaves out the gap for the dead API that another test puts on the lab.
func auditOf(ctx context.Context, t *testing.T, config *rest.Config, checks []audit.Check, namespace string) audit.Report {
	report := testkit.Must(audit.Run(ctx, testkit.Must(cluster.Connect(config))(t), checks, audit.Options{Namespaces: []string{namespace}}))(t)
	report.Gaps = slices.DeleteFunc(report.Gaps, func(gap audit.Gap) bool { return gap.Group == "metrics.acme.test" })
	return report
}

// stuckDeletion makes a namespace with one finding, and returns a function that audits it.
func stuckDeletion(t *testing.T) func(context.Context, *rest.Config) audit.Report {
	l, namespace := testkit.ControlPlane(t), testkit.Namespace(t)
	testkit.Check(t, l.Apply(t.Context(), namespace, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: held, finalizers: [example.com/cleanup]}"))
	testkit.Check(t, l.Delete(t.Context(), audit.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: "held"}))
	return func(ctx context.Context, config *rest.Config) audit.Report {
		checks := []audit.Check{deletion.New(deletion.Options{})}
		report := auditOf(ctx, t, config, checks, namespace)
		if len(report.Findings) != 1 || len(report.Gaps) == 0 {
			t.Fatalf("want the ConfigMap and gaps, got %+v", report)
		}
		return report
	}
}

func TestAnAPIThatHangsCostsOneTimeout(t *testing.T) {
	t.Parallel()
	run := stuckDeletion(t)
	var mu sync.Mutex
	var hung []string
	config := intercepted(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if !strings.HasPrefix(r.URL.Path, "/apis/apps/") {
			api.ServeHTTP(w, r)
			return
		}
		mu.Lock()
		hung = append(hung, path.Base(r.URL.Path)+" "+r.URL.Query().Get("timeout"))
		mu.Unlock()
		<-r.Context().Done()
	})
	config.Timeout = 5 * time.Second

	report := run(t.Context(), config)

	for _, gap := range report.Gaps {
		if gap.Group != "apps" || gap.Why != "no answer in time" {
			t.Errorf("unexpected gap %+v", gap)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if len(hung) != 3 || !strings.HasSuffix(hung[0], " 5s") {
		t.Errorf("asked for %q, want one round of three of the five kinds, with the config's timeout", hung)
	}
}

// expiring reaches its deadline when it is cancelled, and so not by the clock.
type expiring struct{ context.Context }

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

// Value hides the inner context, so that derived ones take their error from Err.
func (expiring) Value(any) any { return nil }

const outOfTime = "time ran out before it was read"

func TestTheDeadlineLeavesGapsBesideWhatWasFound(t *testing.T) {
	ctx, expire := context.WithCancel(t.Context())
	defer expire()
	report := stuckDeletion(t)(expiring{ctx}, intercepted(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		// The search for the finalizer's controller comes after the scan.
		if r.URL.Path == "/apis/apps/v1/deployments" {
			expire()
			<-r.Context().Done()
		}
		api.ServeHTTP(w, r)
	}))
	for _, gap := range report.Gaps {
		if gap.Why != outOfTime {
			t.Errorf("unexpected gap %+v", gap)
		}
	}
}

func TestAWaitForTheRateLimitThatWouldPassTheDeadlineIsOutOfTime(t *testing.T) {
	config := rest.CopyConfig(testkit.ControlPlane(t).Config)
	config.QPS, config.Burst = 1e-6, 8
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()

	_, err := cluster.All[cluster.Metadata](ctx, openLive(t, config, strings.Fields("a b c d e f g h")...), secrets)

	if failures := cluster.Failures(err); len(failures) == 0 || failures[0].Why() != outOfTime {
		t.Errorf("got %v", err)
	}
}
