package remediate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// People who run `unjam fix` may write Fixes. A server therefore lends its own
// rights only to those parts of a Fix that a server has sealed.

func (g *Gate) isServer() bool { return g.config.SealKey != "" }

// seal covers the Fix's name, and so its finding and the digest of its action.
func (g *Gate) seal(spec v1.FixSpec, parts ...string) string {
	if !g.isServer() {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(g.config.SealKey))
	fmt.Fprintf(mac, "%q %q", spec.Name(), parts)
	return hex.EncodeToString(mac.Sum(nil))
}

func sameSeal(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

func (g *Gate) approvalSeal(spec v1.FixSpec, approval v1.Approval) string {
	return g.seal(spec, "approval", approval.Actor.ID, approval.Actor.Name, fmt.Sprint(approval.Time.UnixMicro()))
}

func (g *Gate) intentSeal(spec v1.FixSpec, steps []v1.Step) string {
	parts := []string{"intent"}
	for _, step := range steps {
		parts = append(parts, string(step.Verb), step.Object.APIVersion, step.Object.String(), step.Resource,
			string(step.UID), step.ResourceVersion, step.HandOverTo, step.Description)
	}
	return g.seal(spec, parts...)
}

// ownsIntent reports whether this process may act on the stored steps. A
// terminal may: it has only its user's rights.
func (j *job) ownsIntent() bool {
	status := j.fix.Status
	return !j.isServer() || status.Phase != v1.Applying && len(status.Steps) == 0 || sameSeal(status.IntentSeal, j.intentSeal(j.fix.Spec, status.Steps))
}
