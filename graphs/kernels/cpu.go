package kernels

// InstructionSet names the instructions that the kernels use on this CPU.
func InstructionSet() string { return active.name }
