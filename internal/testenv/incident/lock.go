package incident

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
)

const (
	lockInfoKey = "app.terraform.io/lock-info"
	lockBacklog = 3 * time.Hour

	// lockedModule needs no provider plugin, so tofu starts no child process.
	lockedModule = `
terraform {
  backend "kubernetes" {
    secret_suffix = "network"
    namespace     = %q
  }
}

resource "terraform_data" "vpc" {}
`
)

// lockInfo is the annotation that the kubernetes backend writes.
type lockInfo struct {
	ID, Operation, Info, Who, Version string
	Created                           time.Time
	Path                              string
}

func newLockInfo(who string) lockInfo {
	return lockInfo{ID: string(uuid.NewUUID()), Operation: "OperationTypeApply", Who: who, Version: "1.11.5", Created: time.Now().UTC()}
}

func lockRef(namespace, suffix string) audit.Ref {
	return audit.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: namespace, Name: "lock-tfstate-default-" + suffix}
}

// Lock kills a real `tofu apply` while it holds its state lock, deletes the state
// Secret, and makes the lock three hours old.
func Lock(ctx context.Context, l *testenv.ControlPlane, namespace string) (*Incident, error) {
	if err := errors.Join(testenv.Need(testenv.Tofu), l.Namespace(ctx, namespace)); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(l.Dir, "tofu-")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, lockedModule, namespace), 0o600); err != nil {
		return nil, err
	}
	run := tofuRun{cluster: l, dir: dir, lease: lockRef(namespace, "network")}
	for _, stage := range []func(context.Context) error{run.init, run.killApply, run.deleteState, run.failToForceUnlock, run.backdate} {
		if err := stage(ctx); err != nil {
			return nil, fmt.Errorf("stage the stuck lock: %w", err)
		}
	}
	return &Incident{
		Story:  "`tofu apply` was killed while it held the state lock, and then its state Secret was deleted; even `force-unlock` fails.",
		Object: run.lease,
		Action: "unlock",
		Prove: func(ctx context.Context) (string, error) {
			if err := run.init(ctx); err != nil {
				return "", err
			}
			return "`tofu init` works again.", nil
		},
	}, nil
}

// tofuRun is one working directory and the lock of its state.
type tofuRun struct {
	cluster *testenv.ControlPlane
	dir     string
	lease   audit.Ref
}

func (r tofuRun) init(ctx context.Context) error {
	_, err := r.cluster.Run(ctx, testenv.Tofu, "-chdir="+r.dir, "init", "-input=false", "-no-color")
	return err
}

// killApply catches the apply at its question, where it holds the lock for as
// long as its input stays open.
func (r tofuRun) killApply(ctx context.Context) error {
	cmd := r.cluster.Command(ctx, testenv.Tofu.Path(), "-chdir="+r.dir, "apply", "-no-color")
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	apply, err := r.cluster.Spawn(cmd)
	if err != nil {
		return err
	}
	defer apply.Kill()
	return apply.Until(ctx, func(context.Context) error {
		if !strings.Contains(apply.Output(), "Enter a value") {
			return errors.New("it has not asked for approval")
		}
		return nil
	})
}

func (r tofuRun) deleteState(ctx context.Context) error {
	return r.cluster.Delete(ctx, audit.Ref{APIVersion: "v1", Kind: "Secret", Namespace: r.lease.Namespace, Name: strings.TrimPrefix(r.lease.Name, "lock-")})
}

func (r tofuRun) failToForceUnlock(ctx context.Context) error {
	lease, err := r.cluster.Get(ctx, r.lease)
	if err != nil {
		return err
	}
	id, _, _ := unstructured.NestedString(lease.Object, "spec", "holderIdentity")
	switch _, err := r.cluster.Run(ctx, testenv.Tofu, "-chdir="+r.dir, "force-unlock", "-force", "-no-color", id); {
	case err == nil:
		return errors.New("force-unlock worked without the state")
	case !strings.Contains(err.Error(), "already locked"):
		return err
	}
	return nil
}

func (r tofuRun) backdate(ctx context.Context) error {
	return rewriteLock(ctx, r.cluster, r.lease, lockBacklog, func(info *lockInfo) { info.Created = info.Created.Add(-lockBacklog) })
}

// Relock passes a lock to a new holder, just as the next run would take it.
func Relock(ctx context.Context, l *testenv.ControlPlane, lease audit.Ref) error {
	return rewriteLock(ctx, l, lease, 0, func(info *lockInfo) { *info = newLockInfo("ci@next-run") })
}

// HealthyLocks stages what must not be reported: a free Lease that was last used
// a month ago, and a lock that was only just taken.
func HealthyLocks(ctx context.Context, l *testenv.ControlPlane, namespace string) error {
	if err := l.Namespace(ctx, namespace); err != nil {
		return err
	}
	for _, suffix := range []string{"idle", "busy"} {
		if err := l.Apply(ctx, namespace, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata:
  name: tfstate-default-%[1]s
  labels: {tfstate: "true", tfstateWorkspace: default, tfstateSecretSuffix: %[1]s}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: lock-tfstate-default-%[1]s
  labels: {tfstate: "true", tfstateWorkspace: default, tfstateSecretSuffix: %[1]s}
`, suffix)); err != nil {
			return err
		}
		if err := Relock(ctx, l, lockRef(namespace, suffix)); err != nil {
			return err
		}
	}
	return rewriteLock(ctx, l, lockRef(namespace, "idle"), 30*24*time.Hour, func(info *lockInfo) { *info = lockInfo{} })
}

// rewriteLock changes a lock, or releases it if the change leaves no ID, and
// moves the server's record of earlier writes back in time. It is one update,
// because the server drops one that changes nothing but those times.
func rewriteLock(ctx context.Context, l *testenv.ControlPlane, ref audit.Ref, back time.Duration, change func(*lockInfo)) error {
	client, err := l.Resource(ctx, ref)
	if err != nil {
		return err
	}
	lease, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var info lockInfo
	if raw, held := lease.GetAnnotations()[lockInfoKey]; held {
		if err := json.Unmarshal([]byte(raw), &info); err != nil {
			return fmt.Errorf("read the lock of %s: %w", ref, err)
		}
	}
	change(&info)
	if err := setLock(lease, info); err != nil {
		return err
	}
	entries := lease.GetManagedFields()
	for _, entry := range entries {
		entry.Time.Time = entry.Time.Add(-back)
	}
	lease.SetManagedFields(entries)
	_, err = client.Update(ctx, lease, metav1.UpdateOptions{FieldManager: "lab"})
	return err
}

func setLock(lease *unstructured.Unstructured, info lockInfo) error {
	if info.ID == "" {
		unstructured.RemoveNestedField(lease.Object, "spec", "holderIdentity")
		unstructured.RemoveNestedField(lease.Object, "metadata", "annotations", lockInfoKey)
		return nil
	}
	raw, err := json.Marshal(info)
	return errors.Join(err,
		unstructured.SetNestedField(lease.Object, info.ID, "spec", "holderIdentity"),
		unstructured.SetNestedField(lease.Object, string(raw), "metadata", "annotations", lockInfoKey))
}
