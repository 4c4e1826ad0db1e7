package notify

import (
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/slack-go/slack"

	slackapi "github.com/unjam/unjam/internal/slack"
)

// ServeHTTP is Handler with the installation's signing secret.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	Handler(r.notifier.settings.Slack.SigningSecret, r.receive).ServeHTTP(w, req)
}

// Handler takes the clicks that Slack has signed in the last five minutes.
// Nothing in the body is parsed before the signature is checked.
func Handler(signingSecret string, receive Receive) http.Handler {
	return handler{signingSecret, receive}
}

type handler struct {
	signingSecret string
	receive       Receive
}

func (h handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	verifier, err := slack.NewSecretsVerifier(req.Header, h.signingSecret)
	if err != nil {
		http.Error(w, "the request is not signed, or too old", http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(w, req.Body, slackapi.LargestPayload), &verifier))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the request is too large", http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil || verifier.Ensure() != nil {
		http.Error(w, "the signature does not match", http.StatusUnauthorized)
		return
	}
	form, err := url.ParseQuery(string(body))
	if err == nil && form.Has("ssl_check") {
		return
	}
	c, err := parseClick([]byte(form.Get("payload")))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if h.receive(req.Context(), c) != nil {
		http.Error(w, "the click could not be stored", http.StatusServiceUnavailable)
	}
}
