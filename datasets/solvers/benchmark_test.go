package solvers

import "testing"

// BenchmarkGenerate times 32 trajectories of each PDE with its defaults.
func BenchmarkGenerate(b *testing.B) {
	for _, name := range Names() {
		b.Run(name, func(b *testing.B) {
			r := Request{Settings: defaults(b, name), Split: Train, Count: 32}
			for b.Loop() {
				generate(b, r)
			}
		})
	}
}
