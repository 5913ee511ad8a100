package zarr

import "encoding/binary"

// A Blosc buffer is a header, the offset of each block, and the blocks. A block is shuffled, and then
// compressed in one piece or in a piece for each byte of a value. Each piece follows its length.
const (
	bloscHeaderSize = 16

	// Flags. The top three bits number the compressor.
	bloscByteShuffle = 1 << 0
	bloscCopied      = 1 << 1
	bloscBitShuffle  = 1 << 2
	bloscUnsplit     = 1 << 4
)

var bloscCompressors = [8]decompressor{1: unlz4, 3: unzlib, 4: unzstd}

// word returns the length or the offset at a place in src, or -1 if that lies outside it.
func word(src []byte, at int) int {
	if at < 0 || at+4 > len(src) {
		return -1
	}
	return int(int32(binary.LittleEndian.Uint32(src[at:])))
}

func unblosc(dst, src []byte) error {
	if word(src, 4) != len(dst) || word(src, 12) != len(src) {
		return errSize
	}
	flags, valueSize, blockSize := src[2], int(src[3]), word(src, 8)
	decompress := bloscCompressors[flags>>5]
	switch {
	case flags&bloscCopied != 0:
		return copyWhole(dst, src[bloscHeaderSize:])
	case src[0] > 2 || decompress == nil:
		return unsupported("blosc2, blosclz or snappy")
	case valueSize == 0 || blockSize <= 0 || blockSize > len(dst):
		return errSize
	}
	shuffled := make([]byte, blockSize)
	for i := 0; len(dst) > 0; i++ {
		size, pieces := min(blockSize, len(dst)), 1
		const maxPieces, minPiece = 16, 128
		if flags&bloscUnsplit == 0 && size == blockSize && valueSize <= maxPieces && size/valueSize >= minPiece {
			pieces = valueSize
		}
		if err := readPieces(shuffled[:size], src, word(src, bloscHeaderSize+4*i), pieces, decompress); err != nil {
			return err
		}
		unshuffle(dst[:size], shuffled[:size], valueSize, flags)
		dst = dst[size:]
	}
	return nil
}

// readPieces fills a block from the pieces that start at an offset in src.
func readPieces(block, src []byte, at, pieces int, decompress decompressor) error {
	size := len(block) / pieces
	for i := range pieces {
		length, undo := word(src, at), decompress
		if at += 4; length < 0 || length > len(src)-at || size*pieces != len(block) {
			return errSize
		}
		if length == size { // it did not compress
			undo = copyWhole
		}
		if err := undo(block[i*size:][:size], src[at:][:length]); err != nil {
			return err
		}
		at += length
	}
	return nil
}

// unshuffle regroups a block in which the first bytes, or bits, of all values come before their second ones.
func unshuffle(dst, src []byte, valueSize int, flags byte) {
	copy(dst, src) // for what is not shuffled
	switch n := len(src) / valueSize; {
	case flags&bloscByteShuffle != 0 && valueSize > 1:
		for j := range valueSize {
			for i, b := range src[j*n:][:n] {
				dst[i*valueSize+j] = b
			}
		}
	case flags&bloscBitShuffle != 0 && n%8 == 0:
		clear(dst[:n*valueSize])
		for bit := range 8 * valueSize {
			row := src[bit*n/8:]
			for i := range n {
				dst[i*valueSize+bit/8] |= row[i/8] >> (i % 8) & 1 << (bit % 8)
			}
		}
	}
}
