package config

import (
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// Suit gives enf-plus sizes for the data, if train.auto_size says so. A key that a preset, a file
// or an override has set keeps its value.
func (c *Config) Suit(layout datasets.Layout, points int) {
	if !c.Train.AutoSize {
		return
	}
	suited, latents := *c, 0
	if slices.Contains(c.given, "enf-plus.latents") {
		latents = c.Plus.Latents
	}
	suited.Plus = c.Plus.Suit(layout, points, latents)
	keys := c.Keys()
	for i, key := range suited.Keys() {
		if !slices.Contains(c.given, key.Name) {
			keys[i].value.Set(key.value)
		}
	}
}
