package hdf5

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// ErrNoLibrary reports that libhdf5 could not be loaded.
var ErrNoLibrary = errors.New("HDF5, NetCDF-4 and MAT v7.3 files need libhdf5")

// An id is the library's handle on an open object, negative after a failure. Every function
// refuses a negative id, so a chain of calls needs one check at its end.
type id int64

const defaults id = 0 // H5P_DEFAULT and H5E_DEFAULT

// The functions of the library that bind loads.
var (
	h5open                    func() int32
	h5getLibversion           func(major, minor, release *uint32) int32
	h5allocateMemory          func(size uintptr, zero bool) *byte
	h5freeMemory              func(memory *byte) int32
	h5EsetAuto                func(stack id, report, data uintptr) int32
	h5Fopen                   func(path string, flags uint32, access id) id
	h5Lvisit                  func(group id, index, order int32, visit, data uintptr) int32
	h5LgetVal                 func(group id, name string, value *byte, size uintptr, access id) int32
	h5Oopen                   func(parent id, name string, access id) id
	h5IgetType                func(object id) int32
	h5IgetName                func(object id, name *byte, size uintptr) int
	h5IdecRef                 func(object id) int32
	h5Ewalk                   func(stack id, direction int32, visit, data uintptr) int32
	h5DgetSpace               func(dataset id) id
	h5DgetType                func(dataset id) id
	h5DgetCreatePlist         func(dataset id) id
	h5Dread                   func(dataset, memoryType, memorySpace, fileSpace, transfer id, values *float64) int32
	h5PgetLayout              func(list id) int32
	h5PgetChunk               func(list id, rank int32, chunk *uint64) int32
	h5PgetExternalCount       func(list id) int32
	h5ScreateSimple           func(rank int32, shape, limit *uint64) id
	h5SgetSimpleExtentDims    func(space id, shape, limit *uint64) int32
	h5SgetSimpleExtentNpoints func(space id) int64
	h5SselectHyperslab        func(space id, operation int32, start, stride, count, block *uint64) int32
	h5TgetClass               func(datatype id) int32
	h5TgetSize                func(datatype id) uintptr
	h5TgetSign                func(datatype id) int32
	h5TisVariableStr          func(datatype id) int32
	h5TvlenCreate             func(base id) id
	h5Aiterate                func(object id, index, order int32, next *uint64, visit, data uintptr) int32
	h5Aopen                   func(object id, name string, access id) id
	h5AgetSpace               func(attribute id) id
	h5AgetType                func(attribute id) id
	h5Aread                   func(attribute, memoryType id, values unsafe.Pointer) int32
	h5Rdereference            func(object, access id, kind int32, reference *byte) id
	h5Zregister               func(filter *filterClass) int32
)

var (
	version                       string
	nativeDouble, objectReference id

	// The library is not built for concurrent use everywhere. The lock also guards the two lists.
	lock         sync.Mutex
	visited      []string // what the callbacks below have collected
	visitedLinks []link

	visitLink, visitAttribute, visitError uintptr
)

var loadOnce = sync.OnceValue(load)

func load() error {
	library, err := openFirst(candidates())
	if err != nil {
		return fmt.Errorf("%w (%w): install it with %s, or set FIELDCAST_HDF5 to its path", ErrNoLibrary, err, installCommand)
	}
	return bind(library)
}

// candidates returns the libraries to try.
func candidates() []string {
	if name := os.Getenv("FIELDCAST_HDF5"); name != "" {
		return []string{name}
	}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		return append([]string{filepath.Join(prefix, condaLibrary)}, libraryNames...)
	}
	return libraryNames
}

// openFirst opens the first library that loads. Failing that, it gives the reason for one that
// is there, such as a missing dependency, or else for the first.
func openFirst(names []string) (uintptr, error) {
	var first, broken error
	for _, name := range names {
		library, err := openLibrary(name)
		if err == nil {
			return library, nil
		}
		if first = cmp.Or(first, err); !isAbsent(name, err) {
			broken = cmp.Or(broken, err)
		}
	}
	return 0, cmp.Or(broken, first)
}

func bind(library uintptr) error {
	var missing []string
	symbol := func(name string) uintptr {
		address, err := findSymbol(library, name)
		if err != nil {
			missing = append(missing, name)
		}
		return address
	}
	function := func(name string, pointer any) {
		if address := symbol(name); address != 0 {
			purego.RegisterFunc(pointer, address)
		}
	}
	function("H5open", &h5open)
	function("H5get_libversion", &h5getLibversion)
	function("H5allocate_memory", &h5allocateMemory)
	function("H5free_memory", &h5freeMemory)
	function("H5Eset_auto2", &h5EsetAuto)
	function("H5Ewalk2", &h5Ewalk)
	function("H5Fopen", &h5Fopen)
	function("H5Lget_val", &h5LgetVal)
	function("H5Oopen", &h5Oopen)
	function("H5Iget_type", &h5IgetType)
	function("H5Iget_name", &h5IgetName)
	function("H5Idec_ref", &h5IdecRef)
	function("H5Dget_space", &h5DgetSpace)
	function("H5Dget_type", &h5DgetType)
	function("H5Dget_create_plist", &h5DgetCreatePlist)
	function("H5Dread", &h5Dread)
	function("H5Pget_layout", &h5PgetLayout)
	function("H5Pget_chunk", &h5PgetChunk)
	function("H5Pget_external_count", &h5PgetExternalCount)
	function("H5Screate_simple", &h5ScreateSimple)
	function("H5Sget_simple_extent_dims", &h5SgetSimpleExtentDims)
	function("H5Sget_simple_extent_npoints", &h5SgetSimpleExtentNpoints)
	function("H5Sselect_hyperslab", &h5SselectHyperslab)
	function("H5Tget_class", &h5TgetClass)
	function("H5Tget_size", &h5TgetSize)
	function("H5Tget_sign", &h5TgetSign)
	function("H5Tis_variable_str", &h5TisVariableStr)
	function("H5Tvlen_create", &h5TvlenCreate)
	function("H5Aiterate2", &h5Aiterate)
	function("H5Aopen", &h5Aopen)
	function("H5Aget_space", &h5AgetSpace)
	function("H5Aget_type", &h5AgetType)
	function("H5Aread", &h5Aread)
	function("H5Rdereference2", &h5Rdereference)
	function("H5Zregister", &h5Zregister)
	if _, err := findSymbol(library, "H5Lvisit2"); err == nil {
		function("H5Lvisit2", &h5Lvisit)
	} else {
		function("H5Lvisit", &h5Lvisit) // its name before 1.12
	}
	double, reference := symbol("H5T_NATIVE_DOUBLE_g"), symbol("H5T_STD_REF_OBJ_g")
	if missing != nil {
		return fmt.Errorf("%w 1.10 or later, and the one found lacks %s: install it with %s", ErrNoLibrary, missing[0], installCommand)
	}

	var major, minor, release uint32
	if h5open() < 0 || h5getLibversion(&major, &minor, &release) < 0 || registerLZF() < 0 {
		return fmt.Errorf("%w, and the one found does not start: install it with %s", ErrNoLibrary, installCommand)
	}
	version = fmt.Sprintf("%d.%d.%d", major, minor, release)
	nativeDouble, objectReference = **(**id)(unsafe.Pointer(&double)), **(**id)(unsafe.Pointer(&reference))
	makeCallbacks()
	return nil
}

// errorRecord mirrors H5E_error2_t.
type errorRecord struct {
	_           [3]id    // class, major and minor number
	_           uint32   // line
	_           [2]*byte // function and file
	description *byte
}

func makeCallbacks() {
	visitLink = purego.NewCallback(func(_ id, name *byte, kind *int32, _ uintptr) uintptr {
		const hard = 0
		if *kind == hard {
			visited = append(visited, goString(name))
		} else {
			visitedLinks = append(visitedLinks, link{goString(name), *kind == softLink})
		}
		return 0
	})
	visitAttribute = purego.NewCallback(func(_ id, name *byte, _, _ uintptr) uintptr {
		visited = append(visited, goString(name))
		return 0
	})
	visitError = purego.NewCallback(func(_ uint32, record *errorRecord, _ uintptr) uintptr {
		visited = append(visited, goString(record.description))
		return 0
	})
}

// collect returns what a walk with one of the callbacks visits.
func collect(walk func() int32) (names []string, ok bool) {
	visited, visitedLinks = nil, nil
	ok = walk() >= 0
	return visited, ok
}

// call runs f alone and on one thread: the library keeps its errors, and whether it prints them,
// for each thread.
func call(f func() error) error {
	lock.Lock()
	defer lock.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := loadOnce(); err != nil {
		return err
	}
	h5EsetAuto(defaults, 0, 0)
	return f()
}

// failure explains why the last call failed.
func failure() error {
	const innermostFirst = 0
	causes, _ := collect(func() int32 { return h5Ewalk(defaults, innermostFirst, visitError, 0) })
	for _, cause := range causes {
		switch {
		case strings.Contains(cause, "version"):
			return fmt.Errorf("the file is too new for the installed libhdf5 %s (%s): set FIELDCAST_HDF5 to a newer "+
				"library, such as conda-forge's, or save the file without libver='latest'", version, cause)
		case strings.Contains(cause, "required filter"):
			return fmt.Errorf("%s: set HDF5_PLUGIN_PATH to the folder of its plugin, or save the file with gzip", cause)
		case strings.Contains(cause, "lock file"), strings.Contains(cause, "already open"):
			return errors.New("another program is writing the file: close it there, or set HDF5_USE_FILE_LOCKING=FALSE")
		}
	}
	causes = append(causes, "no cause given")
	return fmt.Errorf("the file is damaged or cut short (libhdf5: %s): copy or save it again", causes[0])
}

func release(objects ...id) {
	for _, object := range objects {
		h5IdecRef(object)
	}
}

// goString copies a C string.
func goString(text *byte) string {
	n := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
