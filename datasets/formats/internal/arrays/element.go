package arrays

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

// An element is the type of the stored values.
type element struct {
	name  string
	size  int // bytes
	order binary.ByteOrder
}

// numberType returns the element that NumPy writes as the kind 'f', 'i', 'u' or 'b' and a size.
func numberType(kind byte, size int, order binary.ByteOrder) (e element, ok bool) {
	name, ok := map[byte]string{'f': "float", 'i': "int", 'u': "uint", 'b': "uint"}[kind]
	e = element{fmt.Sprint(name, 8*size), size, order}
	return e, ok && slices.Contains([]int{1, 2, 4, 8}, size) && e.name != "float8"
}

func (e element) decode(values []float64, raw []byte) {
	if e.order == binary.BigEndian {
		for value := range slices.Chunk(raw, e.size) {
			slices.Reverse(value)
		}
	}
	le := binary.LittleEndian
	switch e.name {
	case "float32":
		for i := range values {
			values[i] = float64(math.Float32frombits(le.Uint32(raw[4*i:])))
		}
	case "float64":
		for i := range values {
			values[i] = math.Float64frombits(le.Uint64(raw[8*i:]))
		}
	case "float16":
		for i := range values {
			values[i] = half(le.Uint16(raw[2*i:]))
		}
	case "bfloat16":
		for i := range values {
			values[i] = float64(math.Float32frombits(uint32(le.Uint16(raw[2*i:])) << 16))
		}
	default:
		var word [8]byte
		for i := range values {
			copy(word[8-e.size:], raw[i*e.size:]) // at the top, so that the shift extends the sign
			if bits, unused := le.Uint64(word[:]), 64-8*e.size; e.name[0] == 'u' {
				values[i] = float64(bits >> unused)
			} else {
				values[i] = float64(int64(bits) >> unused)
			}
		}
	}
}

// half decodes an IEEE 754 binary16. npyio's decoder turns subnormal values into zeros.
func half(bits uint16) float64 {
	sign, magnitude := uint32(bits&0x8000)<<16, uint32(bits&0x7fff)<<13
	if bits&0x7c00 == 0x7c00 {
		return float64(math.Float32frombits(sign | 0x7f800000 | magnitude))
	}
	return float64(math.Float32frombits(sign|magnitude)) * 0x1p112 // the two exponent biases differ by 112
}

// setRaw gives the array its uncompressed values.
func (a *Array) setRaw(raw []byte) {
	a.setStream(func() (io.Reader, error) { return bytes.NewReader(raw), nil })
}

// setStream gives the array a way to read its values from the first on.
func (a *Array) setStream(open func() (io.Reader, error)) {
	a.open = func() (boxReader, error) {
		r, err := open()
		return (&stream{array: a, reader: r}).read, err
	}
}

// A stream reads boxes that are single runs of the file.
type stream struct {
	array  *Array
	reader io.Reader
	next   int // the index of the value that reader stands at
	raw    []byte
}

func (s *stream) read(start, _ []int, values []float64) (err error) {
	first, size := 0, s.array.element.size
	for axis, n := range s.array.stored {
		first = first*n + start[axis]
	}
	gap := int64((first - s.next) * size)
	if seeker, ok := s.reader.(io.Seeker); ok {
		_, err = seeker.Seek(gap, io.SeekCurrent)
	} else {
		_, err = io.CopyN(io.Discard, s.reader, gap)
	}
	s.raw = slices.Grow(s.raw[:0], len(values)*size)[:len(values)*size]
	if err == nil {
		_, err = io.ReadFull(s.reader, s.raw)
	}
	if s.next = first + len(values); err == nil && s.next == s.array.Len() {
		const padding = 16 // reading on to the end makes a decompressor verify its checksum
		_, err = io.Copy(io.Discard, io.LimitReader(s.reader, padding))
	}
	if err != nil {
		return damaged("%w", err)
	}
	s.array.element.decode(values, s.raw)
	return nil
}

// checkSize compares the bytes that the array's shape needs with those that the file has for it.
func (a *Array) checkSize(have uint64) error {
	need := float64(a.element.size) // an int could overflow
	for _, n := range a.Shape {
		if n < 0 {
			return damaged("%s has the shape %v", a.Name, a.Shape)
		}
		need *= float64(n)
	}
	if need != float64(have) {
		return damaged("%s, %s of shape %v, needs %.0f bytes and has %d", a.Name, a.Type, a.Shape, need, have)
	}
	return nil
}
