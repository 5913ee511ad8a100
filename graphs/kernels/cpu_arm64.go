package kernels

// supported lists the instruction sets of this CPU. Every 64-bit Arm has NEON.
func supported() []*instructionSet { return []*instructionSet{&neon} }
