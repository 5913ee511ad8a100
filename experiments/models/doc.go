// Package models defines what a forecaster is, and keeps the list of those that a config can name.
//
// A [Model] is built for a [Task] by a [Kind]. To add one, [Register] a [Definition]: training,
// checkpoints, sweeps, scoring and the command line then work with it as they do with the others.
// The built-in families are in the packages below this one, and importing package builtin registers them all.
package models
