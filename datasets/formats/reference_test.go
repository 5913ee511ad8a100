package formats

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// sample is the field that every file of the reference collection holds.
func sample(c, n, k int, at [3]int) float64 {
	return -20 + 64*float64(c) + 16*float64(n) + 2*float64(k) + float64(at[0])/8 + float64(at[1])/128 + float64(at[2])/1024
}

func referenceFolder(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("FIELDCAST_REFERENCE")
	if dir == "" {
		t.Skip("FIELDCAST_REFERENCE is not set")
	}
	return filepath.Join(dir, "formats")
}

func TestReferenceFiles(t *testing.T) {
	masked := func(c, n, k int, at [3]int) float64 {
		if at[0] >= 2 && at[0] < 5 && at[1] >= 3 && at[1] < 8 {
			return math.NaN()
		}
		return sample(c, n, k, at)
	}
	well := func(c, n, k int, at [3]int) float64 {
		if c == 3 {
			k = 0
		}
		return sample(c, n, k, at)
	}
	roundedLast := func(c, n, k int, at [3]int) float64 { return sample(c%3, n, k, at) }
	plane := func(channels int) []int { return []int{3, 6, 12, 16, channels} }
	for _, test := range []struct {
		files, axes string
		shape       []int
		want        formula
		tolerance   float64
	}{
		{"u_strided.pt u_f32.npy u_f64.npy u_fortran.npy u_bigendian.npy u_f32.h5 u_bigendian.h5 u_gzip_shuffle.h5 u_many_chunks.h5 " +
			"u_fletcher32.h5 u_lzf.h5 u_latest.h5 u_latest_gzip.h5 u_latest_unlimited.h5 u_v110_gzip.h5", "NTXY", plane(1), sample, 0},
		{"u_f16.npy u_f16.h5", "NTXY", plane(1), sample, 1.0 / 128},
		{"u_nan.npy u_nan.h5", "NTXY", plane(1), masked, 0},
		{"xarray_packed.nc", "", plane(1), masked, 0},
		{"channels_last.npy", "NTXYC", plane(3), sample, 0},
		{"channels_first.npy", "NTCXY", plane(3), sample, 0},
		{"fields.npz fields_compressed.npz pdebench_groups.h5 pdebench_groups_lzf.h5 pdearena_ns_train.h5 " +
			"xarray.nc xarray_classic.nc xarray_zlib_unlimited.nc xarray_yx.nc xarray_many_variables.nc", "", plane(3), sample, 0},
		{"fno_v5.mat fno_v5_compressed.mat fno_v73.mat", "", plane(1), sample, 0},
		{"pdebench_tensor_1d.hdf5", "", []int{3, 6, 12, 1}, sample, 0},
		{"pdebench_darcy.hdf5", "", []int{3, 1, 12, 16, 2}, sample, 0},
		{"pdebench_cfd_2d.hdf5", "", plane(4), sample, 0},
		{"pdearena_maxwell_train.h5", "", []int{3, 6, 4, 5, 7, 6}, sample, 0},
		{"the_well.hdf5", "", plane(4), well, 0},
		{"u_lzf_raw_chunks.h5", "NXY", []int{3, 1, 12, 16, 1}, sample, 0},
		{"fields.safetensors", "NTXY", plane(4), roundedLast, 1.0 / 128},
	} {
		for name := range strings.FieldsSeq(test.files) {
			t.Run(name, func(t *testing.T) {
				o := Options{Path: filepath.Join(referenceFolder(t), name), Axes: test.axes}
				if _, err := Load(o); err != nil && strings.HasPrefix(name, "u_latest_") && strings.Contains(err.Error(), "too new") {
					t.Skip(err) // written in the format of HDF5 2.0
				}
				checkValues(t, &mustLoad(t, o).Set, test.shape, test.want, test.tolerance)
			})
		}
	}
}

func TestReferenceSensors(t *testing.T) {
	data := mustLoad(t, Options{Path: filepath.Join(referenceFolder(t), "sensors.csv")})
	if shape, axes := Shape(&data.Set); axes != "NTPC" || kernels.Size(shape) != 3*6*40 {
		t.Fatalf("shape %v in the order %s", shape, axes)
	}
	for n, trajectory := range data.Trajectories {
		for i, got := range trajectory.Values {
			x, y := trajectory.Points[2*(i%40)], trajectory.Points[2*(i%40)+1]
			if want := sample(0, n, i/40, [3]int{}) + float64(x+y/32); !(math.Abs(float64(got)-want) < 1e-5) {
				t.Fatalf("trajectory %d, reading %d is %v, want %v", n, i, got, want)
			}
		}
	}
}
