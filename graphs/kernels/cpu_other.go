//go:build !amd64 && !arm64

package kernels

func supported() []*instructionSet { return nil }
