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
	Domain    datasets.Domain
	Augmenter batching.Augmenter
}

// NewSpace returns the space of a model that trains with the given symmetries, and whose poses may rotate.
func NewSpace(task models.Task, rotates bool, generators []datasets.Symmetry) (sp Space, err error) {
	sp = Space{task, task.Layout.Domain(rotates), batching.Augmenter{Layout: task.Layout, Generators: generators, Seed: task.Seed}}
	if rotates || sp.Augmenter.Turns() {
		sp.Scale.Mean, sp.Scale.Spread, err = batching.Isotropic(task.Layout, task.Scale.Mean, task.Scale.Spread)
	}
	return sp, err
}

// NewGroup returns the named group on a layout's domain.
func NewGroup(name string, l datasets.Layout) (equivariant.Group, error) {
	var periodic []bool
	for _, axis := range l.Axes {
		periodic = append(periodic, axis.Periodic)
	}
	g, err := equivariant.NewGroup(name, periodic)
	if err != nil {
		return nil, fmt.Errorf("group: %w", err)
	}
	return g, nil
}

// Anchors returns count evenly spread poses, [latent, pose].
func (sp Space) Anchors(g equivariant.Group, count int) []float32 {
	var poses []float32
	for _, position := range sp.Domain.Anchors(count) {
		poses = append(poses, g.Anchor(position)...)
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
func HasVectors(l datasets.Layout) bool {
	return slices.ContainsFunc(l.Fields, func(f datasets.Field) bool { return f.Vector })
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
	return Observed(sp.Seed, sp.Count(seen.Points))
}

// Observed chooses up to MaxObserved of count points, the same ones for a seed.
func Observed(seed uint64, count int) []int {
	if count <= MaxObserved {
		return batching.Range(0, count)
	}
	return shuffle(seed, count)[:MaxObserved]
}

// Shuffle returns the fixed order in which a forecast takes some of count points.
func (sp Space) Shuffle(count int) []int { return shuffle(sp.Seed, count) }

func shuffle(seed uint64, count int) []int { return graphs.Random(seed, "observed", 0).Perm(count) }

// KnownPlaces returns the points that a plan needs room for, to fit the known fields of any of the requests.
func (sp Space) KnownPlaces(requests []models.Request) int {
	if _, fields := sp.KnownCounts(); fields == 0 {
		return 0
	}
	most := 0
	for _, r := range requests {
		most = max(most, sp.Count(r.Seen.Known.Points))
	}
	return min(most, MaxObserved)
}
