// Package simd holds the solvers' own kernels: FFTs over a batch of problems, a stage of
// two-dimensional flow, and stencils. They are generated with those of graphs/kernels, and
// follow the rules in that package's documentation.
package simd
