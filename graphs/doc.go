// Package graphs builds Gorgonia graphs from fused float32 ops, differentiates them with
// gorgonia.Grad, and runs them on a planned executor that does not allocate.
//
// A model is a function of a [Scope], which hands out inputs and named weights. [Compile] turns it
// into a [Plan]; a [Trainer] holds one plan for each worker and an [Optimiser] updates the weights
// that they share. New ops are made with [Apply], and stock Gorgonia ops can be mixed in.
//
// Functions that build nodes return no error. They call [Require], which abandons the build, and
// Compile returns the reason. All arrays are row-major, and negative axes count from the end.
package graphs
