package arrays

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
)

// maxHeaderBytes bounds an .npy header, and an array of text.
const maxHeaderBytes = 1 << 16

// parseNPY lists the one array of an .npy file, which it names u.
func parseNPY(data []byte) (*File, error) {
	a, start, numeric, err := readNPYHeader(bytes.NewReader(data), "u", uint64(len(data)))
	if err != nil {
		return nil, err
	}
	if numeric {
		a.setRaw(data[start:])
	}
	return &File{Format: "NumPy .npy", Unnamed: true, Arrays: []*Array{a}}, nil
}

// parseZip lists a PyTorch file or an .npz, whose arrays of text become attributes of the file.
func parseZip(data []byte) (*File, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged("%w", err)
	}
	file := &File{Format: "NumPy .npz", Groups: map[string]Attributes{"": {}}}
	for _, member := range archive.File {
		switch name, isArray := strings.CutSuffix(member.Name, ".npy"); {
		case path.Base(name) == "data.pkl":
			return parseTorch(data, archive, member)
		case path.Base(name) == ".zarray" || path.Base(name) == "zarr.json":
			return nil, errors.New("this is a zipped Zarr store: unpack it with `unzip`, and name the folder")
		case name == "xl/workbook.xml":
			return nil, errors.New("an Excel workbook is not read: save the sheet as CSV")
		case isArray:
			if err := file.addMember(member, name); err != nil {
				return nil, err
			}
		}
	}
	return file, nil
}

func (f *File) addMember(member *zip.File, name string) error {
	r, err := member.Open()
	if err != nil {
		return damaged("%s: %w", name, err)
	}
	defer r.Close()
	a, start, numeric, err := readNPYHeader(r, name, member.UncompressedSize64)
	if err != nil {
		return err
	}
	if width, isText := strings.CutPrefix(a.Type, "<U"); isText {
		f.Groups[""][name] = readText(r, width)
		return nil
	}
	if numeric {
		a.setStream(func() (io.Reader, error) {
			r, err := member.Open()
			if err == nil {
				_, err = io.CopyN(io.Discard, r, int64(start))
			}
			return r, err
		})
	}
	f.Arrays = append(f.Arrays, a)
	return nil
}

// readText reads strings of the given number of characters. Unreadable text counts as none.
func readText(r io.Reader, width string) (a hdf5.Attribute) {
	characters, _ := strconv.Atoi(width)
	decoder := utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM).NewDecoder()
	text, err := io.ReadAll(decoder.Reader(io.LimitReader(r, maxHeaderBytes)))
	if err == nil && characters > 0 {
		for padded := range slices.Chunk(bytes.Runes(text), characters) {
			a.Text = append(a.Text, strings.TrimRight(string(padded), "\x00"))
		}
	}
	return a
}

// readNPYHeader reads the header of an .npy file of the given size, and returns where its values start.
func readNPYHeader(r io.Reader, name string, size uint64) (a *Array, start int, numeric bool, err error) {
	prefix := make([]byte, 12)
	if _, err := io.ReadFull(r, prefix); err != nil {
		return nil, 0, false, damaged("%s has no header", name)
	}
	start = 12 + int(binary.LittleEndian.Uint32(prefix[8:]))
	if prefix[6] == 1 {
		start = 10 + int(binary.LittleEndian.Uint16(prefix[8:]))
	}
	if start > maxHeaderBytes || uint64(start) > size {
		return nil, 0, false, damaged("%s claims a header of %d bytes", name, start)
	}
	header := slices.Concat(prefix, make([]byte, max(0, start-len(prefix))))
	if _, err := io.ReadFull(r, header[len(prefix):]); err != nil {
		return nil, 0, false, damaged("the header of %s: %w", name, err)
	}
	descr, order, sizes := npyDescr.FindSubmatch(header), npyOrder.FindSubmatch(header), npyShape.FindSubmatch(header)
	if descr == nil || order == nil || sizes == nil {
		return nil, 0, false, damaged("the header of %s lacks a type, an order or a shape", name)
	}
	var shape []int
	for _, text := range bytes.FieldsFunc(sizes[1], func(r rune) bool { return r == ',' || r == ' ' || r == 'L' }) {
		n, err := strconv.Atoi(string(text))
		if err != nil {
			return nil, 0, false, damaged("the shape of %s: %w", name, err)
		}
		shape = append(shape, n)
	}
	stored, attributes := numpyTimes(string(descr[1]))
	e, numeric := numpyType(stored)
	a = newArray(name, e, shape, string(order[1]) == "True")
	if a.Attributes = attributes; numeric {
		err = a.checkSize(size - uint64(start))
	}
	return a, start, numeric, err
}

// The entries of a header, which is a Python dict with any spacing. npyio reads only NumPy's own.
var (
	npyDescr = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	npyTime  = regexp.MustCompile(`^([<>])([Mm])8\[(\w+)\]$`)
)

// numpyTimes returns a datetime64 or timedelta64 as integers with the attributes of the CF
// conventions, in units of a second or more. Any other type stays as it is.
func numpyTimes(descr string) (string, Attributes) {
	parts := npyTime.FindStringSubmatch(descr)
	if parts == nil {
		return descr, nil
	}
	unit := map[string]string{"Y": "years", "M": "months", "W": "weeks", "D": "days", "h": "hours", "m": "minutes"}[parts[3]]
	scale := map[string]float64{"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}[parts[3]]
	if unit == "" && scale == 0 {
		return descr, nil
	}
	if unit = cmp.Or(unit, "seconds"); parts[2] == "M" {
		unit += " since 1970-01-01"
	}
	return parts[1] + "i8", Attributes{
		"units": {Text: []string{unit}}, "calendar": {Text: []string{"proleptic_gregorian"}},
		"scale_factor": {Numbers: []float64{cmp.Or(scale, 1)}}, "_FillValue": {Numbers: []float64{math.MinInt64}},
	}
}

// numpyType decodes a type such as "<f4".
func numpyType(descr string) (e element, numeric bool) {
	if len(descr) == 3 {
		var order binary.ByteOrder = binary.LittleEndian
		if descr[0] == '>' {
			order = binary.BigEndian
		}
		if e, ok := numberType(descr[1], int(descr[2]-'0'), order); ok {
			return e, true
		}
	}
	switch {
	case strings.HasPrefix(descr, "<c"):
		descr = "complex numbers"
	case descr == "":
		descr = "records"
	case descr == "|O":
		descr = "pickled objects"
	}
	return element{name: descr}, false
}
