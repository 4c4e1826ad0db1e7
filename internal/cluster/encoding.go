package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"reflect"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// accept asks for protobuf where T is Metadata or the resource's own API type.
func accept[T any](resource Resource) string {
	const metadata = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,"
	switch into := reflect.TypeFor[T](); {
	case into == reflect.TypeFor[Metadata]():
		return runtime.ContentTypeProtobuf + metadata + runtime.ContentTypeJSON + metadata + runtime.ContentTypeJSON
	case isAPIType(into, resource):
		return runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	return runtime.ContentTypeJSON
}

// isAPIType also holds for a struct that starts by embedding the API type. Its
// own fields are then filled from JSON only.
func isAPIType(t reflect.Type, resource Resource) bool {
	if strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
		return t.Name() == resource.Kind && path.Base(t.PkgPath()) == resource.Version
	}
	return t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Anonymous && isAPIType(t.Field(0).Type, resource)
}

// item is one object, not yet decoded.
type item struct {
	data     []byte
	protobuf bool
	// unread, if set, stands in for a saved object that is past a limit.
	unread *Failure
}

// failure names the object that could not be decoded, or else all that was asked for.
func (i item) failure(req request, err error) *Failure {
	failure := &Failure{GroupKind: req.GroupKind(), Namespace: req.namespace, Name: req.name, Err: err}
	var object Metadata
	if i.unread != nil {
		object.Namespace, object.Name = i.unread.Namespace, i.unread.Name
	} else {
		_ = i.decode(req.GroupVersionKind, &object) // Without a name the failure stays wide.
	}
	if object.Name != "" {
		failure.Namespace, failure.Name = object.Namespace, object.Name
	}
	return failure
}

// decode also sets the kind, which the items of a list may lack.
func (i item) decode(kind schema.GroupVersionKind, into any) (err error) {
	if i.unread != nil {
		return i.unread.Err
	}
	if message, ok := into.(interface{ Unmarshal([]byte) error }); ok && i.protobuf {
		err = message.Unmarshal(i.data)
	} else if generic, ok := into.(*unstructured.Unstructured); ok {
		err = json.Unmarshal(i.data, &generic.Object)
	} else {
		err = json.Unmarshal(i.data, into)
	}
	if err != nil {
		return fmt.Errorf("decode a %s: %w", kind.Kind, err)
	}
	if object, ok := into.(runtime.Object); ok {
		object.GetObjectKind().SetGroupVersionKind(kind)
	}
	if metadata, ok := into.(*Metadata); ok {
		// On a Secret, this annotation holds the values in plain text.
		delete(metadata.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
	}
	return nil
}

// page is one answer to a list.
type page struct {
	items []item
	// next is the token for the next page, and empty on the last.
	next string
}

func jsonPage(body []byte) (page, error) {
	var list struct {
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []jsontext.Value `json:"items"`
	}
	if err := jsonv2.Unmarshal(body, &list, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return page{}, errDamaged
	}
	current := page{next: list.Metadata.Continue}
	for _, data := range list.Items {
		current.items = append(current.items, item{data: data})
	}
	return current, nil
}

// The numbers of fields in runtime.Unknown, which wraps each answer, and in any list.
const (
	contentField  = 2
	metadataField = 1
	itemsField    = 2
)

var errDamaged = errors.New("the answer is not a well-formed list")

// protobufPage copies nothing, and leaves each item to be decoded in its turn.
func protobufPage(body []byte) (page, error) {
	wrapped, marked := bytes.CutPrefix(body, []byte("k8s\x00"))
	content := split(wrapped)[contentField]
	if !marked || len(content) != 1 {
		return page{}, errDamaged
	}
	list := split(content[0])
	var metadata metav1.ListMeta
	if len(list[metadataField]) != 1 || metadata.Unmarshal(list[metadataField][0]) != nil {
		return page{}, errDamaged
	}
	current := page{next: metadata.Continue}
	for _, data := range list[itemsField] {
		current.items = append(current.items, item{data: data, protobuf: true})
	}
	return current, nil
}

// split returns the values of a message's length-delimited fields, or nil if it is damaged.
func split(message []byte) map[protowire.Number][][]byte {
	fields := map[protowire.Number][][]byte{}
	for len(message) > 0 {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):length])
			fields[number] = append(fields[number], value)
		}
		message = message[length:]
	}
	return fields
}
