//go:build operators

package operators

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/unjam/unjam/internal/testenv/testkit"
)

// repository is a Git repository with a branch main, served over HTTP on loopback.
type repository struct {
	t        *testing.T
	dir, url string
	// refusing makes the server answer as it would to an expired token.
	refusing atomic.Bool
}

func newRepository(t *testing.T) *repository {
	r := &repository{t: t, dir: t.TempDir()}
	r.git("init", "--initial-branch=main")
	backend := &cgi.Handler{
		Path: testkit.Must(exec.LookPath("git"))(t), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + r.dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.refusing.Load() {
			http.Error(w, "the token has expired", http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/.git"
	return r
}

func (r *repository) commit(path, content string) {
	r.t.Helper()
	path = filepath.Join(r.dir, path)
	testkit.Check(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Check(r.t, os.WriteFile(path, []byte(content), 0o600))
	r.git("add", ".")
	r.git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Change a manifest")
}

func (r *repository) git(args ...string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = r.dir, []string{"HOME=" + r.dir}
	if output, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

func configMap(namespace, name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: " + namespace + ", name: " + name + "}\n"
}
