// Package zarr reads the metadata and the chunks of Zarr stores, in versions 2 and 3 of the format.
// A store is a tree of folders: one for each group or array, with a file for each chunk.
package zarr

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A Node is a group or an array.
type Node struct {
	Path       string         // from the root, which is "."
	Attributes map[string]any // as decoded from JSON, with numbers as json.Number
	Array      *Array         // nil for a group
}

// An Array is a grid of chunks of one shape. Those at its far edges reach beyond it.
type Array struct {
	Type         string // as NumPy writes it, such as "<f4", or else as the store does
	Shape, Chunk []int
	Dims         []string // nil if the axes have no names
	ColumnMajor  bool     // whether the first axis of a chunk runs fastest
	Fill         float64  // the value of the chunks that are absent

	store     fs.FS
	folder    string
	prefix    []string // the parts of a chunk's name that come before its indices
	separator string   // between those parts
	codecs    []string // those that turn a chunk's bytes into its file, in order
}

// IsStore reports whether a folder is a group or an array.
func IsStore(folder fs.FS) bool {
	return exists(folder, "zarr.json") || exists(folder, ".zgroup") || exists(folder, ".zarray")
}

func exists(store fs.FS, name string) bool {
	_, err := fs.Stat(store, name)
	return err == nil
}

// List returns the nodes of a store, by their paths.
func List(store fs.FS) (nodes []Node, err error) {
	err = fs.WalkDir(store, ".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		node := Node{Path: folder}
		switch {
		case exists(store, path.Join(folder, "zarr.json")):
			err = node.readVersion3(store)
		case exists(store, path.Join(folder, ".zarray")), exists(store, path.Join(folder, ".zgroup")):
			err = node.readVersion2(store)
		default:
			return fs.SkipDir
		}
		if nodes = append(nodes, node); err == nil && node.Array != nil {
			if err = node.Array.check(); err == nil {
				return fs.SkipDir
			}
		}
		if err != nil {
			return fmt.Errorf("the metadata of %s: %w", folder, err)
		}
		return nil
	})
	return nodes, err
}

func (a *Array) check() error {
	const maxRank = 32
	ok := len(a.Shape) <= maxRank && len(a.Chunk) == len(a.Shape) && (a.Dims == nil || len(a.Dims) == len(a.Shape))
	for axis := 0; ok && axis < len(a.Shape); axis++ {
		ok = a.Shape[axis] >= 0 && a.Chunk[axis] >= min(1, a.Shape[axis])
	}
	if !ok || a.separator != "." && a.separator != "/" {
		return fmt.Errorf("the shape %v, the chunks %v, the dimensions %v and the separator %q do not go together", a.Shape, a.Chunk, a.Dims, a.separator)
	}
	return nil
}

// ReadChunk fills dst, which must have a chunk's size, with the chunk at an index of their grid.
// It reports false for an absent chunk.
func (a *Array) ReadChunk(dst []byte, index []int) (found bool, err error) {
	key := a.key(index)
	const overhead = 1 << 10 // of a codec, on values that do not compress
	stored, err := readFile(a.store, key, 2*len(dst)+overhead)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = decode(dst, stored, a.codecs)
	}
	if err != nil {
		return false, fmt.Errorf("the chunk %s: %w", key, err)
	}
	return true, nil
}

// key returns the path of a chunk.
func (a *Array) key(index []int) string {
	parts := slices.Clone(a.prefix)
	for _, i := range index {
		parts = append(parts, strconv.Itoa(i))
	}
	return path.Join(a.folder, cmp.Or(strings.Join(parts, a.separator), "0"))
}

// readFile reads a regular file of at most so many bytes.
func readFile(store fs.FS, name string, limit int) ([]byte, error) {
	info, err := fs.Stat(store, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > int64(limit) {
		return nil, fmt.Errorf("%s is not a file of at most %d bytes", name, limit)
	}
	return fs.ReadFile(store, name)
}
