package admission

import "testing"

func TestFailedWebhook(t *testing.T) {
	for message, want := range map[string]string{
		`Internal error occurred: failed calling webhook "pods.mesh.example": no endpoints available`: "pods.mesh.example",
		`Upgrade "shop" failed: "failed calling webhook \"a.b.c\": timeout"`:                          "a.b.c",
		`admission webhook "pods.mesh.example" denied the request`:                                    "",
	} {
		if got := FailedWebhook(message); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}
