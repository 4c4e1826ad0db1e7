// Package alertmanager speaks Alertmanager's API. No error holds more of an address than its host.
package alertmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// Alert is firing until EndsAt. Its labels are its identity.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

// batchSize keeps a request under the 1 MB that proxies commonly allow.
const batchSize = 100

var (
	// A redirect would turn the POST into a GET, which succeeds and delivers nothing.
	client = &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	backoff = wait.Backoff{Steps: 3, Duration: 500 * time.Millisecond, Factor: 2}
)

// statusError leaves out the answer's body, in which a proxy may repeat the address.
type statusError int

func (status statusError) Error() string {
	answer := fmt.Sprintf("it answered %d %s", int(status), http.StatusText(int(status)))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return answer + "; check the user and password in UNJAM_ALERTMANAGER_URL"
	case status < http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return answer + "; check the scheme and the path in UNJAM_ALERTMANAGER_URL"
	}
	return answer
}

// Send posts the alerts to the alerts API at the address. That is safe to repeat, so it tries a few times.
func Send(ctx context.Context, address *url.URL, alerts []Alert) error {
	mayPass := func(err error) bool {
		status, answered := errors.AsType[statusError](err)
		return ctx.Err() == nil &&
			(!answered || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests)
	}
	for batch := range slices.Chunk(alerts, batchSize) {
		if err := retry.OnError(backoff, mayPass, func() error { return post(ctx, address, batch) }); err != nil {
			return err
		}
	}
	return nil
}

// Check posts an empty list, which shows that alerts would be accepted and changes nothing.
func Check(ctx context.Context, address *url.URL) error { return post(ctx, address, []Alert{}) }

func post(ctx context.Context, address *url.URL, alerts []Alert) (err error) {
	defer func() {
		if withAddress, ok := errors.AsType[*url.Error](err); ok {
			// Not wrapped: the retry helper would take a timeout for its own, and drop it.
			err = errors.New(withAddress.Err.Error())
		}
		if err != nil {
			err = fmt.Errorf("cannot send alerts to Alertmanager at %s: %w", address.Host, err)
		}
	}()
	body, err := json.Marshal(alerts)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return statusError(response.StatusCode)
	}
	return nil
}
