package labtest

import (
	"path/filepath"
	"testing"

	"github.com/unjam/unjam/internal/lab"
)

// Intercept returns an identity with the same rights, whose every request goes
// to the hook for the rest of the test.
func Intercept(t testing.TB, as lab.Identity, hook lab.Hook) lab.Identity {
	t.Helper()
	through, stop, err := as.Through(hook, filepath.Join(t.TempDir(), "kubeconfig"))
	Check(t, err)
	t.Cleanup(stop)
	return through
}
