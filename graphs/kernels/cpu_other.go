//go:build !amd64

package kernels

func supported() []*instructionSet { return nil }
