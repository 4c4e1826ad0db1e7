package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// parallelTransfers is about how many lists an audit has under way.
const parallelTransfers = 8

// traffic runs a program through a proxy, untimed, and returns its requests.
func (b *bench) traffic(ctx context.Context, args ...string) (requests []*http.Request, err error) {
	var mu sync.Mutex
	through, stop, err := b.lab.Through(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		mu.Lock()
		requests = append(requests, r.Clone(ctx))
		mu.Unlock()
		api.ServeHTTP(w, r)
	}, filepath.Join(b.lab.Dir, "proxy.kubeconfig"))
	if err != nil {
		return nil, err
	}
	_, _, err = b.measure(ctx, through, args...)
	stop()
	return requests, err
}

// transfer sends the same requests again, and throws the answers away.
func (b *bench) transfer(ctx context.Context, requests []*http.Request) (cost, error) {
	client, err := rest.HTTPClientFor(b.lister.Config)
	if err != nil {
		return cost{}, err
	}
	began := time.Now()
	var transfers errgroup.Group
	transfers.SetLimit(parallelTransfers)
	for _, seen := range requests {
		transfers.Go(func() error { return b.repeat(ctx, client, seen.URL, seen.Header) })
	}
	err = transfers.Wait()
	return cost{Wall: time.Since(began)}, err
}

// repeat sends one request. If its continue token has expired, it takes the one that the server offers.
func (b *bench) repeat(ctx context.Context, client *http.Client, target *url.URL, header http.Header) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.lister.Config.Host+target.RequestURI(), nil)
	if err != nil {
		return err
	}
	request.Header = header.Clone()
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		_, err := io.Copy(io.Discard, response.Body)
		return err
	}
	var status metav1.Status
	body, err := io.ReadAll(response.Body)
	if err != nil || runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), body, &status) != nil || status.Continue == "" {
		return fmt.Errorf("%s answered %s", target, response.Status)
	}
	query := target.Query()
	query.Set("continue", status.Continue)
	return b.repeat(ctx, client, &url.URL{Path: target.Path, RawQuery: query.Encode()}, header)
}
