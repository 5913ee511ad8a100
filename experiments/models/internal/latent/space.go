package latent

import (
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
)

// A Space converts between the data's units and a model's, in which the domain lies within ±1,
// values have unit size and frames are about 1 apart.
type Space struct {
	models.Task
	Domain datasets.Domain
}

// PosedSpace returns the named group on a task's domain, and the space that suits it.
func PosedSpace(task models.Task, group string) (equivariant.Group, Space, error) {
	var periodic []bool
	for _, axis := range task.Layout.Axes {
		periodic = append(periodic, axis.Periodic)
	}
	g, err := equivariant.NewGroup(group, periodic)
	if err != nil {
		return g, Space{}, fmt.Errorf("group: %w", err)
	}
	return g, Space{task, task.Layout.Domain(g.Rotates())}, nil
}

// Anchors returns count evenly spread poses, [latent, pose].
func (sp Space) Anchors(g equivariant.Group, count int) []float32 {
	var poses []float32
	for _, position := range sp.Domain.Anchors(count) {
		poses = append(poses, anchorAt(g, position)...)
	}
	return poses
}

// Poses converts poses, which start stride floats apart, to the data's units.
func (sp Space) Poses(g equivariant.Group, latents []float32, stride int) []models.Pose {
	var poses []models.Pose
	for latent := range slices.Chunk(latents, stride) {
		pose, rotation := models.Pose{Position: sp.Domain.Point(latent[:g.Dims()])}, g.Rotation(latent[:g.PoseSize()])
		for axis := 0; g.Rotates() && axis < g.Dims(); axis++ {
			pose.Heading = append(pose.Heading, rotation[axis][0])
		}
		poses = append(poses, pose)
	}
	return poses
}

// HasVectors reports whether any field is a vector.
func (sp Space) HasVectors() bool {
	return slices.ContainsFunc(sp.Layout.Fields, func(f datasets.Field) bool { return f.Vector })
}

// Count returns the number of points [point, axis].
func (sp Space) Count(points []float32) int { return len(points) / sp.Layout.Dims() }

// embed sets dst [axis, place] to the positions of points [point, axis]. Places that are left over get 0.
func (sp Space) embed(dst, points []float32) {
	dims, positions := sp.Layout.Dims(), sp.Domain.Embed(points)
	clear(dst)
	for axis := range dims {
		row := batching.Slot(dst, axis, len(dst)/dims)
		for i := range len(positions) / dims {
			row[i] = positions[i*dims+axis]
		}
	}
}

// newContext returns a port [batch, parameter], whose node is nil if the data has no parameters.
func (sp Space) newContext(s graphs.Scope, batch int) graphs.Port {
	if len(sp.Layout.Parameters) == 0 {
		return graphs.Port{}
	}
	return s.Input(batch, len(sp.Layout.Parameters))
}

// setContext fills a trajectory's slot of such a port.
func (sp Space) setContext(context graphs.Port, index int, t datasets.Trajectory) {
	sp.Scale.NormaliseParameters(batching.Slot(context.Data, index, len(t.Parameters)), t.Parameters)
}

// MaxObserved is the most points that a closed-form fit uses: many times its unknowns, and a bound on its memory.
const MaxObserved = 16384

// PlacesFor returns the points that a plan needs room for, to fit any of the requests.
func (sp Space) PlacesFor(requests []models.Request) int {
	most := 0
	for _, r := range requests {
		most = max(most, sp.Count(r.Seen.Points))
	}
	return batching.RoundUp(min(most, MaxObserved))
}

// Observed chooses the points of an observation that such a fit uses.
func (sp Space) Observed(seen datasets.Trajectory) []int {
	count := sp.Count(seen.Points)
	if count <= MaxObserved {
		return batching.Range(0, count)
	}
	return graphs.Random(sp.Seed, "observed", 0).Perm(count)[:MaxObserved]
}

// anchorAt returns the pose of an anchor: it is the last cell of a grid of two whose cell centres are ±position.
func anchorAt(g equivariant.Group, position []float64) []float32 {
	reach := slices.Clone(position)
	for i := range reach {
		reach[i] *= 2
	}
	poses := g.Anchors(slices.Repeat([]int{2}, len(reach)), reach)
	return poses[len(poses)-g.PoseSize():]
}
