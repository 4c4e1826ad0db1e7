package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/cluster"
)

// maxFileSize bounds the memory that parsing one file takes.
const maxFileSize = 256 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB: save one file for each kind or namespace", maxFileSize>>20)

// Load reads a dump from files, folders and, for "-", standard input. It also
// returns the files in folders that hold no Kubernetes objects. The error names
// each broken file and the cause, and never quotes a file, which may hold Secrets.
func Load(paths []string, stdin io.Reader) (reader cluster.Reader, passedOver []string, err error) {
	l := &loader{dump: &dump{kinds: map[schema.GroupKind]*savedKind{}}}
	for i, path := range paths {
		switch info, err := os.Stat(path); {
		case slices.Contains(paths[:i], path):
		case path == "-":
			l.note("standard input", l.read(stdin, false))
		case err != nil:
			l.note(path, err)
		case info.IsDir():
			l.readFolder(path)
		default:
			l.note(path, l.readFile(path, false))
		}
	}
	if len(l.problems) == 0 && !l.found {
		l.note(strings.Join(paths, ", "), errors.New("no .yaml, .yml or .json file there holds Kubernetes objects"))
	}
	if len(l.problems) > 0 {
		return nil, l.passedOver, errors.Join(l.problems...)
	}
	l.dump.seal()
	return cluster.FromSnapshot(l.dump), l.passedOver, nil
}

type loader struct {
	dump       *dump
	found      bool
	passedOver []string
	problems   []error
}

// errOtherFile says that a file in a folder is not part of the dump.
var errOtherFile = errors.New("not part of the dump")

func (l *loader) note(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, errOtherFile) {
		l.passedOver = append(l.passedOver, name)
	} else if err != nil {
		l.problems = append(l.problems, fmt.Errorf("%s: %w", name, err))
	}
}

// readFolder follows links to files, and none to folders, which could form a loop.
func (l *loader) readFolder(folder string) {
	entries, err := os.ReadDir(folder)
	l.note(folder, err)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case strings.HasPrefix(entry.Name(), "."):
			l.note(path, errOtherFile)
		case entry.IsDir():
			l.readFolder(path)
		case !slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl"}, strings.ToLower(filepath.Ext(path))):
			l.note(path, errOtherFile)
		case err != nil:
			l.note(path, err)
		case !info.Mode().IsRegular():
			l.note(path, errOtherFile)
		default:
			l.note(path, l.readFile(path, true))
		}
	}
}

func (l *loader) readFile(path string, inFolder bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	if info, err := file.Stat(); err == nil && info.Size() > maxFileSize {
		return errTooLarge
	}
	return l.read(file, inFolder)
}

func (l *loader) read(file io.Reader, inFolder bool) error {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileSize+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileSize {
		return errTooLarge
	}
	contents, err := parseFile(data)
	if inFolder && err != nil && (errors.Is(err, errNoObjects) || !bytes.Contains(data, []byte("apiVersion"))) {
		return errOtherFile
	} else if err != nil {
		return err
	}
	l.found = true
	for _, list := range contents {
		for _, object := range list.objects {
			l.dump.add(object)
		}
		if list.listed {
			l.dump.cover(list)
		}
	}
	return nil
}
