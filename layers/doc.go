// Package layers holds the building blocks of models that know nothing of symmetry: dense and sine
// layers, ridge fits, convolutions, spectral layers, norms and ODE integrators.
//
// A layer is a function from nodes to a node, which takes its weights from a [graphs.Scope].
// Calling it again in the same scope shares them. Each documents its shapes and checks them.
package layers
