//go:build !amd64

package main

// fmaLoop returns nil: the peak is measured on amd64 alone.
func fmaLoop() (spin func(rounds int), flops float64) { return nil, 0 }
