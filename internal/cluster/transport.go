package cluster

import (
	"io"
	"net/http"

	"github.com/klauspost/compress/gzip"
)

// bodyLimit is the context key for the number of bytes after which an answer is cut off.
type bodyLimit struct{}

// transport applies bodyLimit. It also unpacks a refusal that a proxy has compressed,
// which net/http leaves to whoever asks for gzip by name.
type transport struct{ http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body := struct {
		io.Reader
		io.Closer
	}{response.Body, response.Body}
	if response.StatusCode != http.StatusOK && response.Header.Get("Content-Encoding") == "gzip" {
		if unpacked, err := gzip.NewReader(body.Reader); err == nil {
			body.Reader = unpacked
		}
	}
	if limit, set := request.Context().Value(bodyLimit{}).(int64); set {
		body.Reader = io.LimitReader(body.Reader, limit)
	}
	response.Body = body
	return response, nil
}
