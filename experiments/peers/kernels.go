package main

import (
	"fmt"
	"time"

	"github.com/fieldcast/fieldcast/experiments/tables"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// products are matrix products of the kinds that the workloads spend their time in.
var products = []struct {
	use               string
	rows, depth, cols int
	leftT, rightT     bool // the factor is stored transposed
}{
	{"large square", 1024, 1024, 1024, false, false},
	{"dense layer", 128, 128, 128, false, false},
	{"its input's gradient", 128, 128, 128, false, true},
	{"its weight's gradient", 128, 128, 128, true, false},
	{"DINo's ODE", 16, 512, 512, false, false},
	{"its input's gradient", 16, 512, 512, false, true},
	{"its weight's gradient", 512, 16, 512, true, false},
	{"ridge system", 512, 1024, 512, false, true},
	{"Winograd product", 256, 32, 32, false, false},
	{"field read-out", 24, 17, 128, true, false},
	{"sine phases", 24, 5, 128, true, false},
}

// kernelTable compares matrix products with a loop of bare multiply-adds, on one core.
func (b bench) kernelTable() tables.Table {
	gflops := func(flops float64, run func()) float64 {
		repeats := 1 + int(1e8/flops) // so that reading the clock costs nothing
		m, _ := measure(func() error {
			for range repeats {
				run()
			}
			return nil
		}, max(b.span/8, time.Millisecond))
		return flops * float64(repeats) / b.milliseconds(m) / 1e6
	}
	table := tables.Table{
		Title:  fmt.Sprintf("Matrix products on one core (%s)", kernels.InstructionSet()),
		Header: []string{"product", "shape", "GFLOP/s", "% of peak"},
	}
	var peak float64
	if spin, flops := fmaLoop(); spin != nil {
		const rounds = 1 << 16
		peak = gflops(flops*rounds, func() { spin(rounds) })
		table.Rows = append(table.Rows, []tables.Cell{tables.Label("peak: multiply-adds on registers"), {}, figure("%.0f", peak), {}})
	}
	for _, p := range products {
		left, leftShape := randomMatrix(p.rows, p.depth, p.leftT)
		right, rightShape := randomMatrix(p.depth, p.cols, p.rightT)
		result, _ := randomMatrix(p.rows, p.cols, false)
		rate := gflops(2*float64(p.rows*p.depth*p.cols), func() { kernels.Gemm(result, left, right) })
		table.Rows = append(table.Rows, []tables.Cell{
			tables.Label(p.use), tables.Label(leftShape + " · " + rightShape), figure("%.0f", rate), figure("%.0f", 100*rate/peak),
		})
	}
	return table
}

func randomMatrix(rows, cols int, transposed bool) (m kernels.Matrix, shape string) {
	data := graphs.NewTensor("", rows, cols).Data
	graphs.Normal(1)(graphs.Random(0, "matrix", 0), data)
	if transposed {
		return kernels.Mat(data, cols, rows).T(), fmt.Sprintf("(%dx%d)ᵀ", cols, rows)
	}
	return kernels.Mat(data, rows, cols), fmt.Sprintf("%dx%d", rows, cols)
}
