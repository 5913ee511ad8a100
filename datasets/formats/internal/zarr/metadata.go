package zarr

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// maxMetadataBytes bounds a file of metadata. That of a group may repeat all that lie below it.
const maxMetadataBytes = 16 << 20

// pythonLiterals matches JSON's strings, and the NaN and Infinity that Python writes outside them.
var pythonLiterals = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// readJSON decodes one of a node's files. A number that is not finite becomes a string.
func (n *Node) readJSON(store fs.FS, name string, into any) error {
	text, err := readFile(store, path.Join(n.Path, name), maxMetadataBytes)
	if err != nil {
		return err
	}
	text = pythonLiterals.ReplaceAllFunc(text, func(literal []byte) []byte {
		if literal[0] == '"' {
			return literal
		}
		return fmt.Appendf(nil, "%q", literal)
	})
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // which tells 1 from 1.0
	return decoder.Decode(into)
}

func (n *Node) readVersion2(store fs.FS) error {
	if err := n.readJSON(store, ".zattrs", &n.Attributes); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	type codec struct{ ID string }
	var m struct {
		Shape, Chunks []int
		Type          any `json:"dtype"`
		Fill          any `json:"fill_value"`
		Order         string
		Separator     string `json:"dimension_separator"`
		Filters       []codec
		Compressor    *codec
	}
	if err := n.readJSON(store, ".zarray", &m); errors.Is(err, fs.ErrNotExist) {
		return nil // a group
	} else if err != nil {
		return err
	}
	a := &Array{Shape: m.Shape, Chunk: m.Chunks, ColumnMajor: m.Order == "F", store: store, folder: n.Path, separator: cmp.Or(m.Separator, ".")}
	a.Type, _ = m.Type.(string) // that of records is a list
	a.Fill = fillValue(m.Fill, a.Type)
	for _, filter := range m.Filters {
		a.codecs = append(a.codecs, filter.ID)
	}
	if m.Compressor != nil {
		a.codecs = append(a.codecs, m.Compressor.ID)
	}
	names, _ := n.Attributes["_ARRAY_DIMENSIONS"].([]any)
	for _, name := range names {
		a.Dims = append(a.Dims, fmt.Sprint(name))
	}
	if _, stated := n.Attributes["_FillValue"]; names != nil && m.Fill != nil && !stated { // where xarray keeps it
		n.Attributes["_FillValue"] = number(a.Fill)
	}
	n.Array = a
	return nil
}

// An extension is a part of the metadata of version 3. It has the settings of all that are read.
type extension struct {
	Name          string
	Configuration struct {
		ChunkShape        []int `json:"chunk_shape"`
		Separator, Endian string
	}
}

// UnmarshalJSON also takes a bare name.
func (e *extension) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &e.Name)
	}
	type plain extension
	return json.Unmarshal(text, (*plain)(e))
}

// numpyTypes has NumPy's kind and size for the types of version 3.
var numpyTypes = map[string]string{
	"bool": "b1", "int8": "i1", "int16": "i2", "int32": "i4", "int64": "i8", "uint8": "u1", "uint16": "u2", "uint32": "u4", "uint64": "u8",
	"float16": "f2", "float32": "f4", "float64": "f8",
}

func (n *Node) readVersion3(store fs.FS) error {
	var m struct {
		Kind         string `json:"node_type"`
		Attributes   map[string]any
		Shape        []int
		Type         extension `json:"data_type"`
		Grid         extension `json:"chunk_grid"`
		Keys         extension `json:"chunk_key_encoding"`
		Fill         any       `json:"fill_value"`
		Dims         []string  `json:"dimension_names"`
		Codecs       []extension
		Transformers []extension `json:"storage_transformers"`
	}
	err := n.readJSON(store, "zarr.json", &m)
	if n.Attributes = m.Attributes; err != nil || m.Kind == "group" {
		return err
	}
	a := &Array{Type: m.Type.Name, Shape: m.Shape, Chunk: m.Grid.Configuration.ChunkShape, Dims: m.Dims, store: store, folder: n.Path}
	switch separator := m.Keys.Configuration.Separator; m.Keys.Name {
	case "default":
		a.prefix, a.separator = []string{"c"}, cmp.Or(separator, "/")
	case "v2":
		a.separator = cmp.Or(separator, ".")
	}
	order := "<"
	for _, codec := range append(m.Codecs, m.Transformers...) {
		if codec.Name != "bytes" {
			a.codecs = append(a.codecs, strings.TrimPrefix(codec.Name, "numcodecs."))
		} else if codec.Configuration.Endian == "big" {
			order = ">"
		}
	}
	if kind, ok := numpyTypes[a.Type]; ok {
		a.Type = order + kind
	}
	a.Fill = fillValue(m.Fill, a.Type)
	if text, ok := n.Attributes["_FillValue"].(string); ok { // xarray writes a float64's bytes in base 64
		if raw, err := base64.StdEncoding.DecodeString(text); err == nil && len(raw) == 8 {
			n.Attributes["_FillValue"] = number(math.Float64frombits(binary.LittleEndian.Uint64(raw)))
		}
	}
	n.Array = a
	return nil
}

func number(v float64) json.Number { return json.Number(strconv.FormatFloat(v, 'g', -1, 64)) }

// fillValue decodes a number, a boolean, a word such as NaN, or the bits of a float as in 0x7fc00000.
// If none is stated it is 0.
func fillValue(stated any, numpyType string) float64 {
	text := strings.NewReplacer("true", "1", "false", "0", "<nil>", "0").Replace(fmt.Sprint(stated))
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value
	}
	switch bits, err := strconv.ParseUint(text, 0, 64); {
	case err == nil && strings.HasSuffix(numpyType, "f8"):
		return math.Float64frombits(bits)
	case err == nil && strings.HasSuffix(numpyType, "f4"):
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.NaN()
}
