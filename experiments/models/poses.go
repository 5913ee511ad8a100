package models

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/equivariant"
)

// drawPoses converts poses, which start stride floats apart, to the data's units.
func (sp space) drawPoses(g equivariant.Group, latents []float32, stride int) []Pose {
	var poses []Pose
	for latent := range slices.Chunk(latents, stride) {
		var pose Pose
		rotation := g.Rotation(latent[:g.PoseSize()])
		for axis, centre := range sp.centre {
			x := float64(latent[axis])
			if sp.periodic[axis] {
				x = math.Remainder(x, 2)
			}
			pose.Position = append(pose.Position, float32(centre+sp.unit[axis]*x))
			if g.Rotates() {
				pose.Heading = append(pose.Heading, rotation[axis][0])
			}
		}
		poses = append(poses, pose)
	}
	return poses
}

// posedSpace returns the named group on a task's domain, and the space that suits it.
func posedSpace(task Task, group string) (equivariant.Group, space, error) {
	g, err := equivariant.NewGroup(group, newSpace(task, false).periodic)
	if err != nil {
		return g, space{}, fmt.Errorf("group: %w", err)
	}
	return g, newSpace(task, g.Rotates()), nil
}

// anchorGrid returns the most even grid of exactly count anchors, with more along longer axes.
func (sp space) anchorGrid(count int) []int {
	grid := slices.Repeat([]int{1}, len(sp.reach))
	for count > 1 {
		factor := count // its largest prime factor
		for f := 2; f*f <= factor; {
			if factor%f == 0 {
				factor /= f
			} else {
				f++
			}
		}
		widest := 0
		for axis := range grid {
			if sp.reach[axis]/float64(grid[axis]) > sp.reach[widest]/float64(grid[widest]) {
				widest = axis
			}
		}
		grid[widest], count = grid[widest]*factor, count/factor
	}
	return grid
}
