package hdf5

import (
	"fmt"
	"math"
	"path"
)

// Constants of the C headers.
const (
	byName, increasing = 0, 0
	kindDataset        = 5
	softLink           = 1
	maxRank            = 32

	classInteger, classFloat, classString, classEnum = 0, 1, 3, 8
	layoutChunked, layoutVirtual                     = 2, 3
)

// A File is an open HDF5 file. It is safe for concurrent use.
type File struct {
	Objects []Object // the root group, named "", and then all below it by name, links last

	handle id
}

// An Object is a group or a dataset.
type Object struct {
	Name       string // the path from the root, without a leading slash
	Attributes map[string]Attribute
	Dataset    *Dataset // nil for a group
	Target     string   // the object that a soft link leads to, or ""
}

// A link is a name that stands for a path in this file, if it is soft, or else in another.
type link struct {
	name string
	soft bool
}

// A Dataset describes an array, whose last axis runs fastest.
type Dataset struct {
	Type    string // such as "float32"
	Size    int    // bytes of one value
	Numeric bool   // whether Read can read it
	Shape   []int
	Chunk   []int // the box that is compressed as one; nil if there is none
}

// Open lists the contents of a file.
func Open(path string) (*File, error) {
	file := new(File)
	err := call(func() error {
		const readOnly = 0
		if file.handle = h5Fopen(path, readOnly, defaults); file.handle < 0 {
			return failure()
		}
		err := file.list()
		if err != nil {
			release(file.handle)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Close releases the file.
func (f *File) Close() error {
	return call(func() error {
		release(f.handle)
		return nil
	})
}

func (f *File) list() error {
	names, ok := collect(func() int32 { return h5Lvisit(f.handle, byName, increasing, visitLink, 0) })
	if !ok {
		return failure()
	}
	links := visitedLinks
	for _, name := range append([]string{""}, names...) {
		object, err := f.describe(name)
		if err != nil {
			return err
		}
		f.Objects = append(f.Objects, object)
	}
	f.follow(links)
	return nil
}

// follow lists the links as the datasets that they lead to. It looks among the objects already
// listed, as the library would also follow a link out of the file.
func (f *File) follow(links []link) {
	const maxChain = 16
	objects, targets := map[string]Object{}, map[string]string{}
	for _, object := range f.Objects {
		objects[object.Name] = object
	}
	for _, l := range links {
		var value [1024]byte
		if l.soft && h5LgetVal(f.handle, l.name, &value[0], uintptr(len(value)-1), defaults) >= 0 {
			target := goString(&value[0])
			if !path.IsAbs(target) {
				target = path.Join("/", path.Dir(l.name), target)
			}
			targets[l.name] = path.Clean(target)[1:]
		}
	}
	for _, l := range links {
		target := l.name
		for i := 0; i < maxChain && targets[target] != ""; i++ {
			target = targets[target]
		}
		object, found := objects[target]
		if !found {
			object = Object{Attributes: map[string]Attribute{}, Dataset: &Dataset{Type: "a link out of the file"}}
		}
		object.Name, object.Target = l.name, object.Name
		f.Objects = append(f.Objects, object)
	}
}

func (f *File) describe(name string) (object Object, err error) {
	handle := h5Oopen(f.handle, "/"+name, defaults)
	if handle < 0 {
		return object, failure()
	}
	defer release(handle)
	object.Name = name
	if object.Attributes, err = readAttributes(handle); err == nil && h5IgetType(handle) == kindDataset {
		object.Dataset, err = describeDataset(handle)
	}
	return object, err
}

func describeDataset(handle id) (*Dataset, error) {
	space, datatype, creation := h5DgetSpace(handle), h5DgetType(handle), h5DgetCreatePlist(handle)
	defer release(space, datatype, creation)
	var shape, chunk [maxRank]uint64
	rank := h5SgetSimpleExtentDims(space, &shape[0], nil)
	if rank < 0 {
		return nil, failure()
	}
	d := &Dataset{Shape: toInts(shape[:rank]), Size: int(h5TgetSize(datatype)), Numeric: true}
	layout := h5PgetLayout(creation)
	if layout == layoutChunked && h5PgetChunk(creation, rank, &chunk[0]) == rank {
		d.Chunk = toInts(chunk[:rank])
	}
	switch class := h5TgetClass(datatype); {
	case layout == layoutVirtual || h5PgetExternalCount(creation) > 0:
		d.Type, d.Numeric = "links to other files", false
	case rank == 0 && h5SgetSimpleExtentNpoints(space) == 0:
		d.Type, d.Numeric = "nothing", false
	case class == classFloat:
		d.Type = fmt.Sprint("float", 8*d.Size)
	case class == classInteger && h5TgetSign(datatype) == 0:
		d.Type = fmt.Sprint("uint", 8*d.Size)
	case class == classInteger:
		d.Type = fmt.Sprint("int", 8*d.Size)
	case class == classEnum:
		d.Type = "enum"
	case class == classString:
		d.Type, d.Numeric = "text", false
	default:
		d.Type, d.Numeric = "records", false
	}
	return d, nil
}

// Read fills values with a box of the named dataset: count[i] indices from start[i] along axis i.
func (f *File) Read(name string, start, count []int, values []float64) error {
	return call(func() error {
		dataset := h5Oopen(f.handle, "/"+name, defaults)
		if dataset < 0 {
			return failure()
		}
		stored := h5DgetSpace(dataset)
		defer release(dataset, stored)
		from, size := toSizes(start), toSizes(count)
		const replace = 0
		if len(start) > 0 && h5SselectHyperslab(stored, replace, &from[0], nil, &size[0], nil) < 0 {
			return failure()
		}
		box := h5ScreateSimple(int32(len(count)), &size[0], nil)
		defer release(box)
		if n := h5SgetSimpleExtentNpoints(box); n != int64(len(values)) || n == 0 {
			return fmt.Errorf("a box of %v does not hold %d values", count, len(values))
		}
		if h5Dread(dataset, nativeDouble, box, stored, defaults, &values[0]) < 0 {
			return failure()
		}
		return nil
	})
}

func toInts(sizes []uint64) []int {
	ints := make([]int, len(sizes))
	for i, n := range sizes {
		ints[i] = int(min(n, math.MaxInt))
	}
	return ints
}

func toSizes(ints []int) *[maxRank]uint64 {
	var sizes [maxRank]uint64
	for i, n := range ints {
		sizes[i] = uint64(n)
	}
	return &sizes
}
