package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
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
		transfers.Go(func() error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.lister.Config.Host+seen.URL.RequestURI(), nil)
			if err != nil {
				return err
			}
			request.Header = seen.Header.Clone()
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode == http.StatusOK {
				return err
			}
			return fmt.Errorf("%s answered %s", seen.URL, response.Status)
		})
	}
	err = transfers.Wait()
	return cost{Wall: time.Since(began)}, err
}
