package latent

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Table holds a latent for each sample, and Adam's state for each. A row changes only when its
// sample is in the batch. Different rows may be used from different goroutines.
type Table struct {
	settings                      graphs.AdamW
	values, first, second, counts *graphs.Tensor
}

// NewTable returns a table of zeros whose tensors' names start with name.
func NewTable(name string, rows, width int, settings graphs.AdamW) *Table {
	return &Table{
		settings: settings, values: graphs.NewTensor(name+"/values", rows, width), counts: graphs.NewTensor(name+"/counts", rows),
		first: graphs.NewTensor(name+"/first", rows, width), second: graphs.NewTensor(name+"/second", rows, width),
	}
}

// Row returns a live view of one latent.
func (t *Table) Row(i int) []float32 { return row(t.values, i) }

// Update takes one Adam step on a row.
func (t *Table) Update(i int, grad []float32, rate float64) {
	t.counts.Data[i]++
	kernels.Adam(t.Row(i), row(t.first, i), row(t.second, i), grad, t.settings.Update(float64(t.counts.Data[i]), rate, 0))
}

// State returns the live tensors to save and restore.
func (t *Table) State() []*graphs.Tensor {
	return []*graphs.Tensor{t.values, t.first, t.second, t.counts}
}

func row(t *graphs.Tensor, i int) []float32 { return t.Data[i*t.Shape[1]:][:t.Shape[1]] }
