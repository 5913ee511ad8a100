package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is the machine for AVX2 with FMA or, if wide, for AVX-512.
type x86 struct {
	c         *build.Context
	wide      bool
	constants map[uint32]operand.Mem
	window    operand.Mem // eight set lanes, then eight clear ones: the source of AVX2's masks
	vecs      []reg.VecVirtual
	gprs      []reg.GPVirtual
	masks     []reg.Register
	labels    int
}

// opaque matches slices of the types of package kernels, of which avo needs only the layout.
var opaque = regexp.MustCompile(`\[\](Complex|butterfly|VorticityMode)`)

// x86Supported is the Go source that chooses among the instruction sets.
const x86Supported = `import "golang.org/x/sys/cpu"

// supported lists the instruction sets of this CPU, fastest first.
// GODEBUG=cpu.avx512f=off and cpu.avx2=off hide them.
func supported() (sets []*instructionSet) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2 {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, &avx2)
	}
	return sets
}

`

func (l library) writeAMD64() error {
	m := &x86{c: build.NewContext(), constants: map[uint32]operand.Mem{}}
	m.window = m.data("laneWindow")
	for lane := range 16 {
		m.c.AppendDatum(operand.U32(int32(lane-8) >> 31))
	}
	source := x86Supported + emit(m, l.kernels)
	m.wide = true
	source += emit(m, l.kernels)

	file, err := m.c.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	assembly, err := printer.NewGoAsm(printer.Config{Name: "graphs/kernels/gen"}).Print(file)
	if err != nil {
		return err
	}
	// avo hands out registers 16 to 31 whatever the instruction set.
	for _, function := range regexp.MustCompile(`(?s)TEXT ·\w+AVX2\(.*?\tRET`).FindAll(assembly, -1) {
		if regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`).Match(function) {
			return fmt.Errorf("%.40s needs more than 16 registers", function)
		}
	}
	return errors.Join(l.writeFile("table_amd64.s", assembly), l.writeGo("table_amd64.go", "", source))
}

// pick returns the value that suits the vector width.
func pick[T any](m *x86, avx2, avx512 T) T {
	if m.wide {
		return avx512
	}
	return avx2
}

func (m *x86) name() string   { return pick(m, "AVX2", "AVX512") }
func (m *x86) lanes() int     { return pick(m, 8, 16) }
func (m *x86) registers() int { return pick(m, 16, 32) }

func (m *x86) function(name, params string, body func()) {
	m.vecs, m.gprs, m.masks, m.labels = nil, nil, []reg.Register{allLanes: nil}, 0
	m.c.Function(name)
	m.c.Attributes(attr.NOSPLIT)
	m.c.SignatureExpr("func(" + opaque.ReplaceAllString(params, "[]byte") + ")")
	body()
	m.c.VZEROUPPER()
	m.c.RET()
}

func (m *x86) data(name string) operand.Mem {
	at := m.c.StaticGlobal(name)
	m.c.DataAttributes(attr.RODATA | attr.NOPTR)
	return at
}

// newVec emits an instruction whose last operand is a new register.
func (m *x86) newVec(instruction func(...operand.Op), sources ...operand.Op) vec {
	r := pick(m, m.c.YMM, m.c.ZMM)()
	instruction(append(sources, r)...)
	m.vecs = append(m.vecs, r)
	return vec(len(m.vecs) - 1)
}

func (m *x86) newGPR() gpr {
	m.gprs = append(m.gprs, m.c.GP64())
	return gpr(len(m.gprs) - 1)
}

func (m *x86) memory(at address) operand.Mem {
	mem := operand.Mem{Base: m.gprs[at.base], Disp: at.offset}
	if at.scale != 0 {
		mem.Index, mem.Scale = m.gprs[at.index], uint8(at.scale)
	}
	return mem
}

func (m *x86) argument(c gotypes.Component) gpr {
	r := m.newGPR()
	m.c.Load(c, m.gprs[r])
	return r
}

func (m *x86) pointer(param string) gpr {
	if _, err := m.c.Param(param).Base().Resolve(); err == nil {
		return m.argument(m.c.Param(param).Base())
	}
	return m.integer(param)
}

func (m *x86) length(param string) gpr  { return m.argument(m.c.Param(param).Len()) }
func (m *x86) integer(param string) gpr { return m.argument(m.c.Param(param)) }

func (m *x86) stride(param string) gpr {
	r := m.integer(param)
	m.c.SHLQ(operand.U8(2), m.gprs[r])
	return r
}

func (m *x86) scalar(param string) vec {
	basic, err := m.c.Param(param).Resolve()
	if err != nil {
		panic(err)
	}
	return m.newVec(m.c.VBROADCASTSS, basic.Addr)
}

func (m *x86) zeroInteger() gpr {
	r := m.newGPR()
	m.c.XORQ(m.gprs[r], m.gprs[r])
	return r
}

func (m *x86) loadOffset(at address) gpr {
	r := m.newGPR()
	m.c.MOVL(m.memory(at), m.gprs[r].As32())
	return r
}

func (m *x86) clone(from gpr) gpr {
	r := m.newGPR()
	m.c.MOVQ(m.gprs[from], m.gprs[r])
	return r
}

func (m *x86) advance(r, by gpr)       { m.c.ADDQ(m.gprs[by], m.gprs[r]) }
func (m *x86) advanceBy(r gpr, by int) { m.c.ADDQ(operand.I32(by), m.gprs[r]) }

func (m *x86) newLabel() string {
	m.labels++
	return fmt.Sprint("label", m.labels)
}

func (m *x86) loop(count gpr, step int, body func()) {
	again, done := m.newLabel(), m.newLabel()
	m.c.SUBQ(operand.I32(step), m.gprs[count])
	m.c.JL(operand.LabelRef(done))
	m.c.Label(again)
	body()
	m.c.SUBQ(operand.I32(step), m.gprs[count])
	m.c.JGE(operand.LabelRef(again))
	m.c.Label(done)
	m.advanceBy(count, step)
}

func (m *x86) ifPositive(count gpr, body func()) {
	done := m.newLabel()
	m.c.TESTQ(m.gprs[count], m.gprs[count])
	m.c.JLE(operand.LabelRef(done))
	body()
	m.c.Label(done)
}

func (m *x86) firstLanes(count gpr) mask {
	scratch := m.c.GP64()
	if m.wide {
		k := m.c.K()
		m.c.MOVQ(operand.I32(-1), scratch)
		m.c.BZHIQ(m.gprs[count], scratch, scratch)
		m.c.KMOVW(scratch.As32(), k)
		m.masks = append(m.masks, k)
	} else {
		back := m.gprs[m.clone(count)]
		m.c.NEGQ(back)
		m.c.LEAQ(m.window.Offset(8*floatBytes), scratch)
		k := m.newVec(m.c.VMOVUPS, operand.Mem{Base: scratch, Index: back, Scale: floatBytes})
		m.masks = append(m.masks, m.vecs[k])
	}
	return mask(len(m.masks) - 1)
}

func (m *x86) load(at address, k mask) vec {
	switch {
	case k == allLanes:
		return m.newVec(m.c.VMOVUPS, m.memory(at))
	case m.wide:
		return m.newVec(func(o ...operand.Op) { m.c.VMOVUPS_Z(o[0], o[1], o[2]) }, m.memory(at), m.masks[k])
	default:
		return m.newVec(func(o ...operand.Op) { m.c.VMASKMOVPS(o[0], o[1], o[2]) }, m.memory(at), m.masks[k])
	}
}

func (m *x86) store(at address, k mask, v vec) {
	switch {
	case k == allLanes:
		m.c.VMOVUPS(m.vecs[v], m.memory(at))
	case m.wide:
		m.c.VMOVUPS(m.vecs[v], m.masks[k], m.memory(at))
	default:
		m.c.VMASKMOVPS(m.vecs[v], m.masks[k], m.memory(at))
	}
}

func (m *x86) broadcast(at address) vec { return m.newVec(m.c.VBROADCASTSS, m.memory(at)) }

func (m *x86) addSums(at address, vs []vec) {
	fold := func(low, high func(...operand.Op), a, b vec) vec {
		return m.add(m.binary(low, a, b), m.binary(high, a, b))
	}
	// Interleave, so that lane i of each 128-bit part holds a share of sum i; then add the parts.
	first := fold(m.c.VUNPCKLPS, m.c.VUNPCKHPS, vs[0], vs[1%len(vs)])
	second := first
	if len(vs) == 4 {
		second = fold(m.c.VUNPCKLPS, m.c.VUNPCKHPS, vs[2], vs[3])
	}
	sums, upper := m.vecs[fold(m.c.VUNPCKLPD, m.c.VUNPCKHPD, first, second)], m.c.YMM()
	if m.wide {
		m.c.VEXTRACTF64X4(operand.U8(1), sums, upper)
		m.c.VADDPS(upper, sums.AsY(), sums.AsY())
		m.c.VEXTRACTF32X4(operand.U8(1), sums.AsY(), upper.AsX())
	} else {
		m.c.VEXTRACTF128(operand.U8(1), sums, upper.AsX())
	}
	m.c.VADDPS(upper.AsX(), sums.AsX(), sums.AsX())
	add, store := m.c.VADDSS, m.c.VMOVSS
	if len(vs) == 4 {
		add, store = m.c.VADDPS, m.c.VMOVUPS
	}
	add(m.memory(at), sums.AsX(), sums.AsX())
	store(sums.AsX(), m.memory(at))
}

func (m *x86) zero() vec {
	return m.newVec(func(o ...operand.Op) { m.c.VXORPS(o[0], o[0], o[0]) })
}

func (m *x86) constant(value float32) vec {
	bits := math.Float32bits(value)
	if _, ok := m.constants[bits]; !ok {
		m.constants[bits] = m.data(fmt.Sprintf("float%08x", bits))
		m.c.AppendDatum(operand.U32(bits))
	}
	return m.newVec(m.c.VBROADCASTSS, m.constants[bits])
}

func (m *x86) fma(sum, a, b vec) vec {
	m.c.VFMADD231PS(m.vecs[a], m.vecs[b], m.vecs[sum])
	return sum
}

func (m *x86) fms(sum, a, b vec) vec {
	m.c.VFNMADD231PS(m.vecs[a], m.vecs[b], m.vecs[sum])
	return sum
}

func (m *x86) affine(x, slope, offset vec) vec {
	return m.newVec(func(o ...operand.Op) {
		m.c.VMOVAPS(m.vecs[x], o[0])
		m.c.VFMADD213PS(m.vecs[offset], m.vecs[slope], o[0])
	})
}

func (m *x86) binary(instruction func(...operand.Op), a, b vec) vec {
	return m.newVec(instruction, m.vecs[b], m.vecs[a])
}

func (m *x86) add(a, b vec) vec { return m.binary(m.c.VADDPS, a, b) }
func (m *x86) sub(a, b vec) vec { return m.binary(m.c.VSUBPS, a, b) }
func (m *x86) mul(a, b vec) vec { return m.binary(m.c.VMULPS, a, b) }
func (m *x86) div(a, b vec) vec { return m.binary(m.c.VDIVPS, a, b) }
func (m *x86) min(a, b vec) vec { return m.binary(m.c.VMINPS, a, b) }
func (m *x86) max(a, b vec) vec { return m.binary(m.c.VMAXPS, a, b) }
func (m *x86) and(a, b vec) vec { return m.binary(m.c.VANDPS, a, b) }
func (m *x86) xor(a, b vec) vec { return m.binary(m.c.VXORPS, a, b) }
func (m *x86) sqrt(a vec) vec   { return m.newVec(m.c.VSQRTPS, m.vecs[a]) }

func (m *x86) shiftLeft(a vec, bits int) vec {
	return m.newVec(m.c.VPSLLD, operand.U8(bits), m.vecs[a])
}
