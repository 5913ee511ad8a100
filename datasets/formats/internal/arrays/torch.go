package arrays

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	pickle "github.com/kisielk/og-rek"
)

// Bounds on the pickle, which holds about 100 bytes for each tensor and none of its values.
const (
	maxPickleBytes = 2 << 20
	maxNesting     = 8
)

var errOldTorch = errors.New("a .pt file from before PyTorch 1.6 is not read; convert it with " +
	"`python -c \"import torch; torch.save(torch.load('in.pt', weights_only=True), 'out.pt')\"`")

// torchTypes has NumPy's kind and size for PyTorch's types, by the name of the storage or else of the dtype.
var torchTypes = map[string]string{
	"DoubleStorage": "f8", "FloatStorage": "f4", "HalfStorage": "f2", "BFloat16Storage": "f2", "BoolStorage": "b1",
	"LongStorage": "i8", "IntStorage": "i4", "ShortStorage": "i2", "CharStorage": "i1", "ByteStorage": "u1",
	"uint16": "u2", "uint32": "u4", "uint64": "u8",
}

// A torchFile is the archive that torch.save writes: a pickle that describes the tensors, and a
// member for the values of each. The pickle is decoded as data, and nothing that it names is called.
type torchFile struct {
	File
	members map[string][]byte // those stored without compression, by their path below the pickle's folder
	budget  int               // objects still to be visited; a pickle may hold one many times over, or within itself
}

func parseTorch(data []byte, archive *zip.Reader, description *zip.File) (*File, error) {
	t := &torchFile{File: File{Format: "PyTorch"}, members: map[string][]byte{}}
	for _, member := range archive.File {
		start, err := member.DataOffset()
		if err != nil || start < 0 || start > int64(len(data)) || member.CompressedSize64 > uint64(len(data))-uint64(start) {
			return nil, damaged("%s lies outside the file", member.Name)
		}
		if member.Method == zip.Store {
			t.members[strings.TrimPrefix(member.Name, path.Dir(description.Name)+"/")] = data[start:][:member.CompressedSize64]
		}
	}
	if description.UncompressedSize64 > maxPickleBytes {
		return nil, fmt.Errorf("its pickle is past the limit of %d bytes: save a few large tensors, with torch.stack", maxPickleBytes)
	}
	r, err := description.Open()
	if err != nil {
		return nil, damaged("%w", err)
	}
	defer r.Close()
	pickled, err := io.ReadAll(r)
	if err != nil {
		return nil, damaged("%w", err)
	}
	root, err := pickle.NewDecoder(bytes.NewReader(pickled)).Decode()
	if err != nil {
		return nil, fmt.Errorf("it holds more than tensors in plain dicts and lists (%w), and pickled code is never run: "+
			"save the tensors alone, as in torch.save({'u': u}, 'out.pt')", err)
	}
	t.budget = len(pickled)
	if err := t.add("", "", root, 0); err != nil {
		return nil, err
	}
	t.sortByName()
	return &t.File, nil
}

// add lists the arrays within a Python object. The items of a list are numbered groups, and so read
// one after another; those of a tuple are named as numpy.savez would.
func (t *torchFile) add(group, name string, object any, depth int) (err error) {
	items, _ := object.([]any)
	if t.budget -= 1 + len(items); t.budget < 0 || depth > maxNesting {
		return errors.New("its lists and dicts are nested too deeply, or within themselves: save one dict of tensors")
	}
	whole := path.Join(group, cmp.Or(name, "u"))
	if numbers, ok := pythonNumbers(object); ok {
		t.Arrays = append(t.Arrays, (&Array{Name: whole}).List(numbers))
		return nil
	}
	switch object := object.(type) {
	case map[any]any:
		for key, item := range object {
			switch key.(type) {
			case string, int64:
				err = cmp.Or(err, t.add(group, path.Join(name, fmt.Sprint(key)), item, depth+1))
			}
		}
	case []any:
		for i, item := range object {
			err = cmp.Or(err, t.add(path.Join(group, strconv.Itoa(i)), name, item, depth+1))
		}
	case pickle.Tuple:
		for i, item := range object {
			err = cmp.Or(err, t.add(group, path.Join(name, fmt.Sprint("arr_", i)), item, depth+1))
		}
	case pickle.Call:
		var a *Array
		a, err = t.tensor(whole, object)
		t.Arrays, t.Unnamed = append(t.Arrays, a), name == ""
	}
	return err
}

// pythonNumbers returns a number, or a list of nothing else.
func pythonNumbers(object any) (numbers []float64, ok bool) {
	items, isList := object.([]any)
	if !isList {
		items = []any{object}
	}
	for _, item := range items {
		switch number := item.(type) {
		case float64:
			numbers = append(numbers, number)
		case int64:
			numbers = append(numbers, float64(number))
		default:
			return nil, false
		}
	}
	return numbers, numbers != nil
}

// item returns an item of a tuple, or the zero value if there is none of that type.
func item[T any](tuple pickle.Tuple, i int) (value T) {
	if i < len(tuple) {
		value, _ = tuple[i].(T)
	}
	return value
}

// sizes returns the items of a tuple, and whether all are plausible as lengths or strides.
func sizes(tuple pickle.Tuple) (ints []int, ok bool) {
	for _, object := range tuple {
		n, ok := object.(int64)
		if !ok || n < 0 || n > math.MaxInt>>8 || len(ints) == maxRank {
			return nil, false
		}
		ints = append(ints, int(n))
	}
	return ints, true
}

// tensor describes what a call would return. That of a tensor has the arguments storage, offset,
// shape, strides, requires_grad and hooks; then the dtype, if the storage has none; then any flags.
func (t *torchFile) tensor(name string, call pickle.Call) (*Array, error) {
	if call.Callable.Name == "_rebuild_parameter" {
		call = item[pickle.Call](call.Args, 0)
	}
	storage, _ := item[pickle.Ref](call.Args, 0).Pid.(pickle.Tuple) // "storage", its class, its key, ...
	kind, arguments := item[pickle.Class](storage, 1).Name, 6
	if call.Callable.Name == "_rebuild_tensor_v3" {
		kind, arguments = item[pickle.Class](call.Args, 6).Name, 7
	}
	if !strings.HasPrefix(call.Callable.Name, "_rebuild_tensor_v") || len(call.Args) != arguments {
		return newArray(name, element{name: "pickled objects"}, nil, false), nil
	}
	offset, okOffset := sizes(call.Args[1:2])
	shape, okShape := sizes(item[pickle.Tuple](call.Args, 2))
	strides, okStrides := sizes(item[pickle.Tuple](call.Args, 3))
	values, found := t.members["data/"+item[string](storage, 2)]
	if !okOffset || !okShape || !okStrides || len(strides) != len(shape) || !found {
		return nil, damaged("%s has no shape, or no uncompressed values", name)
	}
	e, numeric := numpyType("<" + torchTypes[kind])
	if !numeric {
		return newArray(name, element{name: strings.TrimSuffix(kind, "Storage")}, shape, false), nil
	}
	if kind == "BFloat16Storage" {
		e.name = "bfloat16"
	}
	if string(t.members["byteorder"]) == "big" {
		e.order = binary.BigEndian
	}
	a := newArray(name, e, shape, len(shape) > 1 && strides[0] < strides[len(shape)-1])
	if a.columnMajor {
		slices.Reverse(strides)
	}
	for axis := range strides {
		strides[axis] *= e.size
	}
	return a, a.setStrided(values, offset[0]*e.size, strides)
}
