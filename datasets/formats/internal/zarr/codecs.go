package zarr

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var errSize = errors.New("it does not hold as many values as it should")

// A decompressor fills the whole of dst, and fails if src holds more or less.
type decompressor func(dst, src []byte) error

var decompressors = map[string]decompressor{"blosc": unblosc, "zstd": unzstd, "gzip": ungzip, "zlib": unzlib, "lz4": unlz4Sized}

// unsupported returns the error for a codec that is not read.
func unsupported(codec string) error {
	return fmt.Errorf("the codec %s: %w", codec, errors.ErrUnsupported)
}

// decode undoes a chain of codecs: at most one compressor, and then perhaps a checksum.
func decode(dst, src []byte, codecs []string) error {
	if last := len(codecs) - 1; last >= 0 && codecs[last] == "crc32c" {
		end := len(src) - crc32.Size
		if end < 0 || crc32.Checksum(src[:end], crc32.MakeTable(crc32.Castagnoli)) != binary.LittleEndian.Uint32(src[end:]) {
			return errors.New("its checksum is wrong")
		}
		src, codecs = src[:end], codecs[:last]
	}
	switch {
	case len(codecs) == 0:
		return copyWhole(dst, src)
	case len(codecs) > 1 || decompressors[codecs[0]] == nil:
		return unsupported(strings.Join(codecs, " with "))
	}
	return decompressors[codecs[0]](dst, src)
}

func copyWhole(dst, src []byte) error {
	if copy(dst, src); len(src) != len(dst) {
		return errSize
	}
	return nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func unzstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	values, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	return cmp.Or(err, copyWhole(dst, values))
}

func ungzip(dst, src []byte) error {
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return readWhole(dst, r)
}

func unzlib(dst, src []byte) error {
	r, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return readWhole(dst, r)
}

// readWhole fills dst, and reads on to the end, at which a decompressor verifies its checksum.
func readWhole(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	if _, err := io.ReadFull(r, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errSize)
	}
	return nil
}

func unlz4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return errSize
	}
	return err
}

// unlz4Sized reads a block that follows its size, as numcodecs writes it.
func unlz4Sized(dst, src []byte) error { return unlz4(dst, src[min(4, len(src)):]) }
