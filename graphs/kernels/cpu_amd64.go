package kernels

import "golang.org/x/sys/cpu"

// supported lists the instruction sets of this CPU, fastest first.
// GODEBUG=cpu.avx512f=off and cpu.avx2=off hide them.
func supported() []*instructionSet {
	var sets []*instructionSet
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2 {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, &avx2)
	}
	return sets
}
