package drift

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

type kindSchemas = map[schema.GroupVersionKind]*Schema

// Parser parses OpenAPI documents and remembers the last one of each API version,
// since parsing is most of the cost of a re-check. Its zero value is ready, and
// it is safe for concurrent use.
type Parser struct {
	last sync.Map // GroupVersion to parsed
}

type parsed struct {
	digest [sha256.Size]byte
	kinds  kindSchemas
}

func (p *Parser) parse(name schema.GroupVersion, document []byte) (kindSchemas, error) {
	digest := sha256.Sum256(document)
	if last, known := p.last.Load(name); known && last.(parsed).digest == digest {
		return last.(parsed).kinds, nil
	}
	kinds, err := parseSchemas(document)
	if err == nil {
		p.last.Store(name, parsed{digest, kinds})
	}
	return kinds, err
}

// Schemas fetches each API version's schemas once, on first use. It serves one
// audit, and is safe for concurrent use.
type Schemas struct {
	// Fetch returns the OpenAPI v3 document of one API version.
	Fetch  func(context.Context, schema.GroupVersion) ([]byte, error)
	Parser *Parser

	versions sync.Map // GroupVersion to *version
}

type version struct {
	fetch func() ([]byte, error)
	parse func() (kindSchemas, error)
}

func (s *Schemas) version(ctx context.Context, name schema.GroupVersion) *version {
	v := &version{fetch: sync.OnceValues(func() ([]byte, error) { return s.Fetch(ctx, name) })}
	v.parse = sync.OnceValues(func() (kindSchemas, error) {
		document, err := v.fetch()
		if err != nil {
			return nil, err
		}
		return s.Parser.parse(name, document)
	})
	first, _ := s.versions.LoadOrStore(name, v)
	return first.(*version)
}

// Available fetches an API version's schemas without parsing them.
func (s *Schemas) Available(ctx context.Context, name schema.GroupVersion) error {
	_, err := s.version(ctx, name).fetch()
	return err
}

// For returns the schema of one kind.
func (s *Schemas) For(ctx context.Context, kind schema.GroupVersionKind) (*Schema, error) {
	kinds, err := s.version(ctx, kind.GroupVersion()).parse()
	if err == nil && kinds[kind] == nil {
		err = fmt.Errorf("the cluster publishes no schema for %s", kind.Kind)
	}
	return kinds[kind], err
}
