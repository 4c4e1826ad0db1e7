package alertmanager

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

func TestSendThroughAProxy(t *testing.T) {
	for name, test := range map[string]struct {
		first, requests int
		want            string
	}{
		"in batches":       {http.StatusOK, 2, "<nil>"},
		"briefly down":     {http.StatusBadGateway, 3, "<nil>"},
		"a wrong password": {http.StatusUnauthorized, 1, "check the user and password"},
		"a redirect":       {http.StatusFound, 1, "check the scheme and the path"},
	} {
		var requests atomic.Int32
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "s3cret" {
				t.Errorf("%s: the password is %q", name, password)
			}
			if requests.Add(1) == 1 {
				w.Header().Set("Location", "/login")
				http.Error(w, r.URL.String(), test.first)
			}
		}))
		address := url.URL{
			Scheme: "http", User: url.UserPassword("me", "s3cret"), Host: proxy.Listener.Addr().String(),
			RawQuery: "t=s3cret",
		}
		got := fmt.Sprint(Send(t.Context(), &address, make([]Alert, batchSize+1)))
		proxy.Close()
		if !strings.Contains(got, test.want) || strings.Contains(got, "s3cret") || int(requests.Load()) != test.requests {
			t.Errorf("%s: %s after %d requests", name, got, requests.Load())
		}
	}
}
