package v1

import "time"

// Claim marks work that one process is doing.
type Claim struct {
	// Worker names the process. A restarted one may have the same name.
	Worker string `json:"worker"`
	// Token is different for every claim.
	Token string `json:"token"`
	// Beat moves while the process lives.
	Beat Time `json:"beat"`
}

// NewClaim returns a claim for the worker, yet to be stored.
func NewClaim(worker string, now time.Time) Claim {
	return Claim{Worker: worker, Token: NewID(), Beat: At(now)}
}

// Held reports whether anyone, living or dead, has the claim.
func (c Claim) Held() bool { return c.Token != "" }
