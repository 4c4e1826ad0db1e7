package largecluster

import (
	"encoding/json"
	"errors"
	"testing"

	"helm.sh/helm/v3/pkg/release"
)

// Filler that compressed too well would slow Helm down, and flatter the comparison.
func TestRecordsAreSizedLikeThoseOfPublicCharts(t *testing.T) {
	record := &release.Release{Chart: bulkyChart(), Manifest: manifest}
	stored, storeErr := encode(record)
	unpacked, err := json.Marshal(record)
	if err := errors.Join(storeErr, err); err != nil {
		t.Fatal(err)
	}
	if stored, unpacked := len(stored)>>10, len(unpacked)>>10; stored < 34 || stored > 36 || unpacked < 115 || unpacked > 145 {
		t.Errorf("a record is %d KiB stored and %d KiB unpacked, want about 35 and 130", stored, unpacked)
	}
}
