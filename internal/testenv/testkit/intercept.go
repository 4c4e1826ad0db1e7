package testkit

import (
	"path/filepath"
	"testing"

	"github.com/unjam/unjam/internal/testenv"
)

// Intercept returns an identity with the same rights, whose every request goes
// to the hook for the rest of the test.
func Intercept(t testing.TB, as testenv.Identity, hook testenv.Hook) testenv.Identity {
	t.Helper()
	through, stop, err := as.Through(hook, filepath.Join(t.TempDir(), "kubeconfig"))
	Check(t, err)
	t.Cleanup(stop)
	return through
}
