package equivariant

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// readOut is the op weight·gelu(valuesᵀ·shares + bias), for values [states, row, hidden], shares
// [states, row, point], bias [hidden] and weight [channel, hidden]. It gives [states, channel, point].
func readOut(values, shares, bias, weight graphs.Node) graphs.Node {
	// The bias joins the product as one more row of values, whose share is always 1.
	states, hidden := graphs.Dim(values, 0), graphs.Dim(values, 2)
	r := reader{states, graphs.Dim(values, 1), hidden, graphs.Dim(weight, 0), graphs.Dim(shares, 2)}
	values = graphs.Concat(1, values, graphs.Expand(bias, states, 1, hidden))
	return graphs.Apply(graphs.Op{
		Name: "read out", Shape: []int{states, r.channels, r.points}, Scratch: 2*tileFloats + (r.rows+1)*tilePoints,
		Work: states * r.points * hidden * r.rows, Summed: []int{0, 2}, IgnoresOut: true,
		Forward: func(c *graphs.Call) { r.eachTile(c, false) }, Backward: func(c *graphs.Call) { r.eachTile(c, true) },
	}, values, shares, weight)
}

type reader struct{ states, rows, hidden, channels, points int }

func (r reader) eachTile(c *graphs.Call, backward bool) {
	ones := graphs.Fill(1)
	eachTile(c.Part, r.states, r.points, func(state, first, count int) {
		byPoint := func(data []float32, rows int) kernels.Matrix {
			return kernels.Strided(data[state*rows*r.points+first:], rows, count, r.points)
		}
		shares := kernels.Mat(c.Scratch[2*tileFloats:], r.rows+1, count)
		kernels.Copy(shares.Block(0, 0, r.rows, count), byPoint(c.In[1], r.rows))
		ones(nil, shares.Row(r.rows))
		eachFeatureTile(r.hidden, count, func(feature, features int) {
			values := func(data []float32) kernels.Matrix {
				return kernels.Strided(data[state*shares.Rows*r.hidden+feature:], shares.Rows, features, r.hidden)
			}
			weight := func(data []float32) kernels.Matrix {
				return kernels.Strided(data[feature:], r.channels, features, r.hidden)
			}
			y, slope := kernels.Mat(c.Scratch[:features*count], features, count), c.Scratch[tileFloats:]
			kernels.Gemm(y, values(c.In[0]).T(), shares)
			kernels.GELU(y.Data, slope, y.Data)
			if !backward {
				product := kernels.GemmAdd
				if feature == 0 {
					product = kernels.Gemm
				}
				product(byPoint(c.Out, r.channels), weight(c.In[2]), y)
				return
			}
			grad := byPoint(c.DOut, r.channels)
			if c.DIn[2] != nil {
				kernels.GemmAdd(weight(c.DIn[2]), grad, y.T())
			}
			kernels.Gemm(y, weight(c.In[2]).T(), grad)
			kernels.Mul(y.Data, y.Data, slope)
			if c.DIn[0] != nil {
				kernels.GemmAdd(values(c.DIn[0]), shares, y.T())
			}
			if c.DIn[1] != nil {
				kernels.GemmAdd(byPoint(c.DIn[1], r.rows), values(c.In[0]).Block(0, 0, r.rows, features), y)
			}
		})
	})
}
