package release

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

var gzipMagic = []byte{0x1f, 0x8b, 0x08}

// JSON returns the whole record, unpacked.
func (r *Record) JSON() []byte {
	unpacked, _ := new(unpacker).unpack(r.Stored) // It has been unpacked once.
	return unpacked
}

// unpacker reuses its buffers, which would be a quarter of all that an audit allocates.
type unpacker struct {
	packed   []byte
	unpacked bytes.Buffer
	gzip     gzip.Reader
}

var unpackers = sync.Pool{New: func() any { return new(unpacker) }}

// unpack returns bytes that are valid until its next call.
func (u *unpacker) unpack(stored []byte) (_ []byte, err error) {
	if u.packed, err = base64.StdEncoding.AppendDecode(u.packed[:0], stored); err != nil {
		return nil, errNotBase64
	}
	// Helm also reads records that are not compressed.
	if !bytes.HasPrefix(u.packed, gzipMagic) {
		return u.packed, nil
	}
	if u.gzip.Reset(bytes.NewReader(u.packed)) != nil {
		return nil, errNotGzip
	}
	// The last four bytes claim the size. They spare the buffer its growing, and decide nothing.
	claimed := binary.LittleEndian.Uint32(u.packed[len(u.packed)-4:])
	u.unpacked.Reset()
	u.unpacked.Grow(int(min(claimed, maxUnpacked)) + bytes.MinRead)
	_, err = u.unpacked.ReadFrom(io.LimitReader(&u.gzip, maxUnpacked+1))
	switch {
	case err != nil:
		return nil, errNotGzip
	case u.unpacked.Len() > maxUnpacked:
		return nil, errTooLarge
	}
	return u.unpacked.Bytes(), nil
}

// pack is the reverse of unpack.
func pack(unpacked []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // The level is valid.
	_, err := writer.Write(unpacked)
	err = errors.Join(err, writer.Close())
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}
