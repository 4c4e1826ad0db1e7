package dump

import (
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unjam/unjam/internal/cluster"
)

var (
	errNoObjects = errors.New(`it holds no Kubernetes objects, as "kubectl get -o yaml" or "-o json" prints them`)
	errNotObject = errors.New("it is not a Kubernetes object with apiVersion, kind and metadata.name")
)

var kindName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

// savedList is the objects of one document.
type savedList struct {
	objects []*cluster.SavedObject
	// listed says that they are the answer to a list, and not picked one by one.
	listed   bool
	cutShort bool
	// of is the kind of a raw API list. kubectl's lists can mix kinds.
	of schema.GroupVersionKind
}

// envelope is the outside of an object or of a list.
type envelope struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        stdjson.RawMessage `json:"metadata"`
	Items           stdjson.RawMessage `json:"items"`
}

// parseFile returns errNoObjects for a file that is well-formed and about something else.
func parseFile(data []byte) ([]savedList, error) {
	documents, err := splitDocuments(data)
	if err != nil {
		return nil, err
	}
	var (
		lists []savedList
		stray error
	)
	for _, doc := range documents {
		list, err := parseDocument(doc.json)
		if err == nil {
			lists = append(lists, list)
			continue
		}
		err = fmt.Errorf("the document at line %d: %w", doc.line, err)
		if !errors.Is(err, errNotObject) {
			return nil, err
		}
		stray = cmp.Or(stray, err)
	}
	if len(lists) == 0 {
		return nil, errNoObjects
	}
	return lists, stray
}

func parseDocument(data []byte) (savedList, error) {
	if data[0] == '[' {
		objects, err := parseItems(data, schema.GroupVersionKind{})
		if len(objects) == 0 && err == nil {
			err = errNotObject
		}
		return savedList{objects: objects}, err
	}
	var outer envelope
	if json.Unmarshal(data, &outer) != nil {
		return savedList{}, errNotObject
	}
	itemKind, isList := strings.CutSuffix(outer.Kind, "List")
	switch {
	case outer.Kind == "" && outer.APIVersion != "" && outer.Items != nil:
		return savedList{}, errors.New("the list is cut short: its kind, which comes after its items, is missing")
	case !isList && outer.APIVersion == "v1" && outer.Items != nil:
		return savedList{}, errors.New("it has items, but its kind does not end in List")
	case outer.Kind == "Status" && outer.APIVersion == "v1":
		return savedList{}, errors.New("it is an error message from the API server, not objects")
	case strings.HasPrefix(outer.APIVersion, metav1.GroupName+"/"):
		return savedList{}, errors.New("it is a table or metadata alone, not whole objects")
	case !isList || outer.Items == nil:
		object, err := parseObject(data, outer, schema.GroupVersionKind{})
		return savedList{objects: []*cluster.SavedObject{object}}, err
	}
	var paging metav1.ListMeta
	_ = json.Unmarshal(outer.Metadata, &paging) // A list needs no metadata.
	list := savedList{listed: true, cutShort: paging.Continue != ""}
	if itemKind != "" {
		list.of = schema.FromAPIVersionAndKind(outer.APIVersion, itemKind)
	}
	var err error
	if list.objects, err = parseItems(outer.Items, list.of); errors.Is(err, errNotObject) {
		// In a list this is damage, not a sign of some other kind of file.
		err = errors.New(err.Error())
	}
	return list, err
}

func parseItems(data []byte, kind schema.GroupVersionKind) ([]*cluster.SavedObject, error) {
	var items []stdjson.RawMessage
	if json.Unmarshal(data, &items) != nil {
		return nil, errors.New("its items are not a list")
	}
	objects := make([]*cluster.SavedObject, len(items))
	for i, item := range items {
		var outer envelope
		err := errNotObject
		if json.Unmarshal(item, &outer) == nil {
			objects[i], err = parseObject(item, outer, kind)
		}
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return objects, nil
}

// parseObject takes the kind from its list if the object has none.
func parseObject(data []byte, outer envelope, listed schema.GroupVersionKind) (*cluster.SavedObject, error) {
	kind := schema.FromAPIVersionAndKind(cmp.Or(outer.APIVersion, listed.GroupVersion().String()), cmp.Or(outer.Kind, listed.Kind))
	if kind.Kind == "" || kind.Version == "" || outer.Metadata == nil {
		return nil, errNotObject
	}
	var metadata metav1.ObjectMeta
	if err := json.Unmarshal(outer.Metadata, &metadata); err != nil {
		if mismatch, ok := errors.AsType[*stdjson.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%s has a value of the wrong type", strings.TrimSuffix("metadata."+mismatch.Field, "."))
		}
		return nil, errors.New("a time in its metadata is not like 2026-01-05T10:00:00Z")
	}
	if metadata.Name == "" {
		return nil, errNotObject
	}
	if metadata.Namespace != "" && len(validation.IsDNS1123Label(metadata.Namespace)) > 0 {
		return nil, errors.New("metadata.namespace may hold only lower-case letters, digits and hyphens")
	}
	if !kindName.MatchString(kind.Kind) {
		return nil, errors.New("its kind is not one word, such as ServiceBinding")
	}
	return &cluster.SavedObject{
		Kind: kind, Namespace: metadata.Namespace, Name: metadata.Name,
		ResourceVersion: metadata.ResourceVersion, Labels: metadata.Labels, JSON: data,
	}, nil
}
