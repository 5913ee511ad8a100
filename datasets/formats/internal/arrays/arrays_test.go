package arrays

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

func npyFile(descr, shape, values string) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	return append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header+values...)
}

func safetensorsFile(dtype, shape, values string) []byte {
	header := fmt.Sprintf(`{"u":{"dtype":%q,"shape":[%s],"data_offsets":[0,%d]}}`, dtype, shape, len(values))
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+values...)
}

// npzFile returns an archive of one uncompressed member, whose directory claims the given size.
func npzFile(t *testing.T, member []byte, size int) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	w, err := archive.CreateRaw(&zip.FileHeader{Name: "u.npy", CRC32: 1, CompressedSize64: uint64(len(member)), UncompressedSize64: uint64(size)})
	if err == nil {
		_, err = w.Write(member)
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// readAll returns the values of the last array of a file.
func readAll(data []byte) (values []float64, err error) {
	file, err := parse(data)
	if err == nil {
		err = file.check(len(data))
	}
	for i := 0; err == nil && i < len(file.Arrays); i++ {
		values, err = file.Arrays[i].Values()
	}
	return values, err
}

func TestNumberTypes(t *testing.T) {
	const bigEndianMAT = "\x00\x00\x00\x0e\x00\x00\x00\x30" + // a matrix of 48 bytes
		"\x00\x00\x00\x06\x00\x00\x00\x08\x00\x00\x00\x06\x00\x00\x00\x00" + // of doubles
		"\x00\x00\x00\x05\x00\x00\x00\x08\x00\x00\x00\x02\x00\x00\x00\x02" + // 2 x 2
		"\x00\x01\x00\x01u\x00\x00\x00" + "\x00\x04\x00\x02\x01\x02\x03\x04" // named u, stored as bytes
	for _, test := range []struct {
		file []byte
		want []float64
	}{
		{npyFile("<f2", "4,", "\x00\xc1\x01\x00\xff\x7b\x00\x7c"), []float64{-2.5, 0x1p-24, 65504, math.Inf(1)}},
		{npyFile(">i2", "2,", "\xff\xfe\x01\x00"), []float64{-2, 256}},
		{npyFile("|u1", "2,", "\xff\x01"), []float64{255, 1}},
		{npyFile("|b1", "", "\x01"), []float64{1}},
		{npyFile("<i8", "1,", "\xfd\xff\xff\xff\xff\xff\xff\xff"), []float64{-3}},
		{safetensorsFile("BF16", "1", "\x20\xc0"), []float64{-2.5}},
		{safetensorsFile("F32", "1,1", "\x00\x00\xc0\x3f"), []float64{1.5}},
		{fmt.Appendf(nil, "%-126sMI%s", "MATLAB 5.0", bigEndianMAT), []float64{1, 3, 2, 4}},
	} {
		if got, err := readAll(test.file); err != nil || !slices.Equal(got, test.want) {
			t.Errorf("read %v, %v, want %v", got, err, test.want)
		}
	}
}

func TestFalseClaims(t *testing.T) {
	bomb, small := npyFile("<f4", "1000, 1000, 1000", ""), npyFile("|u1", "1,", "a")
	for want, file := range map[string][]byte{
		"needs 4000000000000 bytes and has 4": npyFile("<f4", "1000000, 1000000", "1234"),
		"needs 18446744073709551616 bytes":    npyFile("|u1", "4294967296, 4294967296", ""),
		"has the shape [-1 -1]":               npyFile("|u1", "-1, -1", "a"),
		"claims a header":                     []byte("\x93NUMPY\x02\x00\xff\xff\xff\x7f{}"),
		"complex numbers":                     npyFile("<c8", "1,", "12345678"),
		"safetensors":                         safetensorsFile("F32", "1000000,1000000", "1234"),
		"past the limit of 200 to 1":          npzFile(t, bomb, len(bomb)+4e9),
		"checksum":                            npzFile(t, small, len(small)),
	} {
		if _, err := readAll(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// An array of several blocks is read in pieces, and blocks without a wanted value are passed over.
func TestScatterAcrossBlocks(t *testing.T) {
	const rows, columns = 5, blockValues + 3
	raw := make([]byte, rows*columns)
	for i := range raw {
		raw[i] = byte(i % 251)
	}
	file, err := parse(npyFile("|u1", fmt.Sprint(rows, ",", columns), string(raw)))
	if err != nil {
		t.Fatal(err)
	}
	oddRows := func(i int) int { return []int{Skip, 0, Skip, 1, Skip}[i] }
	transposed := make([]float32, 2*columns)
	if err := Scatter(transposed, file.Arrays[0], []Placement{oddRows, func(j int) int { return 2 * j }}, 0); err != nil {
		t.Fatal(err)
	}
	for i, got := range transposed {
		if want := raw[(1+2*(i%2))*columns+i/2]; got != float32(want) {
			t.Fatalf("value %d is %v, want %v", i, got, want)
		}
	}
}

func TestBoxesAreWholeChunks(t *testing.T) {
	a := Array{stored: []int{1000, 100, 128, 128}, chunk: []int{32, 7, 8, 16}}
	if got, want := a.box(), []int{32, 7, 8, 128}; !slices.Equal(got, want) {
		t.Errorf("box %v, want %v", got, want)
	}
}

// FuzzParse covers the parsers of single files but HDF5's, which may fail but must not panic.
func FuzzParse(f *testing.F) {
	for _, name := range []string{"fortran.npy", "fields.npz", "fno.mat", "fno_zlib.mat", "record.nc", "record_classic.nc", "record_cdf5.nc", "fields.pt"} {
		data, err := os.ReadFile("../../testdata/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add(safetensorsFile("F16", "1,2", "1234"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if values, err := readAll(data); err == nil && len(values) > freeBytes {
			t.Errorf("%d bytes gave %d values", len(data), len(values))
		}
	})
}
