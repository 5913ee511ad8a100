package main

func stencilKernels() []kernel {
	return []kernel{
		elementwise("addDifferences", "dst a b c d", "first second", func(e element) {
			change := e.mul(e.get("first"), e.sub(e.get("a"), e.get("b")))
			e.fma(change, e.get("second"), e.sub(e.get("c"), e.get("d")))
			e.set("dst", e.add(e.get("dst"), change))
		}),
		elementwise("upwindFlux", "dst speed a b c d", "", func(e element) {
			speed, b, c := e.get("speed"), e.get("b"), e.get("c")
			flux := e.mul(e.max(e.zero(), speed), koren(e.machine, e.get("a"), b, c))
			e.set("dst", e.fma(flux, e.min(e.zero(), speed), koren(e.machine, e.get("d"), c, b)))
		}),
	}
}

// koren returns the limited value on the face between near and beyond.
func koren(m machine, far, near, beyond vec) vec {
	behind, ahead := m.sub(near, far), m.sub(beyond, near)
	smooth := m.fma(m.mul(behind, m.constant(1.0/6)), ahead, m.constant(1.0/3))
	low, high := m.min(m.zero(), m.max(behind, ahead)), m.max(m.zero(), m.min(behind, ahead))
	return m.add(near, m.max(low, m.min(high, smooth)))
}
