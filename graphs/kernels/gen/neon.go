package main

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
)

// neon is the machine for 64-bit Arm. A mask is a count of lanes, and R17 is scratch.
type neon struct {
	listing
	arguments map[string]argument
	rare      []func() string // code for partial vectors, kept out of the loops
	labels    int
	assembly  strings.Builder
	err       error
}

type argument struct {
	offset int
	slice  bool
}

// R18, R27 and R28 belong to the platform, the assembler and the runtime.
var (
	neonIntegers = append(between(0, 16), between(19, 26)...)
	neonVectors  = between(0, 31)
)

func between(first, last int) (numbers []int) {
	for n := first; n <= last; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func (l library) writeARM64() error {
	m := &neon{}
	m.assembly.WriteString(header + "#include \"textflag.h\"\n")
	source := "func supported() []*instructionSet { return []*instructionSet{&neon} }\n\n" + emit(m, l.kernels) // every 64-bit Arm has NEON
	if m.err != nil {
		return m.err
	}
	return errors.Join(l.writeFile("table_arm64.s", []byte(m.assembly.String())), l.writeGo("table_arm64.go", "", source))
}

func (m *neon) name() string   { return "NEON" }
func (m *neon) lanes() int     { return 4 }
func (m *neon) registers() int { return 32 }

func (m *neon) function(name, params string, body func()) {
	m.listing, m.rare, m.labels = listing{}, nil, 0
	size := m.layOut(params)
	body()
	m.line("RET")
	if err := errors.Join(m.allocate(false, neonIntegers), m.allocate(true, neonVectors)); err != nil {
		m.err = fmt.Errorf("%s %w", name, err)
	}
	fmt.Fprintf(&m.assembly, "\n// func %s(%s)\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, params, size)
	for _, code := range append(m.lines, m.rare...) {
		for line := range strings.SplitSeq(code(), "; ") {
			if !strings.HasSuffix(line, ":") {
				line = "\t" + line
			}
			m.assembly.WriteString(line + "\n")
		}
	}
}

// layOut places the arguments on the stack and returns their size.
func (m *neon) layOut(params string) (size int) {
	m.arguments = map[string]argument{}
	var names []string
	for param := range strings.SplitSeq(params, ", ") {
		name, kind, typed := strings.Cut(param, " ")
		if names = append(names, name); !typed {
			continue
		}
		width, slice := 8, strings.HasPrefix(kind, "[]")
		if kind == "float32" {
			width = floatBytes
		}
		size = (size + width - 1) / width * width
		if slice {
			width *= 3
		}
		for _, name := range names {
			m.arguments[name], size = argument{size, slice}, size+width
		}
		names = nil
	}
	return size
}

// Registers and masks are named by their place in spans, counted from 1 to leave allLanes free.
func spanOf[T vec | gpr | mask](m *neon, r T) *span { return m.spans[r-1] }

// newGPR and newVec emit a line whose last operand is a new register.
func (m *neon) newGPR(format string, operands ...any) gpr {
	m.line(format, append(operands, m.newSpan(false))...)
	return gpr(len(m.spans))
}

func (m *neon) newVec(format string, operands ...any) vec {
	m.line(format, append(operands, m.newSpan(true))...)
	return vec(len(m.spans))
}

func (m *neon) newLabel() string {
	m.labels++
	return fmt.Sprint("label", m.labels)
}

func (m *neon) pointer(param string) gpr {
	if m.arguments[param].slice {
		return m.newGPR("MOVD %s_base+%d(FP), R%v", param, m.arguments[param].offset)
	}
	return m.integer(param)
}

func (m *neon) length(param string) gpr {
	return m.newGPR("MOVD %s_len+%d(FP), R%v", param, m.arguments[param].offset+8)
}

func (m *neon) integer(param string) gpr {
	return m.newGPR("MOVD %s+%d(FP), R%v", param, m.arguments[param].offset)
}

func (m *neon) stride(param string) gpr {
	return m.newGPR("LSL $2, R%v, R%v", spanOf(m, m.integer(param)))
}

func (m *neon) scalar(param string) vec {
	return m.newVec("FMOVS %s+%d(FP), F%[3]v; VDUP V%[3]v.S[0], V%[3]v.S4", param, m.arguments[param].offset)
}

func (m *neon) zeroInteger() gpr        { return m.newGPR("MOVD ZR, R%v") }
func (m *neon) clone(r gpr) gpr         { return m.newGPR("MOVD R%v, R%v", spanOf(m, r)) }
func (m *neon) advance(r, by gpr)       { m.line("ADD R%v, R%v", spanOf(m, by), spanOf(m, r)) }
func (m *neon) advanceBy(r gpr, by int) { m.line("ADD $%d, R%v", by, spanOf(m, r)) }

func (m *neon) loadOffset(at address) gpr {
	return m.newGPR("MOVWU %d(R%v), R%v", at.offset, m.indexed(at))
}

func (m *neon) loop(count gpr, step int, body func()) {
	again, done := m.newLabel(), m.newLabel()
	m.line("SUBS $%d, R%v; BLT %s; %s:", step, spanOf(m, count), done, again)
	start := len(m.lines)
	body()
	m.line("SUBS $%d, R%v; BGE %s; %s:", step, spanOf(m, count), again, done)
	m.repeat(start)
	m.advanceBy(count, step)
}

func (m *neon) ifPositive(count gpr, body func()) {
	done := m.newLabel()
	m.line("CMP $0, R%v; BLE %s", spanOf(m, count), done)
	body()
	m.line("%s:", done)
}

func (m *neon) firstLanes(count gpr) mask { return mask(m.clone(count)) }

var neonScratch = &span{number: 17}

// indexed returns a register that holds the address without its offset.
func (m *neon) indexed(at address) *span {
	if at.scale == 0 {
		return spanOf(m, at.base)
	}
	m.line("ADD R%v<<%d, R%v, R17", spanOf(m, at.index), bits.TrailingZeros(uint(at.scale)), spanOf(m, at.base))
	return neonScratch
}

// transfer emits a load or a store. Arm has no masked ones, so a partial vector branches to code
// that moves two lanes, one lane or both. The formats take the offset, the base and the vector.
func (m *neon) transfer(offset int, base, v *span, k mask, whole, two, third, none, one string) {
	if k == allLanes {
		m.line(whole, offset, base, v)
		return
	}
	operands := []any{offset, base, v, spanOf(m, k), m.newLabel(), m.newLabel(), m.newLabel(), offset + 2*floatBytes}
	m.line("TBZ $2, R%[4]v, %[5]s; "+whole+"; %[7]s:", operands...)
	m.rare = append(m.rare, func() string {
		return fmt.Sprintf("%[5]s:; TBZ $1, R%[4]v, %[6]s; "+two+"; TBZ $0, R%[4]v, %[7]s; ADD $%[8]d, R%[2]v, R17; "+third+"; B %[7]s; "+
			"%[6]s:; "+none+"TBZ $0, R%[4]v, %[7]s; "+one+"; B %[7]s", operands...)
	})
}

func (m *neon) load(at address, k mask) vec {
	const operands = " %[1]d(R%[2]v), F%[3]v"
	m.transfer(at.offset, m.indexed(at), m.newSpan(true), k,
		"FMOVQ"+operands, "FMOVD"+operands, "VLD1 (R17), V%[3]v.S[2]", "VMOVI $0, V%[3]v.B16; ", "FMOVS"+operands)
	return vec(len(m.spans))
}

func (m *neon) store(at address, k mask, v vec) {
	const operands = " F%[3]v, %[1]d(R%[2]v)"
	m.transfer(at.offset, m.indexed(at), spanOf(m, v), k,
		"FMOVQ"+operands, "FMOVD"+operands, "VST1 V%[3]v.S[2], (R17)", "", "FMOVS"+operands)
}

func (m *neon) broadcast(at address) vec {
	base := m.indexed(at)
	if at.offset != 0 {
		m.line("ADD $%d, R%v, R17", at.offset, base)
		base = neonScratch
	}
	return m.newVec("VLD1R (R%v), [V%v.S4]", base)
}

func (m *neon) addSums(at address, vs []vec) {
	addPairs := func(a, b vec) vec { return m.encoded("FADDP", 0x6e20d400, a, b) }
	if len(vs) == 4 {
		sums := addPairs(addPairs(vs[0], vs[1]), addPairs(vs[2], vs[3]))
		m.store(at, allLanes, m.add(sums, m.load(at, allLanes)))
		return
	}
	halves := addPairs(vs[0], vs[0])
	sum := m.add(addPairs(halves, halves), m.broadcast(at))
	m.line("FMOVS F%v, %d(R%v)", spanOf(m, sum), at.offset, m.indexed(at))
}

func (m *neon) zero() vec { return m.newVec("VMOVI $0, V%v.B16") }

func (m *neon) constant(value float32) vec {
	return m.newVec("VMOVQ $0x%08[1]x%08[1]x, $0x%08[1]x%08[1]x, V%[2]v", math.Float32bits(value))
}

func (m *neon) fma(sum, a, b vec) vec { return m.accumulate("VFMLA", sum, a, b) }
func (m *neon) fms(sum, a, b vec) vec { return m.accumulate("VFMLS", sum, a, b) }

func (m *neon) affine(x, slope, offset vec) vec {
	return m.fma(m.newVec("VMOV V%v.B16, V%v.B16", spanOf(m, offset)), x, slope)
}

func (m *neon) accumulate(instruction string, sum, a, b vec) vec {
	m.line("%s V%v.S4, V%v.S4, V%v.S4", instruction, spanOf(m, b), spanOf(m, a), spanOf(m, sum))
	return sum
}

// encoded emits, as a word, an instruction that Go's assembler has no name for.
func (m *neon) encoded(name string, opcode uint32, a, b vec) vec {
	return m.newVec("WORD $(0x%08[1]x | %[4]v<<16 | %[3]v<<5 | %[5]v) // %[2]s", opcode, name, spanOf(m, a), spanOf(m, b))
}

func (m *neon) add(a, b vec) vec { return m.encoded("FADD", 0x4e20d400, a, b) }
func (m *neon) sub(a, b vec) vec { return m.encoded("FSUB", 0x4ea0d400, a, b) }
func (m *neon) mul(a, b vec) vec { return m.encoded("FMUL", 0x6e20dc00, a, b) }
func (m *neon) div(a, b vec) vec { return m.encoded("FDIV", 0x6e20fc00, a, b) }
func (m *neon) min(a, b vec) vec { return m.encoded("FMIN", 0x4ea0f400, a, b) }
func (m *neon) max(a, b vec) vec { return m.encoded("FMAX", 0x4e20f400, a, b) }

func (m *neon) sqrt(a vec) vec {
	return m.newVec("WORD $(0x6ea1f800 | %v<<5 | %v) // FSQRT", spanOf(m, a))
}

func (m *neon) and(a, b vec) vec {
	return m.newVec("VAND V%v.B16, V%v.B16, V%v.B16", spanOf(m, b), spanOf(m, a))
}

func (m *neon) xor(a, b vec) vec {
	return m.newVec("VEOR V%v.B16, V%v.B16, V%v.B16", spanOf(m, b), spanOf(m, a))
}

func (m *neon) shiftLeft(a vec, bits int) vec {
	return m.newVec("VSHL $%d, V%v.S4, V%v.S4", bits, spanOf(m, a))
}
