package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/unjam/unjam/internal/testenv/install"
	"github.com/unjam/unjam/internal/testenv/largecluster"
)

const (
	// idleTime is longer than a minute, to catch whatever is done once a minute.
	idleTime = 70 * time.Second
	// settleTime lets a server finish what starting or a click began.
	settleTime = 5 * time.Second
)

// countRequests adds CRDs to the cluster, so it comes last.
func (b *bench) countRequests(ctx context.Context) error {
	const crds, namespaces = 300, 5
	wide, err := largecluster.Generate(ctx, b.lab, "wide",
		largecluster.Size{Releases: namespaces * 10, Revisions: 2, CRDs: crds - b.size.CRDs, DriftEvery: 50})
	if err != nil {
		return err
	}
	args := []string{b.binary, "audit", "--min-age", "0s"}
	for i := range namespaces {
		args = append(args, "-n", wide.Release(i*10).Namespace)
	}
	requests, err := b.traffic(ctx, args...)
	if err != nil {
		return err
	}
	row(fmt.Sprintf("audit of %d namespaces, with %d CRDs", namespaces, crds), cost{}, len(requests), 0)
	return b.countServe(ctx, wide.Faults()[0])
}

// countServe counts what a server asks for while it is idle, and for one click.
func (b *bench) countServe(ctx context.Context, deletion largecluster.Fault) error {
	r, err := install.New(ctx, b.lab, b.binary, "unjam-counted")
	if err != nil {
		return err
	}
	defer r.Slack.Close()
	var watches, others atomic.Int64
	fixer, stop, err := r.Fixer.Through(func(w http.ResponseWriter, request *http.Request, api http.Handler) {
		if request.URL.Query().Has("watch") {
			watches.Add(1)
		} else {
			others.Add(1)
		}
		api.ServeHTTP(w, request)
	}, filepath.Join(b.lab.Dir, "fixer-proxy.kubeconfig"))
	if err != nil {
		return err
	}
	defer stop()
	if err := r.Run(ctx, r.Auditor, "audit", "--min-age", "0s", "-n", deletion.Object.Namespace).Err(); err != nil {
		return err
	}
	server, err := r.Serve(ctx, fixer)
	if err != nil {
		return err
	}
	defer server.Kill()

	err = pause(ctx, settleTime)
	others.Store(0)
	err = errors.Join(err, pause(ctx, idleTime))
	fmt.Printf("An idle serve made %d requests in %s, beside %d watches.\n", others.Swap(0), idleTime, watches.Load())
	err = errors.Join(err, click(ctx, r, deletion), pause(ctx, settleTime))
	fmt.Printf("That click on a stuck deletion took %d requests.\n", others.Load())
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
