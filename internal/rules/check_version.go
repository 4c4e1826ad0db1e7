package rules

import (
	"fmt"
	"maps"
	"slices"
)

// versionedFields refuses the fields of version 2 in a version 1 file, which an
// older unjam must be able to read and whose checks are less strict.
func (c *checker) versionedFields() {
	if c.version > 1 {
		return
	}
	refuse := func(prefix string, used map[string]bool) {
		for _, field := range slices.Sorted(maps.Keys(used)) {
			c.require(!used[field], prefix+field, `needs "version: 2"`)
		}
	}
	refuse("", map[string]bool{"needsGroup": c.spec.NeedsGroup != "", "notWorkingYet": len(c.spec.NotWorkingYet) > 0})
	for _, name := range slices.Sorted(maps.Keys(c.spec.Related)) {
		l := c.spec.Related[name]
		refuse("related."+name+".", map[string]bool{
			"refs": l.Refs != "", "knownAs": l.KnownAs != "", "selector": len(l.Selector) > 0,
			"ownerOf": l.OwnerOf != "", "ownedBy": l.OwnedBy != "", "where": l.Where != "",
		})
	}
	for i, f := range c.spec.Faults {
		refuse(fmt.Sprintf("faults[%d].", i), map[string]bool{
			"paused": f.Paused, "unattended": f.Unattended, "deadline": f.Deadline != "", "holdsUp": len(f.HoldsUp) > 0,
		})
		for j, a := range f.Actions {
			for k, set := range a.Set {
				refuse(fmt.Sprintf("faults[%d].actions[%d].set[%d].", i, j, k), map[string]bool{
					"when": set.When != "", "increment": set.Increment,
				})
			}
		}
	}
}
