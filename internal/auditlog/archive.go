package auditlog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// archive is a file of consecutive records that has been verified.
type archive struct {
	v1.Pruned
	hashes map[string]bool
}

func (a archive) holds(p v1.Pruned) bool {
	return a.First == p.First && a.Last == p.Last && a.Hash == p.Hash
}

func readArchive(path string) (archive, error) {
	file, err := os.Open(path)
	if err != nil {
		return archive{}, err
	}
	v := Verifier{Range: true, hashes: map[string]bool{}}
	if err := errors.Join(v.File(file), file.Close()); err != nil {
		return archive{}, err
	}
	return archive{v1.Pruned{First: v.first.Seq, Last: v.Seq, Hash: v.Hash, Archive: filepath.Base(path)}, v.hashes}, nil
}

// writeArchive gives the file its name only once it is whole and on disk, and only if that name is free.
func writeArchive(path string, write func(io.Writer) error) (err error) {
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-*")
	if err != nil {
		return fmt.Errorf("the archive cannot be written: %w", err)
	}
	defer func() { err = errors.Join(err, os.Remove(partial.Name())) }()
	if err := errors.Join(write(partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	// A rename would replace a file that has appeared meanwhile.
	if err := os.Link(partial.Name(), path); err != nil {
		return fmt.Errorf("the archive cannot be given its name, which takes a disk with hard links: %w", err)
	}
	return nil
}

// syncArchive makes the file and its name outlast a power cut.
func syncArchive(path string) error {
	for _, name := range []string{path, filepath.Dir(path)} {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
