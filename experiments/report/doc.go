// Package report turns the folder of a run or a sweep into one HTML page that needs no network.
// It reads only that folder: no model is built and no data is generated.
package report
