package drift

import (
	"slices"
	"strings"
	"unicode"
)

// scope is what the names above a value say about it.
type scope struct {
	// name is the field's or, for the value of a pair such as a variable, the pair's.
	name string
	// secret says that the value lies at or under a name like a credential's.
	secret bool
	// chosen says that a user chose the name, so that it is no field of an API.
	chosen bool
}

func rootScope(kind string) scope { return scope{secret: strings.HasSuffix(kind, secretKind)} }

var (
	// userMaps are the fields whose keys a user chooses.
	userMaps = []string{"data", "stringData", "annotations", "env"}
	// referenceLists are named like credentials, but in the API they only point at Secrets.
	referenceLists = []string{"secret", "secrets", "imagePullSecrets", "pullSecrets", "serviceAccountToken"}
	// referenceFields are what such a pointer is made of.
	referenceFields = []string{
		"name", "namespace", "secretName", "key", "items", "optional",
		"defaultMode", "path", "audience", "expirationSeconds",
	}
)

// field returns the scope of a field among its siblings.
func (at scope) field(name string, siblings map[string]any) scope {
	next := scope{name: name, secret: at.secret, chosen: slices.Contains(userMaps, at.name)}
	// In a list of variables, the keys are the API's.
	if at.name == "env" && slices.Contains([]string{"name", "value", "valueFrom"}, name) {
		next.chosen = false
	}
	switch {
	case next.secret:
	case name == "binaryData", name == "kubectl.kubernetes.io/last-applied-configuration":
		next.secret = true
	case slices.Contains(referenceLists, at.name) && !slices.Contains(referenceFields, name):
		next.secret = true
	case name == "value" && (siblings["name"] != nil || siblings["key"] != nil):
		label, key := asString(siblings["name"]), asString(siblings["key"])
		next = scope{name: label + key, chosen: true, secret: namesVariable(label) || namesVariable(key)}
	case next.chosen:
		next.secret = namesVariable(name)
	default:
		next.secret = namesCredential(name) && !isReference(name)
	}
	return next
}

// item returns the scope of an item of a list, which may be a command's arguments.
func (at scope) item(list []any, index int) scope {
	if index > 0 && takesCredential(asString(list[index-1]), asString(list[index])) {
		at.secret = true
	}
	return at
}

// holdsSecret judges a scalar, which cannot be a pointer made of fields.
func (at scope) holdsSecret() bool { return at.secret || at.name == "secret" || at.name == "secrets" }

// counts reports whether a number here is an amount or a port.
func (at scope) counts() bool {
	return slices.Contains([]string{"replicas", "count", "port", "seconds"}, lastWord(at.name))
}

func (at scope) isImage() bool { return lastWord(at.name) == "image" }

// isName reports whether the API puts the name of something here, or a path.
func (at scope) isName() bool {
	words := []string{"name", "namespace", "key", "path", "kind", "version", "group", "finalizers"}
	return !at.chosen && slices.Contains(words, lastWord(at.name))
}

// isReference reports whether a field of an API only sounds like a credential.
func isReference(name string) bool {
	return name == "topologyKey" || slices.Contains(referenceLists, name) ||
		strings.HasSuffix(name, "Name") || strings.HasSuffix(name, "Ref") || strings.HasSuffix(name, "Refs")
}

var (
	// credentialStems count anywhere in a name, whatever separates its words.
	credentialStems = []string{
		"passw", "passphrase", "passcode", "secret", "token",
		"credential", "apikey", "accesskey", "privatekey", "license",
		"licence", "authoriz", "authoris", "bearer", "cookie",
		"signature", "connectionstring", "webhookurl", "mnemonic",
	}
	// credentialWords count only as whole words.
	credentialWords = []string{
		"pass", "pwd", "pw", "auth", "dsn", "salt", "pepper", "pat",
		"jwt", "cred", "creds", "pin", "psk", "otp", "totp", "hmac",
	}
)

func namesCredential(name string) bool {
	words := wordsOf(name)
	joined := strings.Join(words, "")
	for i, word := range words {
		if slices.Contains(credentialWords, word) || i > 0 && (word == "key" || word == "keys") {
			return true
		}
	}
	return slices.ContainsFunc(credentialStems, func(stem string) bool { return strings.Contains(joined, stem) })
}

// namesVariable judges a name that a user chose, which may run its words together.
func namesVariable(name string) bool {
	lower := strings.ToLower(name)
	return namesCredential(name) || slices.ContainsFunc(
		[]string{"key", "pass", "pwd", "psk", "header", "headers", "webhook"},
		func(end string) bool { return strings.HasSuffix(lower, end) })
}

// takesCredential reports whether an argument is the secret value of the flag before it.
func takesCredential(flag, argument string) bool {
	switch {
	case !strings.HasPrefix(flag, "-") || strings.Contains(flag, "="):
		return false
	case slices.Contains([]string{"-u", "-U", "--user", "--proxy-user"}, flag):
		return strings.Contains(argument, ":")
	case slices.Contains([]string{"-p", "-P", "-a", "-w"}, flag):
		// The password flags of mysql, sqlcmd, redis-cli and ldapsearch.
		return !strings.HasPrefix(argument, "-")
	}
	return namesVariable(flag)
}

// wordsOf splits a name in any style, such as DB_PASS or dbPass2, into lower-case words.
func wordsOf(name string) []string {
	var words []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		start := 0
		for i := 1; i < len(part); i++ {
			if isUpper(part[i]) && (!isUpper(part[i-1]) || i+1 < len(part) && !isUpper(part[i+1])) {
				words, start = append(words, strings.ToLower(part[start:i])), i
			}
		}
		words = append(words, strings.ToLower(part[start:]))
	}
	return words
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func lastWord(name string) string {
	if words := wordsOf(name); len(words) > 0 {
		return words[len(words)-1]
	}
	return ""
}
