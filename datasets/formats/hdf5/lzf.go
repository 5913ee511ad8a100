package hdf5

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

// filterClass mirrors H5Z_class2_t.
type filterClass struct {
	version, id                int32
	encodes, decodes           uint32
	name                       *byte
	canApply, setLocal, filter uintptr
}

// registerLZF adds h5py's default compression, which libhdf5 lacks.
func registerLZF() int32 {
	return h5Zregister(&filterClass{version: 1, id: 32000, decodes: 1, filter: purego.NewCallback(filterLZF)})
}

// filterLZF replaces a chunk by its inflated bytes and returns their number, or zero on failure.
func filterLZF(_ uint32, _, _, size uintptr, capacity *uintptr, chunk **byte) uintptr {
	inflated, ok := inflateLZF(unsafe.Slice(*chunk, size))
	if !ok || len(inflated) == 0 {
		return 0
	}
	memory := h5allocateMemory(uintptr(len(inflated)), false)
	if memory == nil {
		return 0
	}
	copy(unsafe.Slice(memory, len(inflated)), inflated)
	h5freeMemory(*chunk)
	*chunk, *capacity = memory, uintptr(len(inflated))
	return *capacity
}

// inflateLZF decodes a list of runs. A control byte under 32 starts that many literal bytes, plus
// one. Any other holds a length in its top three bits, continued in the next byte if they are all
// set, and the high bits of a distance back into the output.
func inflateLZF(in []byte) (out []byte, ok bool) {
	out = make([]byte, 0, 2*len(in))
	for len(in) > 0 {
		control := int(in[0])
		in = in[1:]
		if control < 32 {
			if len(in) <= control {
				return nil, false
			}
			out, in = append(out, in[:control+1]...), in[control+1:]
			continue
		}
		length := control>>5 + 2
		if length == 9 && len(in) > 0 {
			length, in = length+int(in[0]), in[1:]
		}
		if len(in) == 0 {
			return nil, false
		}
		from := len(out) - (control&31)<<8 - int(in[0]) - 1
		if in = in[1:]; from < 0 {
			return nil, false
		}
		for i := range length { // the copy may overlap its own output
			out = append(out, out[from+i])
		}
	}
	return out, true
}
