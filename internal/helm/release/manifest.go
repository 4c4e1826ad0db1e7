package release

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Document is one object of a manifest. It stays JSON until it is compared,
// which takes a tenth of the memory.
type Document struct {
	Kind schema.GroupVersionKind
	// Namespace is empty unless the document names one.
	Namespace, Name string
	JSON            []byte
}

// Object decodes the document.
func (d Document) Object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	_ = kubejson.Unmarshal(d.JSON, &object.Object) // Documents has parsed it once.
	object.SetGroupVersionKind(d.Kind)
	return object
}

// Documents splits a manifest as leniently as Helm does, and unpacks lists. Beside
// an error, which never quotes the manifest, it returns the readable documents.
func Documents(manifest string) ([]Document, error) {
	var documents []Document
	var firstErr error
	reader := kubeyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for number := 1; ; number++ {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, firstErr
		} else if err != nil {
			return documents, fmt.Errorf("the manifest cannot be split after document %d", number)
		}
		data, err := yaml.YAMLToJSON(text)
		if err == nil {
			documents, err = appendDocument(documents, data, schema.GroupVersionKind{})
		}
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("document %d of the manifest is not a Kubernetes object in valid YAML", number)
		}
	}
}

var errNotAnObject = errors.New("no kind or name")

func appendDocument(documents []Document, data []byte, implied schema.GroupVersionKind) ([]Document, error) {
	if string(data) == "null" {
		return documents, nil
	}
	var head struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name         string `json:"name"`
			GenerateName string `json:"generateName"`
			Namespace    string `json:"namespace"`
		} `json:"metadata"`
		Items json.RawMessage `json:"items"`
	}
	if err := kubejson.Unmarshal(data, &head); err != nil {
		return documents, err
	}
	kind := schema.FromAPIVersionAndKind(head.APIVersion, head.Kind)
	if kind.Empty() {
		kind = implied
	}
	if itemKind, isList := strings.CutSuffix(kind.Kind, "List"); isList && (head.Items != nil || itemKind == "") {
		var items []json.RawMessage
		if head.Items != nil && json.Unmarshal(head.Items, &items) != nil {
			return documents, errNotAnObject
		}
		var problems []error
		for _, item := range items {
			var err error
			documents, err = appendDocument(documents, item, kind.GroupVersion().WithKind(itemKind))
			problems = append(problems, err)
		}
		return documents, errors.Join(problems...)
	}
	if kind.Kind == "" || kind.Version == "" || head.Metadata.Name+head.Metadata.GenerateName == "" {
		return documents, errNotAnObject
	}
	return append(documents, Document{Kind: kind, Namespace: head.Metadata.Namespace, Name: head.Metadata.Name, JSON: data}), nil
}
