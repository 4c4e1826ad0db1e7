package release

import (
	"encoding/json"

	"github.com/unjam/unjam/internal/kube/jsonpatch"
)

// StatusPatch returns the JSON patch that gives the stored record another status
// and keeps every other field, including those of Helm versions yet to come.
func (r *Record) StatusPatch(status Status) ([]byte, error) {
	var release, info map[string]json.RawMessage
	if json.Unmarshal(r.JSON(), &release) != nil || json.Unmarshal(release["info"], &info) != nil || info == nil {
		return nil, errNotJSON
	}
	info["status"] = json.RawMessage(`"` + status + `"`)
	var err error
	if release["info"], err = json.Marshal(info); err != nil {
		return nil, errNotJSON
	}
	unpacked, err := json.Marshal(release)
	if err != nil {
		return nil, errNotJSON
	}
	stored, err := pack(unpacked)
	if err != nil {
		return nil, err
	}
	var value any = stored
	if r.Driver == ConfigMaps {
		value = string(stored)
	}
	return jsonpatch.Encode(jsonpatch.Replace(value, "data", "release"), jsonpatch.Add(status, "metadata", "labels", "status")), nil
}
