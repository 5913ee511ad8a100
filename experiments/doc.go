// Package experiments trains models, scores them and keeps the results in run folders.
//
// A [Lab] does what the commands do: [Lab.Compare] trains and scores the models of a config,
// [Lab.Evaluate] scores a finished run again, [Lab.Predict] forecasts from observations, [Lab.Inspect]
// describes a data file and [Lab.Generate] writes a dataset. [Open] gives a run's trained models to other programs.
package experiments
