package hdf5

import (
	"strings"
	"unsafe"
)

// An Attribute is a short list of numbers or of strings. DIMENSION_LIST, which names the axes of a
// NetCDF variable, comes as the paths of the datasets that it refers to.
type Attribute struct {
	Numbers []float64
	Float   bool // whether the numbers are stored as floating point
	Text    []string
}

// String returns the attribute if it is one string, and otherwise "".
func (a Attribute) String() string {
	if len(a.Text) != 1 {
		return ""
	}
	return strings.TrimSpace(a.Text[0])
}

// maxAttributeBytes bounds the attributes that are read. Longer ones hold nothing about layout.
const maxAttributeBytes = 1 << 16

func readAttributes(object id) (map[string]Attribute, error) {
	names, ok := collect(func() int32 { return h5Aiterate(object, byName, increasing, nil, visitAttribute, 0) })
	if !ok {
		return nil, failure()
	}
	attributes := make(map[string]Attribute, len(names))
	for _, name := range names {
		attribute, err := readAttribute(object, name)
		if err != nil {
			return nil, err
		}
		attributes[name] = attribute
	}
	return attributes, nil
}

func readAttribute(object id, name string) (a Attribute, err error) {
	handle := h5Aopen(object, name, defaults)
	if handle < 0 {
		return a, failure()
	}
	space, datatype := h5AgetSpace(handle), h5AgetType(handle)
	defer release(handle, space, datatype)
	n, size := int(h5SgetSimpleExtentNpoints(space)), int(h5TgetSize(datatype))
	if n <= 0 || size <= 0 || n > maxAttributeBytes/size {
		return a, nil
	}
	switch class := h5TgetClass(datatype); {
	case name == "DIMENSION_LIST":
		a.Text, err = readDimensions(object, handle, n)
	case class == classInteger || class == classFloat || class == classEnum:
		a.Float = class == classFloat
		a.Numbers, err = readAs[float64](handle, nativeDouble, n)
	case class == classString && h5TisVariableStr(datatype) > 0:
		var texts []*byte
		texts, err = readAs[*byte](handle, datatype, n)
		for _, text := range texts {
			a.Text = append(a.Text, goString(text))
			h5freeMemory(text)
		}
	case class == classString:
		var padded []byte
		padded, err = readAs[byte](handle, datatype, n*size)
		for ; len(padded) > 0; padded = padded[size:] {
			a.Text = append(a.Text, strings.TrimRight(string(padded[:size]), "\x00 "))
		}
	}
	return a, err
}

func readAs[T any](attribute, datatype id, n int) ([]T, error) {
	values := make([]T, n)
	if h5Aread(attribute, datatype, unsafe.Pointer(&values[0])) < 0 {
		return nil, failure()
	}
	return values, nil
}

// referenceList mirrors hvl_t.
type referenceList struct {
	length uintptr
	first  *byte
}

// readDimensions returns the path of the first scale of each axis, or "" where an axis has none.
func readDimensions(object, attribute id, rank int) ([]string, error) {
	datatype := h5TvlenCreate(objectReference)
	defer release(datatype)
	lists, err := readAs[referenceList](attribute, datatype, rank)
	paths := make([]string, len(lists))
	for i, list := range lists {
		if list.length == 0 {
			continue
		}
		const toObject = 0
		scale := h5Rdereference(object, defaults, toObject, list.first)
		var path [1024]byte
		h5IgetName(scale, &path[0], uintptr(len(path)))
		paths[i] = strings.TrimPrefix(goString(&path[0]), "/")
		release(scale)
		h5freeMemory(list.first)
	}
	return paths, err
}
