package v1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Time is a moment as it is stored.
type Time = metav1.MicroTime

// Now returns the present moment.
func Now() Time { return At(time.Now()) }

// At returns t as it would be read back.
func At(t time.Time) Time { return Time{Time: t.Truncate(time.Microsecond)} }
