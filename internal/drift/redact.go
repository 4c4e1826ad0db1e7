package drift

import (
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
	credentialInText = regexp.MustCompile(`(?i)(?:` + credentialWord + `)[\w.-]*["']?\s*[=:]|--[\w-]*(?:` + credentialWord + `)[\w-]*\s|` +
		`\bbearer\s|://[^/\s]*@|:[^\s:@]+@tcp\(|-----BEGIN|hooks\.slack\.com/|[?&](?:key|sig)=`)
)

func holdsCredential(word string) bool { return credentialInText.MatchString(word) }

func namesCredential(name string) bool {
	return credentialName.MatchString(name) && !harmlessName.MatchString(name)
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
	want, live := redactor{}, redactor{}
	shown := Shown{Want: display(want.redact(d.want, secret)), Live: display(live.redact(d.live, secret))}
	if !live.hid {
		shown.Exact = compact(d.live)
	}
	return shown
}

// Confidential reports whether either side may hold a credential, which an API
// error about the object could quote.
func (p *Pair) Confidential() bool { return Confidential(p.want) || Confidential(p.live) }

// Confidential reports whether an object may hold a credential.
func Confidential(object map[string]any) bool {
	var r redactor
	r.redact(object, false)
	return r.hid || object["kind"] == secretKind
}

func (p *Pair) confidentialAt(path Path) bool {
	if strings.HasSuffix(p.kind.Kind, secretKind) && !path.Under("metadata", "labels") || path.Under("binaryData") {
		return true
	}
	last := path.back(0).field
	switch {
	case last == "kubectl.kubernetes.io/last-applied-configuration", last == "secret":
		return true
	case path.Under("data") && namesVariable(last), last == "value" && namesVariable(path.back(1).keyField("name")):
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
	hid bool
}

// redact copies a value. If it is secret, only its shape and its booleans stay.
func (r *redactor) redact(value any, secret bool) any {
	switch value := value.(type) {
	case nil, bool:
		return value
	case map[string]any:
		out := make(map[string]any, len(value))
		for name, field := range value {
			out[name] = r.redact(field, secret || namesCredential(name) || name == "secret" && isScalar(field) ||
				name == "value" && namesVariable(value["name"]))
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
	if secret || holdsCredential(word) {
		r.hid = true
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
