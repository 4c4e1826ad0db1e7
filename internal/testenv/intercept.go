package testenv

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
)

// Hook receives a request on its way to the control plane. It passes it on by calling api, or does not.
type Hook = func(w http.ResponseWriter, r *http.Request, api http.Handler)

// Through returns an identity with the same rights, whose every request goes to
// the hook until stop is called.
func (id Identity) Through(hook Hook, kubeconfig string) (through Identity, stop func(), err error) {
	server, err := url.Parse(id.Config.Host)
	if err != nil {
		return Identity{}, nil, err
	}
	api := httputil.NewSingleHostReverseProxy(server)
	api.ErrorLog = log.New(io.Discard, "", 0)
	if api.Transport, err = rest.TransportFor(id.Config); err != nil {
		return Identity{}, nil, err
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { hook(w, r, api) }))
	stop = func() {
		proxy.CloseClientConnections()
		proxy.Close()
	}
	through = Identity{Config: &rest.Config{Host: proxy.URL, QPS: -1}, Kubeconfig: kubeconfig}
	if err := through.WriteKubeconfig(); err != nil {
		stop()
		return Identity{}, nil, err
	}
	return through, stop, nil
}
