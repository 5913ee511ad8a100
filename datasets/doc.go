// Package datasets defines the one form in which data reaches a model: a [Set] of trajectories,
// each a field sampled at fixed points over time. Its [Layout] describes the coordinates, units and
// [Clock]. Package solvers generates sets from PDEs, and
// package formats reads and writes them.
package datasets
