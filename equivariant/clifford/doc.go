// Package clifford provides the Clifford algebras of up to four generators and the neural layers of
// Brandstetter et al., "Clifford Neural Layers for PDE Modeling" (arXiv:2209.04934).
//
// A field of multivectors is a node of shape [batch, grid..., blade, channel]. In every layer the
// input is the left factor of the geometric product and the weight the right factor.
// The layers run on the same code as the real ones in package layers, which also holds the
// normalisation: whitening needs only the number of blades.
package clifford
