package dump

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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
			l.note("standard input", l.read(stdin, 0, false))
		case err != nil:
			l.note(path, err)
		case info.IsDir():
			l.readFolder(path)
		default:
			l.note(path, l.readFile(path, false))
		}
	}
	if len(l.problems) == 0 && !l.found {
		l.note(strings.Join(paths, ", "),
			errors.New("no .yaml, .yml or .json file there holds Kubernetes objects; unpack any archive first"))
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
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return l.read(file, info.Size(), inFolder)
}

// archiveStart matches the first bytes, in hex, of gzip, zip, zstd, xz, bzip2, 7z and tar.
var archiveStart = regexp.MustCompile(`^(?:1f8b|504b0304|28b52ffd|fd377a585a|425a683|377abcaf|.{514}7573746172(?:00|202000))`)

var errArchive = errors.New("it is an archive: unpack it, and give the file or folder that comes out")

// read takes the file's size, or 0 if that is not known.
func (l *loader) read(file io.Reader, size int64, inFolder bool) error {
	buffered := bufio.NewReader(file)
	start, _ := buffered.Peek(512) // A shorter file is no error, and any other comes again below.
	if archiveStart.MatchString(hex.EncodeToString(start)) {
		return errArchive
	} else if size > maxFileSize {
		return errTooLarge
	}
	decoded := transform.NewReader(buffered, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(decoded, maxFileSize+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileSize {
		return errTooLarge
	}
	lists, err := parseFile(data)
	if inFolder && err != nil && (errors.Is(err, errNoObjects) || !bytes.Contains(data, []byte("apiVersion"))) {
		return errOtherFile
	} else if err != nil {
		return err
	}
	l.found = true
	for _, list := range lists {
		for _, object := range list.unread {
			l.dump.addUnread(object)
		}
		for _, object := range list.objects {
			l.dump.add(object)
		}
		if list.listed {
			l.dump.cover(list)
		}
	}
	return nil
}
