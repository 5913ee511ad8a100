package main

import "strings"

// An element is one vector's worth of an elementwise kernel's arguments, by name.
type element struct {
	machine
	slices  map[string]address
	scalars map[string]vec
	mask    mask
}

func (e element) get(name string) vec {
	if v, ok := e.scalars[name]; ok {
		return v
	}
	return e.load(e.slices[name], e.mask)
}

func (e element) set(name string, v vec) { e.store(e.slices[name], e.mask, v) }

// elementwise describes a kernel over slices as long as the first. Names are separated by spaces.
func elementwise(name, slices, scalars string, body func(e element)) kernel {
	return overSlices(name, slices, scalars, false, body)
}

// curve is elementwise for a function of one number, which leaves registers for a bundle.
func curve(name, slices string, body func(e element)) kernel {
	return overSlices(name, slices, "", true, body)
}

func overSlices(name, slices, scalars string, bundled bool, body func(e element)) kernel {
	params := strings.ReplaceAll(slices, " ", ", ") + " []float32"
	if scalars != "" {
		params += ", " + strings.ReplaceAll(scalars, " ", ", ") + " float32"
	}
	return kernel{name: name, params: params, body: func(m machine) {
		e := element{machine: m, slices: map[string]address{}, scalars: map[string]vec{}}
		index := m.zeroInteger()
		for _, name := range strings.Fields(slices) {
			e.slices[name] = address{base: m.pointer(name), index: index, scale: 1}
		}
		for _, name := range strings.Fields(scalars) {
			e.scalars[name] = m.scalar(name)
		}
		count := m.length(strings.Fields(slices)[0])
		pass := func(on machine, k mask) {
			e.machine, e.mask = on, k
			body(e)
			m.advanceBy(index, on.lanes()*floatBytes)
		}
		if bundled {
			several := &bundle{machine: m, size: m.registers() / 8}
			m.loop(count, several.lanes(), func() { pass(several, allLanes) })
		}
		sweep(m, count, func(k mask) { pass(m, k) })
	}}
}

func binary(name string, f func(m machine, a, b vec) vec) kernel {
	return elementwise(name, "dst a b", "", func(e element) { e.set("dst", f(e.machine, e.get("a"), e.get("b"))) })
}

func activation(name string, f func(m machine, x vec) (y, slope vec)) kernel {
	return curve(name, "y slope x", func(e element) {
		y, slope := f(e.machine, e.get("x"))
		e.set("slope", slope)
		e.set("y", y)
	})
}

func elementwiseKernels() []kernel {
	return []kernel{
		binary("add", machine.add),
		binary("sub", machine.sub),
		binary("mul", machine.mul),
		binary("div", machine.div),
		binary("max", machine.max),
		elementwise("mulAdd", "dst a b", "", func(e element) {
			e.set("dst", e.fma(e.get("dst"), e.get("a"), e.get("b")))
		}),
		elementwise("scale", "dst x", "factor", func(e element) {
			e.set("dst", e.mul(e.get("x"), e.get("factor")))
		}),
		elementwise("addScaled", "dst a x", "factor", func(e element) {
			e.set("dst", e.fma(e.get("a"), e.get("x"), e.get("factor")))
		}),
		curve("exp", "y x", func(e element) { e.set("y", exp(e.machine, e.get("x"))) }),
		curve("sin", "y x", func(e element) {
			sin, _ := sinCos(e.machine, e.get("x"))
			e.set("y", sin())
		}),
		activation("sinCos", func(m machine, x vec) (y, slope vec) {
			sin, cos := sinCos(m, x)
			return sin(), cos()
		}),
		activation("silu", silu),
		activation("gelu", gelu),
		elementwise("adam", "weight first second grad", "gradScale forget1 forget2 rate epsilon keep", adam),
	}
}

func adam(e element) {
	grad, first, second := e.mul(e.get("grad"), e.get("gradScale")), e.get("first"), e.get("second")
	e.set("first", e.fma(first, e.get("forget1"), e.sub(grad, first)))
	e.set("second", e.fma(second, e.get("forget2"), e.sub(e.mul(grad, grad), second)))
	step := e.div(e.mul(e.get("rate"), first), e.add(e.sqrt(second), e.get("epsilon")))
	e.set("weight", e.sub(e.mul(e.get("weight"), e.get("keep")), step))
}
