package drift

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/unjam/unjam/internal/text"
)

const (
	hidden        = "(hidden)"
	maxShownChars = 200

	credentialWord = `passw|passphrase|secret|token|credential|api[-_.]?key|access[-_.]?key|private[-_.]?key|licen[cs]e|` +
		`authoriz|bearer|cookie|signature|connection[-_.]?string|webhook[-_.]?url|` +
		`(?:\b|_)(?:pass|pwd|pw|auth|dsn|salt|pat|jwt|creds?|pin)(?:\b|_)|[-_.]keys?(?:\b|_)|(?-i:[a-z](?:Key|Pass|Pwd|Auth)\b)`
)

var (
	credentialName = regexp.MustCompile(`(?i)` + credentialWord)
	// A reference to a Secret, or a scheduling key, only sounds like a credential.
	harmlessName     = regexp.MustCompile(`(?:Name|Refs?)$|^(?:topologyKey|secret|secrets|imagePullSecrets|serviceAccountToken)$`)
	credentialInText = regexp.MustCompile(`(?i)(?:` + credentialWord + `)[\w.-]*["']?(?:\s*[=:]|,\s*["']?value)|--[\w-]*(?:` + credentialWord + `)[\w-]*\s|` +
		`\bbearer\s|://[^/\s]*@|:[^\s:@]+@tcp\(|-----BEGIN|hooks\.slack\.com/|[?&](?:key|sig)=`)
)

func holdsCredential(word string) bool { return credentialInText.MatchString(word) }

func namesCredential(name string) bool {
	return name != "key" && namesVariable(name) && !harmlessName.MatchString(name)
}

// minCredentialChars keeps a word such as "admin" from hiding all that holds it.
const minCredentialChars = 6

// credentials returns the user's values that are named like one. A chart can
// render them under any name.
func (r Release) credentials() []string {
	var values any
	_ = json.Unmarshal(r.Values, &values) // A release may have none.
	return credentialsIn(nil, values, false)
}

func credentialsIn(found []string, value any, named bool) []string {
	if word := asString(value); named && len(word) >= minCredentialChars {
		return append(found, word, base64.RawStdEncoding.EncodeToString([]byte(word)))
	}
	for name, field := range asMap(value) {
		found = credentialsIn(found, field, keyHoldsCredential(asMap(value), name))
	}
	for _, item := range asList(value) {
		found = credentialsIn(found, item, named)
	}
	return found
}

// keyHoldsCredential judges a field by its name or, in a pair such as a variable,
// by the pair's.
func keyHoldsCredential(fields map[string]any, name string) bool {
	return namesCredential(name) || name == "secret" && isScalar(fields[name]) ||
		name == "value" && (namesVariable(fields["name"]) || namesVariable(fields["key"]))
}

// Shown is a difference's values, fit to be printed and stored.
type Shown struct {
	Want, Live string
	// Exact is the whole live value as JSON, or empty if any of it is confidential.
	Exact string
}

// Show words a difference's values, with whatever may be a credential hidden.
func (p *Pair) Show(d Difference) Shown {
	secret := p.confidentialAt(d.Path)
	want, live := redactor{known: p.credentials()}, redactor{known: p.credentials()}
	shown := Shown{Want: display(want.redact(d.want, secret))}
	// What took the place of a credential is likely to be one.
	shown.Live = display(live.redact(d.live, secret || want.hidKnown))
	if !live.hid {
		shown.Exact = compact(d.live)
	}
	return shown
}

// Confidential reports whether either side may hold a credential, which an API
// error about the object could quote.
func (p *Pair) Confidential() bool {
	return p.release.Confidential(p.want) || p.release.Confidential(p.live)
}

// Confidential reports whether an object of the release may hold a credential.
func (r Release) Confidential(object map[string]any) bool {
	if strings.HasSuffix(asString(object["kind"]), secretKind) || object["binaryData"] != nil {
		return true
	}
	for key := range asMap(object["data"]) {
		if namesVariable(key) {
			return true
		}
	}
	all := redactor{known: r.credentials()}
	all.redact(object, false)
	return all.hid
}

func (p *Pair) confidentialAt(path Path) bool {
	if strings.HasSuffix(p.kind.Kind, secretKind) && !path.Under("metadata", "labels") || path.Under("binaryData") {
		return true
	}
	last := path.back(0).field
	switch {
	case last == "kubectl.kubernetes.io/last-applied-configuration", last == "secret":
		return true
	case path.Under("data") && namesVariable(last), last == "value" && keyHoldsCredential(asMap(path.back(1).key), last):
		return true
	}
	return slices.ContainsFunc(path, func(s step) bool { return namesCredential(s.field) })
}

// namesVariable judges a name that a user chose, which may run its words together.
func namesVariable(name any) bool {
	word := strings.ToLower(asString(name))
	return credentialName.MatchString(asString(name)) || strings.HasSuffix(word, "key") || strings.HasSuffix(word, "pass")
}

type redactor struct {
	// known are credentials to look for in any text.
	known         []string
	hid, hidKnown bool
}

// redact copies a value. If it is secret, only its shape and its booleans stay.
func (r *redactor) redact(value any, secret bool) any {
	switch value := value.(type) {
	case nil, bool:
		return value
	case map[string]any:
		out := make(map[string]any, len(value))
		for name, field := range value {
			out[name] = r.redact(field, secret || keyHoldsCredential(value, name))
		}
		return out
	case []any:
		out, afterFlag := make([]any, len(value)), false
		for i, item := range value {
			out[i] = r.redact(item, secret || afterFlag)
			word := asString(item)
			afterFlag = strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && credentialName.MatchString(word)
		}
		return out
	}
	// A file can hold a credential in any syntax, so none is shown.
	word := asString(value)
	if lines := strings.Count(strings.TrimSpace(word), "\n") + 1; lines > 1 && !secret {
		r.hid = true
		return "(" + text.Count(lines, "line") + ")"
	}
	known := slices.ContainsFunc(r.known, func(credential string) bool { return strings.Contains(word, credential) })
	if secret || known || holdsCredential(word) {
		r.hid, r.hidKnown = true, r.hidKnown || known
		return hidden
	}
	return value
}

func display(value any) string {
	if word := asString(value); word != "" || value == nil {
		return text.Clip(word, maxShownChars)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return text.Clip(strings.TrimSpace(out.String()), maxShownChars)
}
