package arrays

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
)

func parseSafetensors(data []byte) (*File, error) {
	headerSize, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, damaged("safetensors: %w", err)
	}
	values, tensors := data[8+headerSize:], header.Tensors()
	storedOrder := func(a, b string) int {
		return cmp.Or(cmp.Compare(tensors[a].DataOffsets[0], tensors[b].DataOffsets[0]), cmp.Compare(a, b))
	}
	file := &File{Format: "safetensors"}
	for _, name := range slices.SortedFunc(maps.Keys(tensors), storedOrder) {
		tensor := tensors[name]
		e, _ := numberType(strings.ToLower(tensor.DType.String())[0], int(tensor.DType.Size()), binary.LittleEndian)
		if tensor.DType == safetensors.BF16 {
			e.name = "bfloat16"
		}
		shape := make([]int, len(tensor.Shape))
		for i, n := range tensor.Shape {
			shape[i] = int(n)
		}
		a := newArray(name, e, shape, false)
		first, last := tensor.DataOffsets[0], tensor.DataOffsets[1]
		if last > uint64(len(values)) { // the library's own sum of offsets can wrap around
			return nil, damaged("%s lies outside the file", name)
		}
		if err := a.checkSize(last - first); err != nil {
			return nil, err
		}
		a.setRaw(values[first:last])
		file.Arrays = append(file.Arrays, a)
	}
	return file, nil
}
