//go:build !unix

package main

import "os"

// peakBytes returns 0, for unknown.
func peakBytes(*os.ProcessState) float64 { return 0 }
