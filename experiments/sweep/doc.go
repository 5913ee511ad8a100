// Package sweep runs an experiment for every combination of some keys' values. Package report tabulates the results.
//
// A sweep is a folder: sweep.json lists its runs, and each run has a subfolder that
// [experiments.Lab.Compare] owns. Processes meet only through that folder, so any number of them, on
// any machines that share it, can work on one sweep.
package sweep
