package largecluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// RecordSize is about how many bytes a Secret holds for each revision.
const RecordSize = 35 << 10

const recordFields = `{"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:modifiedAt":{},"f:name":{},` +
	`"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}`

func (f *Fleet) record(ctx context.Context, i, revision int, manifest string) error {
	of, status := f.Release(i), release.StatusSuperseded
	if revision == deployedRevision(i) {
		status = release.StatusDeployed
	}
	stored, err := encode(&release.Release{
		Name: of.Name, Namespace: of.Namespace, Version: revision, Manifest: manifest, Chart: bulkyChart(),
		Config: map[string]any{"replicaCount": 10, "ingress": map[string]any{"host": of.Name + ".example"}},
		Info:   &release.Info{FirstDeployed: helmtime.Now(), LastDeployed: helmtime.Now(), Status: status, Description: "Upgrade complete"},
	})
	if err != nil {
		return err
	}
	now := metav1.Now()
	secret := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: of.Namespace, UID: uuid.NewUUID(), CreationTimestamp: now,
			ManagedFields: []metav1.ManagedFieldsEntry{{
				Manager: "helm", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "v1", Time: &now,
				FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(recordFields),
			}},
			Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", of.Name, revision),
			Labels: map[string]string{
				"owner": "helm", "name": of.Name, "version": strconv.Itoa(revision), "status": status.String(),
				// Each release is deployed daily, at a time of its own.
				"modifiedAt": strconv.Itoa(1_760_000_000 + revision*86_400 + i*17),
			},
		},
		Type: "helm.sh/release.v1", Data: map[string][]byte{"release": stored},
	}
	return f.store(ctx, secret.GroupVersionKind(), secret)
}

// encode gives Helm's format, at a quicker level of compression than Helm's.
func encode(r *release.Release) ([]byte, error) {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	err := errors.Join(json.NewEncoder(writer).Encode(r), writer.Close())
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}

// bulkyChart has made-up values and templates, as many as bring a record to RecordSize.
// They compress as those of public charts do, which unpack to about 130 KiB at that size.
var bulkyChart = sync.OnceValue(func() *chart.Chart {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Filler, the same in every run.
	words := strings.Fields("image service ingress resources probe metrics persistence security affinity labels annotations enabled")
	word := func() string { return words[random.IntN(len(words))] }
	bulky := &chart.Chart{Metadata: &chart.Metadata{APIVersion: "v2", Name: "app", Version: "1.4.2", AppVersion: "2.7.0"}, Values: map[string]any{}}
	for i := 0; ; i++ {
		if stored, err := encode(&release.Release{Chart: bulky, Manifest: manifest}); err != nil || len(stored) >= RecordSize-1<<10 {
			return bulky
		}
		var template []byte
		values := map[string]any{}
		for range 36 {
			template = fmt.Appendf(template, "  {{- with .Values.%s.%s%x }}\n  %s:\n    {{- toYaml . | nindent %d }}\n  {{- end }}\n",
				word(), word(), random.Uint64()>>16, word(), random.IntN(16))
			values[word()] = word()
		}
		bulky.Templates = append(bulky.Templates, &chart.File{Name: fmt.Sprintf("templates/part%d.yaml", i), Data: template})
		bulky.Values[fmt.Sprint("part", i)] = values
	}
})
