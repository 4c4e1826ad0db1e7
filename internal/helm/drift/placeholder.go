package drift

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/unjam/unjam/audit"
)

var placeholderWord = regexp.MustCompile(`(?i)^[<\[_]*(?:placeholder|dummy|todo|tbd|(?:change|replace|fill)[-_ ]?me|` +
	`to[-_ ]?be[-_ ]?(?:filled|replaced|set))[>\]_]*$`)

const pemStart = "-----BEGIN "

var certificateKeys = []string{"tls.crt", "tls.key", "ca.crt", "ca.key"}

// fillsPlaceholder reports whether the chart declared a stand-in, which someone has
// replaced as the chart intends. Who did so says nothing: hooks often use kubectl.
func (p *Pair) fillsPlaceholder(d Difference) bool {
	inSecret := p.isSecret() && d.Path.Under("data")
	want, isText := d.want.(string)
	switch {
	case d.Cause != Edited || d.Type == audit.Missing:
		return false
	case d.Type == audit.Added:
		return inSecret && p.declaresOnlyPlaceholders()
	case !isText:
		return false
	case d.Path.back(0).field == "caBundle", inSecret && slices.Contains(certificateKeys, d.Path.back(0).field):
		decoded, _ := base64.StdEncoding.DecodeString(want) // What is not base64 is no certificate either.
		return !strings.Contains(string(decoded), pemStart)
	case inSecret:
		return isEncodedPlaceholder(want)
	}
	// Elsewhere a blank is often a setting that is off.
	want = strings.TrimSpace(want)
	return placeholderWord.MatchString(want) || want == "" && strings.Contains(asString(d.live), pemStart)
}

func (p *Pair) declaresOnlyPlaceholders() bool {
	for _, value := range asMap(p.want["data"]) {
		if !isEncodedPlaceholder(asString(value)) {
			return false
		}
	}
	return true
}

func isEncodedPlaceholder(encoded string) bool {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	word := strings.TrimSpace(string(decoded))
	return err == nil && (slices.Contains([]string{"", "{}", `{"auths":{}}`}, word) || placeholderWord.MatchString(word))
}

// issuesCertificate reports whether a program wrote a certificate or its key. The
// chart's own, such as a self-signed one, only serves until then.
func (p *Pair) issuesCertificate(d Difference) bool {
	return p.isSecret() && d.Path.Under("data") && d.Manager.Name != "" && d.Type != audit.Missing &&
		slices.Contains(certificateKeys, d.Path.back(0).field)
}
