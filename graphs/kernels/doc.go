// Package kernels holds the float32 primitives that every op is made of: matrix products and
// elementwise functions. Each is described once in ./gen and generated for every instruction set;
// the best one that the CPU has is chosen at start-up. A portable Go version serves other CPUs.
//
// Kernels run on the calling goroutine and do not allocate. An elementwise kernel works over the
// length of its first slice and panics if another is shorter. Its output may be one of its inputs,
// but may not partly overlap one. Results are repeatable on one instruction set, and differ by
// rounding between them.
package kernels

//go:generate go run -C gen .
