package hdf5

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

// filterClass mirrors H5Z_class2_t.
type filterClass struct {
	version, id int32
	_, decodes  uint32     // whether it encodes, and decodes
	_           [3]uintptr // its name, and two callbacks for writing
	filter      uintptr
}

// registerLZF adds h5py's default compression, which libhdf5 lacks.
func registerLZF() int32 {
	return h5Zregister(&filterClass{version: 1, id: 32000, decodes: 1, filter: purego.NewCallback(filterLZF)})
}

// filterLZF replaces a chunk by its inflated bytes and returns their number, or zero on failure.
// The third of its settings is the size of a whole chunk, which earlier filters may have lengthened a little.
func filterLZF(_ uint32, count uintptr, settings *[3]uint32, size uintptr, capacity *uintptr, chunk **byte) uintptr {
	const slack, maxChunk = 1 << 10, 1 << 28
	limit := maxChunk
	if count >= 3 && settings[2] > 0 {
		limit = min(limit, int(settings[2])+slack)
	}
	inflated, ok := inflateLZF(unsafe.Slice(*chunk, size), limit)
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
// set, and the high bits of a distance back into the output. It gives up past limit bytes.
func inflateLZF(in []byte, limit int) (out []byte, ok bool) {
	out = make([]byte, 0, min(2*len(in), limit))
	for len(in) > 0 && len(out) <= limit {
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
	if len(out) > limit {
		return nil, false
	}
	return out, true
}
