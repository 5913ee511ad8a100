package simd

// A VorticityMode holds one Fourier mode's coefficients for one Runge-Kutta stage.
type VorticityMode struct {
	Advection, Velocity complex64
	Force               float32
	In, InRate          float32
	Base, BaseRate      float32
}

// VorticityStage does all of a Runge-Kutta stage of two-dimensional flow that lies between its
// transforms. For each mode k, with plus and minus the values of a complex field at k and -k:
//
//	rate  = Force + Advection·plus + conj(Advection·minus)
//	next  = Base·base + BaseRate·rate
//	out   = In·in + InRate·rate
//	plus  = Velocity·next
//	minus = -Velocity·conj(next)
//
// Any of out, in and base may be one slice.
func VorticityStage(plus, minus, out, in, base []Complex, modes []VorticityMode) {
	n := len(modes)
	active.vorticityStage(plus[:n], minus[:n], out[:n], in[:n], base[:n], modes)
}

func vorticityStagePortable(plus, minus, out, in, base []Complex, modes []VorticityMode) {
	conj := func(z complex64) complex64 { return complex(real(z), -imag(z)) }
	for i, m := range modes {
		for lane := range Lanes {
			rate := complex(m.Force, 0) + m.Advection*plus[i].At(lane) + conj(m.Advection*minus[i].At(lane))
			next := complex(m.Base, 0)*base[i].At(lane) + complex(m.BaseRate, 0)*rate
			out[i].Set(lane, complex(m.In, 0)*in[i].At(lane)+complex(m.InRate, 0)*rate)
			plus[i].Set(lane, m.Velocity*next)
			minus[i].Set(lane, -m.Velocity*conj(next))
		}
	}
}
