// Package spectral holds an ODE on the Fourier series of a field, with which enf-plus forecasts gridded data.
//
// A field is a sum of waves: cosines and sines along a periodic axis, and cosines along one with walls.
// It is defined at every point, and a shift acts on its coefficients exactly. Its ODE is
//
//	du/dt = L u + Σ_j B_j g_j(A_1 u, A_2 u, ...)
//
// where L, A_i and B_j are learned filters, each a function of the wavevector, and g is a small network
// that is applied at each anchor of an even lattice. L is integrated exactly, so stiff damping and fast waves cost no steps.
//
// Coefficients are [block, channel, batch, mode]. A mode is a wavenumber of 0 or more along each axis, and
// a block is a choice of cosine or sine along each periodic one. In both, the last axis runs fastest.
package spectral
