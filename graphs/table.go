package graphs

import "github.com/fieldcast/fieldcast/graphs/kernels"

// A Table holds a latent for each sample, and Adam's state for each. A row changes only when its
// sample is in the batch. Different rows may be used from different goroutines.
type Table struct {
	settings                      AdamW
	values, first, second, counts *Tensor
}

// NewTable returns a table of zeros whose tensors' names start with name.
func NewTable(name string, rows, width int, settings AdamW) *Table {
	return &Table{
		settings: settings, values: NewTensor(name+"/values", rows, width), counts: NewTensor(name+"/counts", rows),
		first: NewTensor(name+"/first", rows, width), second: NewTensor(name+"/second", rows, width),
	}
}

// Row returns a live view of one latent.
func (t *Table) Row(i int) []float32 { return row(t.values, i) }

// Reset sets a row to start, with no history of updates.
func (t *Table) Reset(i int, start []float32) {
	copy(t.Row(i), start)
	clear(row(t.first, i))
	clear(row(t.second, i))
	t.counts.Data[i] = 0
}

// Update takes one Adam step on a row.
func (t *Table) Update(i int, grad []float32, rate float64) {
	t.counts.Data[i]++
	kernels.Adam(t.Row(i), row(t.first, i), row(t.second, i), grad, t.settings.Update(float64(t.counts.Data[i]), rate, 0))
}

// State returns the live tensors to save and restore.
func (t *Table) State() []*Tensor { return []*Tensor{t.values, t.first, t.second, t.counts} }

func row(t *Tensor, i int) []float32 { return t.Data[i*t.Shape[1]:][:t.Shape[1]] }
