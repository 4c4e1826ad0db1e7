package finalizer

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/unjam/unjam/internal/cluster"
)

// ownerKey stands for an owner's UID. Its seed is random, so nobody can make two UIDs collide.
type ownerKey uint64

var ownerSeed = maphash.MakeSeed()

func keyOf(uid types.UID) ownerKey { return ownerKey(maphash.String(ownerSeed, string(uid))) }

// ownerIndex packs the owner references of one kind's objects into about 20 bytes each. A scan
// has to keep them all, since it may meet a deleting owner last.
//
// Each entry is the owner's key, the flags, and "namespace/name" as the length of what it
// shares with the entry before and then the rest. Lists are sorted, so the rest is short.
type ownerIndex struct {
	entries []byte
	last    string
}

const (
	deletingFlag byte = 1 << iota
	blockingFlag
	sharedFlag
)

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func (x *ownerIndex) add(owner ownerKey, d Dependent) {
	name, common := d.Name.String(), 0
	for common < min(len(name), len(x.last)) && name[common] == x.last[common] {
		common++
	}
	x.entries = binary.LittleEndian.AppendUint64(x.entries, uint64(owner))
	x.entries = append(x.entries,
		flagIf(d.Deleting, deletingFlag)|flagIf(d.Blocking, blockingFlag)|flagIf(d.shared, sharedFlag))
	x.entries = binary.AppendUvarint(x.entries, uint64(common))
	x.entries = binary.AppendUvarint(x.entries, uint64(len(name)-common))
	x.entries, x.last = append(x.entries, name[common:]...), name
}

// all unpacks the entries, which are objects of the resource.
func (x *ownerIndex) all(resource *cluster.Resource) iter.Seq2[ownerKey, Dependent] {
	return func(yield func(ownerKey, Dependent) bool) {
		rest, last := x.entries, ""
		number := func() uint64 {
			value, length := binary.Uvarint(rest)
			rest = rest[length:]
			return value
		}
		for len(rest) > 0 {
			owner, flags := ownerKey(binary.LittleEndian.Uint64(rest)), rest[8]
			rest = rest[9:]
			common, length := number(), number()
			last, rest = last[:common]+string(rest[:length]), rest[length:]
			namespace, name, _ := strings.Cut(last, "/")
			if !yield(owner, Dependent{
				Handle:   Handle{resource, cluster.Name{Namespace: namespace, Name: name}},
				Deleting: flags&deletingFlag != 0, Blocking: flags&blockingFlag != 0, shared: flags&sharedFlag != 0,
			}) {
				return
			}
		}
	}
}
