package labtest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/internal/lab"
)

// Intercept returns an identity with the same rights, whose every request goes
// to the hook. The hook passes it on by calling api, or does not.
func Intercept(t testing.TB, as lab.Identity, hook func(w http.ResponseWriter, r *http.Request, api http.Handler)) lab.Identity {
	t.Helper()
	api := httputil.NewSingleHostReverseProxy(Must(url.Parse(as.Config.Host))(t))
	api.Transport, api.ErrorLog = Must(rest.TransportFor(as.Config))(t), log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { hook(w, r, api) }))
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	through := lab.Identity{Config: &rest.Config{Host: proxy.URL, QPS: -1}, Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	Check(t, through.WriteKubeconfig())
	return through
}
