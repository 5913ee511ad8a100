package arrays

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/zarr"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// listZarr lists a store. If its root is an array, that is named u.
func listZarr(store fs.FS) (*File, error) {
	nodes, err := zarr.List(store)
	if err != nil {
		return nil, damaged("%w", err)
	}
	file := &File{Format: "Zarr", Groups: map[string]Attributes{}, release: func() error { return nil }}
	paths := map[string]bool{}
	for _, node := range nodes {
		paths[node.Path] = node.Array != nil
	}
	for _, node := range nodes {
		name := node.Path
		if name == "." {
			name, file.Unnamed = "", node.Array != nil
		}
		if node.Array == nil {
			file.Groups[name] = zarrAttributes(node.Attributes)
			continue
		}
		a, dims := zarrArray(cmp.Or(name, "u"), node), slices.Clone(node.Array.Dims)
		for i, dim := range dims {
			if sibling := path.Join(path.Dir(name), dim); paths[sibling] && dim != "" {
				dims[i] = sibling
			}
		}
		a.setDims(dims)
		file.Arrays = append(file.Arrays, a)
	}
	return file, nil
}

func zarrArray(name string, node zarr.Node) *Array {
	z := node.Array
	stored, attributes := numpyTimes(z.Type)
	e, numeric := numpyType(stored)
	a := newArray(name, e, z.Shape, z.ColumnMajor)
	a.Attributes, a.chunk = zarrAttributes(node.Attributes), slices.Clone(z.Chunk)
	maps.Copy(a.Attributes, attributes)
	if z.ColumnMajor {
		slices.Reverse(a.chunk)
	}
	if numeric {
		a.open = func() (boxReader, error) {
			return (&chunkReader{array: a, stored: z, raw: make([]byte, kernels.Size(a.chunk)*e.size)}).read, nil
		}
	}
	return a
}

// zarrAttributes keeps the attributes that are numbers, texts or lists of them.
func zarrAttributes(stated map[string]any) Attributes {
	attributes := Attributes{}
	for name, value := range stated {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		var a hdf5.Attribute
		for _, item := range items {
			switch item := item.(type) {
			case json.Number:
				number, _ := item.Float64() // one out of range is infinite
				a.Numbers, a.Float = append(a.Numbers, number), a.Float || strings.ContainsAny(item.String(), ".eE")
			case string:
				a.Text = append(a.Text, item)
			case bool:
				a.Text = append(a.Text, fmt.Sprint(item))
			}
		}
		attributes[name] = a
	}
	return attributes
}

// A chunkReader reads boxes of a Zarr array.
type chunkReader struct {
	array  *Array
	stored *zarr.Array

	index []int  // of the chunk that was read last, along the stored axes; nil at first
	raw   []byte // that chunk
	found bool
	row   []byte
}

func (r *chunkReader) read(start, count []int, values []float64) error {
	chunk, rank := r.array.chunk, len(start)
	first, spanned := make([]int, rank), make([]int, rank) // the chunks that the box meets
	for axis, n := range chunk {
		first[axis] = start[axis] / n
		spanned[axis] = (start[axis]+count[axis]-1)/n - first[axis] + 1
	}
	for _, step := range kernels.Indices(spanned) {
		index, inBox, inChunk, shared := make([]int, rank), make([]int, rank), make([]int, rank), make([]int, rank)
		for axis, n := range chunk {
			index[axis] = first[axis] + step[axis]
			low, high := max(start[axis], index[axis]*n), min(start[axis]+count[axis], (index[axis]+1)*n)
			inBox[axis], inChunk[axis], shared[axis] = low-start[axis], low-index[axis]*n, high-low
		}
		if err := r.load(index); err != nil {
			return err
		}
		r.place(values, count, inBox, inChunk, shared)
	}
	return nil
}

func (r *chunkReader) load(index []int) (err error) {
	if r.index != nil && slices.Equal(index, r.index) {
		return nil
	}
	r.index, index = index, slices.Clone(index)
	if r.array.columnMajor {
		slices.Reverse(index)
	}
	switch r.found, err = r.stored.ReadChunk(r.raw, index); {
	case errors.Is(err, errors.ErrUnsupported):
		return fmt.Errorf("%w; convert the store with `python -c \"import xarray; xarray.open_zarr('in.zarr').drop_encoding().to_zarr('out.zarr')\"`", err)
	case err != nil:
		return damaged("%w", err)
	}
	return nil
}

// place decodes what the chunk shares with a box of the given shape, a row at a time. That part
// starts at the index inBox of the one and inChunk of the other.
func (r *chunkReader) place(values []float64, box, inBox, inChunk, shared []int) {
	e := r.array.element
	rows, length := rowsOf(shared)
	boxStrides, chunkStrides := denseStrides(box, 1), denseStrides(r.array.chunk, e.size)
	values, raw := values[offsetOf(inBox, boxStrides):], r.raw[offsetOf(inChunk, chunkStrides):]
	for _, row := range kernels.Indices(rows) {
		dst := values[offsetOf(row, boxStrides):][:length]
		if r.found {
			r.row = append(r.row[:0], raw[offsetOf(row, chunkStrides):][:length*e.size]...) // as decode may overwrite it
			e.decode(dst, r.row)
			continue
		}
		for i := range dst {
			dst[i] = r.stored.Fill
		}
	}
}
