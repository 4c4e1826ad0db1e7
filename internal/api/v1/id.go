package v1

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// Hash returns a short, stable name for a value.
func Hash(value any) string {
	data, _ := json.Marshal(value) // Callers give plain data.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}

// NewID returns a short random name.
func NewID() string { return strings.ToLower(rand.Text()[:8]) }
