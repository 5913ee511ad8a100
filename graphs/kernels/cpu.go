package kernels

// active is the instruction set in use. Only tests change it.
var active = *append(supported(), &portable)[0]

// InstructionSet names the instructions that the kernels use on this CPU.
func InstructionSet() string { return active.name }
