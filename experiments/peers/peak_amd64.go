package main

import "github.com/fieldcast/fieldcast/graphs/kernels"

// Each round of these is 12 independent multiply-adds on registers, enough to fill every pipe.
func spinAVX512(rounds int)
func spinAVX2(rounds int)

// fmaLoop returns a loop of nothing but multiply-adds at the kernels' width, and its FLOPs a round.
func fmaLoop() (spin func(rounds int), flops float64) {
	switch kernels.InstructionSet() {
	case "AVX512":
		return spinAVX512, 2 * 12 * 16
	case "AVX2":
		return spinAVX2, 2 * 12 * 8
	}
	return nil, 0
}
