package kernels

// MaxMove is the largest index that [Moves] can reach.
const MaxMove = 1<<30 - 1

// Moves pairs runs of Width floats in a block with their places in a larger field.
type Moves struct {
	Width int

	inBlock, inField     []uint32 // in bytes
	lastBlock, lastField int
}

// Append adds the runs that start at the given indices.
func (m *Moves) Append(inBlock, inField int) {
	if min(inBlock, inField) < 0 || max(inBlock, inField) > MaxMove {
		panic("kernels: a move is out of reach")
	}
	m.inBlock, m.inField = append(m.inBlock, 4*uint32(inBlock)), append(m.inField, 4*uint32(inField))
	m.lastBlock, m.lastField = max(m.lastBlock, inBlock), max(m.lastField, inField)
}

// Gather copies the runs from field to block.
func (m *Moves) Gather(block, field []float32) {
	active.copyRuns(span(block, m.lastBlock+m.Width), span(field, m.lastField+m.Width), m.inBlock, m.inField, m.Width)
}

// GatherAdd adds the runs of field to block, where a place may take several.
func (m *Moves) GatherAdd(block, field []float32) {
	active.addRuns(span(block, m.lastBlock+m.Width), span(field, m.lastField+m.Width), m.inBlock, m.inField, m.Width)
}

// Slice returns the moves from first up to, but without, last. They need arrays as long as all of m's do.
func (m *Moves) Slice(first, last int) Moves {
	return Moves{m.Width, m.inBlock[first:last], m.inField[first:last], m.lastBlock, m.lastField}
}

// Scatter copies the runs from block to field.
func (m *Moves) Scatter(block, field []float32) {
	active.copyRuns(span(field, m.lastField+m.Width), span(block, m.lastBlock+m.Width), m.inField, m.inBlock, m.Width)
}

// ScatterAdd adds the runs of block to field, where a place may take several.
func (m *Moves) ScatterAdd(block, field []float32) {
	active.addRuns(span(field, m.lastField+m.Width), span(block, m.lastBlock+m.Width), m.inField, m.inBlock, m.Width)
}

func copyRunsPortable(dst, src []float32, dstAt, srcAt []uint32, width int) {
	for i, at := range dstAt {
		copy(dst[at/4:][:width], src[srcAt[i]/4:])
	}
}

func addRunsPortable(dst, src []float32, dstAt, srcAt []uint32, width int) {
	for i, at := range dstAt {
		addPortable(dst[at/4:][:width], dst[at/4:], src[srcAt[i]/4:])
	}
}
