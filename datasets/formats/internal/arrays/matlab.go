package arrays

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
)

// Constants of the MAT-file format, level 5.
const (
	matHeaderBytes = 128
	matMatrix      = 14
	matCompressed  = 15
	matComplex     = 0x800 // in a matrix's flags, whose low byte is its class

	matFirstNumericClass, matLastNumericClass = 6, 15
)

// matNumbers gives the NumPy kind and size of each type that values are stored as. MATLAB picks
// the narrowest that holds them, whatever the class of the matrix.
var matNumbers = map[uint32]struct {
	kind byte
	size int
}{1: {'i', 1}, 2: {'u', 1}, 3: {'i', 2}, 4: {'u', 2}, 5: {'i', 4}, 6: {'u', 4}, 7: {'f', 4}, 9: {'f', 8}, 12: {'i', 8}, 13: {'u', 8}}

// parseMAT lists the numeric matrices of a MAT v5 file: a header, and then an element for each
// variable, made of a type, a size and that many bytes.
func parseMAT(data []byte) (*File, error) {
	if len(data) < matHeaderBytes {
		return nil, damaged("the MAT header has %d of %d bytes", len(data), matHeaderBytes)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if string(data[matHeaderBytes-2:matHeaderBytes]) == "MI" {
		order = binary.BigEndian
	}
	file := &File{Format: "MAT v5"}
	for data = data[matHeaderBytes:]; len(data) > 0; {
		if len(data) < 8 || int64(order.Uint32(data[4:])) > int64(len(data)-8) {
			return nil, damaged("a variable runs past the end")
		}
		variable := data[:8+int(order.Uint32(data[4:]))]
		data = data[len(variable):]
		a, _, err := openMatrix(variable, order)
		if err != nil {
			return nil, err
		}
		if a.element.size > 0 {
			a.setStream(func() (io.Reader, error) {
				_, values, err := openMatrix(variable, order)
				return values, err
			})
		}
		if a.Name != "" { // MATLAB keeps its own workspace in a nameless variable
			file.Arrays = append(file.Arrays, a)
		}
	}
	return file, nil
}

// openMatrix reads a variable up to its first value.
func openMatrix(variable []byte, order binary.ByteOrder) (*Array, io.Reader, error) {
	m := matReader{reader: bytes.NewReader(variable), order: order}
	if order.Uint32(variable) == matCompressed {
		m.reader, m.err = zlib.NewReader(bytes.NewReader(variable[8:]))
	}
	if kind, _ := m.tag(); m.err == nil && kind != matMatrix {
		return nil, nil, damaged("a variable has the unknown type %d", kind)
	}
	flags, sizes, name := m.part(), m.part(), string(m.part())
	if m.err != nil || len(flags) < 4 {
		return nil, nil, damaged("a variable has no header")
	}
	shape := make([]int, len(sizes)/4)
	for i := range shape {
		shape[i] = int(int32(order.Uint32(sizes[4*i:])))
	}
	switch class := order.Uint32(flags) & 0xff; {
	case class < matFirstNumericClass || class > matLastNumericClass:
		return newArray(name, element{name: "a cell, struct, text or sparse matrix"}, nil, true), nil, nil
	case order.Uint32(flags)&matComplex != 0:
		return newArray(name, element{name: "complex numbers"}, shape, true), nil, nil
	}
	kind, size := m.tag()
	e, ok := numberType(matNumbers[kind].kind, matNumbers[kind].size, order)
	if m.err != nil || !ok {
		return nil, nil, damaged("%s has no values of a known type", name)
	}
	a := newArray(name, e, shape, true)
	return a, m.reader, a.checkSize(uint64(size))
}

// A matReader reads the parts of a matrix. After an error it returns zeros.
type matReader struct {
	reader io.Reader
	order  binary.ByteOrder
	packed bool // whether the last tag shares its eight bytes with its data
	err    error
}

func (m *matReader) read(n uint32) []byte {
	data := make([]byte, n)
	if m.err == nil {
		_, m.err = io.ReadFull(m.reader, data)
	}
	return data
}

func (m *matReader) tag() (kind, size uint32) {
	word := m.order.Uint32(m.read(4))
	if m.packed = word>>16 != 0; m.packed {
		return word & 0xffff, word >> 16
	}
	return word, m.order.Uint32(m.read(4))
}

// part reads a short element whole, with the padding that takes it to a multiple of eight bytes.
func (m *matReader) part() []byte {
	_, size := m.tag()
	padded := (size + 7) &^ 7
	if m.packed {
		padded = 4
	}
	if size > min(padded, maxHeaderBytes) {
		m.err = fmt.Errorf("a header of %d bytes", size)
		return nil
	}
	return m.read(padded)[:size]
}
