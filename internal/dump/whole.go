package dump

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/cluster"
)

// Whole reads objects as all that a cluster has, so that what they lack is known not to exist.
func Whole(objects []byte) (cluster.Reader, error) {
	l := &loader{dump: &dump{kinds: map[schema.GroupKind]*savedKind{}}}
	if err := l.read(bytes.NewReader(objects), 0, false); err != nil {
		return nil, err
	}
	l.dump.seal()
	return cluster.FromSnapshot(whole{l.dump}), nil
}

type whole struct{ *dump }

func (whole) Lacks(schema.GroupKind) bool          { return false }
func (whole) Proves(schema.GroupKind, string) bool { return true }
