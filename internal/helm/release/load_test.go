package release

import "testing"

func TestRecordsAreAskedForNoOlderThanTheLatestHeader(t *testing.T) {
	for want, versions := range map[string][]string{"100": {"99", "100", "7"}, "": {"99", "opaque"}} {
		headers := []Header{{Driver: ConfigMaps, ResourceVersion: "5000"}}
		for _, version := range versions {
			headers = append(headers, Header{Driver: Secrets, ResourceVersion: version})
		}
		if got := latestVersion(Secrets, headers); got != want {
			t.Errorf("the latest of %q is %q, want %q", versions, got, want)
		}
	}
}
