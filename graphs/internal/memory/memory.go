// Package memory lets the values of a plan share memory where their lifetimes do not overlap.
package memory

import "unsafe"

// A Buffer is the place of one value.
type Buffer struct {
	Size   int       // in floats
	Data   []float32 // set beforehand for memory that the caller owns, and otherwise by Assign
	Pinned bool      // the value must last from one run to the next, so no later buffer may reuse its memory
}

// Assign gives Data to the buffers that have none; steps lists, in order, those that each step uses.
// After a buffer's last step, its memory goes to the next new buffer of the same size. The memory
// freed last is reused first, as it is the likeliest to be in cache.
func Assign(steps [][]*Buffer) {
	lastUse := map[*Buffer]int{} // of the buffers whose memory can be reused
	for i, used := range steps {
		for _, b := range used {
			if b.Data == nil && !b.Pinned {
				lastUse[b] = i
			}
		}
	}
	free := map[int][][]float32{} // by size
	for i, used := range steps {
		for _, b := range used {
			if spare := free[b.Size]; b.Data == nil && len(spare) > 0 {
				b.Data, free[b.Size] = spare[len(spare)-1], spare[:len(spare)-1]
			} else if b.Data == nil {
				b.Data = Aligned(b.Size)
			}
		}
		for _, b := range used {
			if last, ok := lastUse[b]; ok && last == i {
				free[b.Size] = append(free[b.Size], b.Data)
				delete(lastUse, b) // a step may list a buffer twice
			}
		}
	}
}

// CacheLine is the number of floats in a cache line.
const CacheLine = 16

// Aligned returns n zeros that start on a cache line, so that no vector load straddles two.
func Aligned(n int) []float32 {
	data := make([]float32, n+CacheLine)
	skip := int(-uintptr(unsafe.Pointer(&data[0])) / 4 % CacheLine)
	return data[skip : skip+n : skip+n]
}
