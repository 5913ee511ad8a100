package enfplus

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
)

// denseKeys are the settings that only the dense form reads. Whoever gives one wants that form.
var denseKeys = []string{"latents", "width", "hidden", "frequency", "window", "repeats", "prior_layers", "points", "many", "few", "sparse_share"}

// autoSize chooses a lattice where the data and the given settings allow one, and otherwise the dense form.
func (c *Settings) autoSize(task models.Task, train *datasets.Set, given func(key string) bool) {
	dense := slices.ContainsFunc(denseKeys, given) || !c.onlyShifts()
	if given("modes") {
		dense = len(c.Modes) != task.Layout.Dims()
	}
	if dense || !c.sizeLattice(task, train, given) {
		c.sizeDense(task, train, given)
	}
}

// sizeDense chooses sizes for the data's layout and its number of points in a frame.
// If the number of latents is given, the other sizes follow from it.
func (c *Settings) sizeDense(task models.Task, train *datasets.Set, given func(key string) bool) {
	dims, latents := task.Layout.Dims(), c.Latents
	points := len(train.Trajectories[0].Points) / dims
	switch c.Latents, c.Width = 16, 16; {
	case dims == 1:
		// A line needs few numbers a latent, and more make the encoder's system nearly singular.
		c.Latents, c.Width, c.Ridge = min(max(points/8, 4), 32), 6, 1e-2
		c.Rollout = 9 // its steps are cheap, and fronts drift once they are past the trained length
	case dims == 3:
		c.Latents = 27
	case points < 256:
		c.Width = 8
	case points >= 2048 && task.Layout.Grid != nil: // scattered points would cost a factorisation each
		c.Width = 32
	}
	if given("latents") {
		c.Latents = latents
	}
	// Attention and its features resolve the distance between neighbouring anchors.
	side := math.Round(math.Pow(float64(c.Latents), 1/float64(dims)))
	c.Window, c.Frequency = 1.6/side, side
	unknowns := c.Latents * c.Width
	c.Many = min(5*unknowns/2, latent.MaxObserved)
	c.Few = max(1, min(unknowns*5/8, points/2, 160))
	c.Points = min(256, batching.RoundUp(points))
}
