package v1

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
)

// Copy returns a deep copy of whatever of the value is stored.
func Copy[T any](value *T) *T {
	data, _ := json.Marshal(value) // The stored types are plain data.
	copied := new(T)
	_ = json.Unmarshal(data, copied)
	return copied
}

// DeepCopyObject implements runtime.Object.
func (f *Finding) DeepCopyObject() runtime.Object { return Copy(f) }

// DeepCopyObject implements runtime.Object.
func (f *Fix) DeepCopyObject() runtime.Object { return Copy(f) }

// DeepCopyObject implements runtime.Object.
func (r *Record) DeepCopyObject() runtime.Object { return Copy(r) }

// DeepCopyObject implements runtime.Object.
func (d *Delivery) DeepCopyObject() runtime.Object { return Copy(d) }
