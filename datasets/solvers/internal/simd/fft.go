package simd

import (
	"math"
	"math/cmplx"
	"slices"
	"unsafe"
)

// Lanes is the number of independent problems that the spectral kernels work on at once.
const Lanes = 16

// A Complex holds one complex number of each of [Lanes] problems.
type Complex struct{ Re, Im [Lanes]float32 }

// At returns the number in one lane.
func (c *Complex) At(lane int) complex64 { return complex(c.Re[lane], c.Im[lane]) }

// Set sets the number in one lane.
func (c *Complex) Set(lane int, z complex64) { c.Re[lane], c.Im[lane] = real(z), imag(z) }

// Floats views complex numbers as [number, part, lane].
func Floats(z []Complex) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(z))), 2*Lanes*len(z))
}

// An FFT computes X[k] = Σ x[j]·exp(-2πi·jk/n), unscaled, in every lane. It gathers its input and
// scatters its output through index lists, which give strides, zero padding, truncation and, with
// the frequencies negated, the inverse transform at no cost. It owns scratch memory, so it serves
// one goroutine.
type FFT struct {
	passes         []fftPass
	scratch        []Complex
	srcLen, dstLen int
}

type fftPass struct {
	radix       int
	butterflies []butterfly
}

// A butterfly is one small transform: inputs 1 to radix-1 are multiplied by the twiddles first.
type butterfly struct {
	from, to [4]uint32 // in bytes
	twiddle  [3]complex64
}

const complexSize = uint32(unsafe.Sizeof(Complex{}))

// FFTSize returns the smallest length from n up that [NewFFT] takes: a multiple of 4, at least 8,
// with no prime factor above 3.
func FFTSize(n int) int {
	for fftRadices(n) == nil {
		n++
	}
	return n
}

// fftRadices splits n into two or more passes, the first of radix 4, or returns nil.
func fftRadices(n int) (radices []int) {
	for _, radix := range []int{4, 3, 2} {
		for ; n > 0 && n%radix == 0; n /= radix {
			radices = append(radices, radix)
		}
	}
	if n != 1 || len(radices) < 2 || radices[0] != 4 {
		return nil
	}
	return radices
}

// NewFFT plans the transform that reads x[j] from src[from[j]] and writes X[k] to dst[to[k]].
// Both lists have one length, a value of [FFTSize].
func NewFFT(from, to []int) *FFT {
	n, radices := len(from), fftRadices(len(from))
	if radices == nil || len(to) != n || slices.Min(from) < 0 || slices.Min(to) < 0 {
		panic("simd: bad index lists for an FFT")
	}
	f := &FFT{scratch: make([]Complex, n), srcLen: slices.Max(from) + 1, dstLen: slices.Max(to) + 1}
	span := 1 // the length of the transforms that are finished
	for p, radix := range radices {
		pass := fftPass{radix: radix, butterflies: make([]butterfly, n/radix)}
		for i := range pass.butterflies {
			b, phase := &pass.butterflies[i], i%span
			for leg := range radix {
				place := (i-phase)*radix + leg*span + phase
				source, target := place, place
				if p == 0 {
					source = from[reverseDigits(place, radices)]
				}
				if p == len(radices)-1 {
					target = to[place]
				}
				b.from[leg], b.to[leg] = uint32(source)*complexSize, uint32(target)*complexSize
				if leg > 0 {
					b.twiddle[leg-1] = complex64(cmplx.Rect(1, -2*math.Pi*float64(leg*phase)/float64(radix*span)))
				}
			}
		}
		f.passes, span = append(f.passes, pass), span*radix
	}
	return f
}

func reverseDigits(i int, radices []int) (reversed int) {
	for _, radix := range radices {
		reversed, i = reversed*radix+i%radix, i/radix
	}
	return reversed
}

// Transform writes the transform of src to dst. The two may overlap.
func (f *FFT) Transform(dst, src []Complex) {
	active.gather4(f.scratch, src[:f.srcLen], f.passes[0].butterflies)
	f.finish(dst[:f.dstLen])
}

// TransformSquare is Transform on the square of each input.
func (f *FFT) TransformSquare(dst, src []Complex) {
	active.gatherSquare4(f.scratch, src[:f.srcLen], f.passes[0].butterflies)
	f.finish(dst[:f.dstLen])
}

func (f *FFT) finish(dst []Complex) {
	for p := 1; p < len(f.passes); p++ {
		target := f.scratch
		if p == len(f.passes)-1 {
			target = dst
		}
		switch pass := &f.passes[p]; pass.radix {
		case 2:
			active.twiddle2(target, f.scratch, pass.butterflies)
		case 3:
			active.twiddle3(target, f.scratch, pass.butterflies)
		default:
			active.twiddle4(target, f.scratch, pass.butterflies)
		}
	}
}

func gather4Portable(dst, src []Complex, table []butterfly) { passPortable(dst, src, table, 4, false) }
func gatherSquare4Portable(dst, src []Complex, table []butterfly) {
	passPortable(dst, src, table, 4, true)
}
func twiddle2Portable(dst, src []Complex, table []butterfly) { passPortable(dst, src, table, 2, false) }
func twiddle3Portable(dst, src []Complex, table []butterfly) { passPortable(dst, src, table, 3, false) }
func twiddle4Portable(dst, src []Complex, table []butterfly) { passPortable(dst, src, table, 4, false) }

func passPortable(dst, src []Complex, table []butterfly, radix int, square bool) {
	for i := range table {
		b := &table[i]
		for lane := range Lanes {
			var x [4]complex64
			for leg := range radix {
				x[leg] = src[b.from[leg]/complexSize].At(lane)
				if square {
					x[leg] *= x[leg]
				} else if leg > 0 {
					x[leg] *= b.twiddle[leg-1]
				}
			}
			switch radix {
			case 2:
				x[0], x[1] = x[0]+x[1], x[0]-x[1]
			case 3:
				middle, turned := x[0]-(x[1]+x[2])*0.5, (x[1]-x[2])*complex(0, -sin60)
				x[0], x[1], x[2] = x[0]+x[1]+x[2], middle+turned, middle-turned
			default:
				even, odd, across, turned := x[0]+x[2], x[1]+x[3], x[0]-x[2], (x[1]-x[3])*-1i
				x = [4]complex64{even + odd, across + turned, even - odd, across - turned}
			}
			for leg := range radix {
				dst[b.to[leg]/complexSize].Set(lane, x[leg])
			}
		}
	}
}

const sin60 = 0.8660254037844386
