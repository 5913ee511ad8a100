package models

import (
	"math"

	"github.com/fieldcast/fieldcast/datasets"
)

// Suit returns c with sizes for data of the given layout and number of points in a frame.
// A positive latents is taken as given, and the other sizes follow from it.
func (c PlusSettings) Suit(layout datasets.Layout, points, latents int) PlusSettings {
	dims := layout.Dims()
	switch c.Latents, c.Width = 16, 16; {
	case dims == 1:
		// A line needs few numbers a latent, and more make the encoder's system nearly singular.
		c.Latents, c.Width, c.Ridge = min(max(points/8, 4), 32), 6, 1e-2
		c.Rollout = 9 // its steps are cheap, and fronts drift once they are past the trained length
	case dims == 3:
		c.Latents = 27
	case points < 256:
		c.Width = 8
	case points >= 2048 && layout.Grid != nil: // scattered points would cost a factorisation each
		c.Width = 32
	}
	if latents > 0 {
		c.Latents = latents
	}
	// Attention and its features resolve the distance between neighbouring anchors.
	side := math.Round(math.Pow(float64(c.Latents), 1/float64(dims)))
	c.Window, c.Frequency = 1.6/side, side
	unknowns := c.Latents * c.Width
	c.Many = min(5*unknowns/2, maxObserved)
	c.Few = max(1, min(unknowns*5/8, points/2, 160))
	c.Points = min(256, roundUp(points))
	return c
}
