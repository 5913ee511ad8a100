package equivariant

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fieldcast/fieldcast/graphs"
)

// A Group is a symmetry of space, as the layers need it. A pose is one of its elements: a position,
// followed by whatever describes an orientation. Any value of PoseSize floats must be a valid pose.
//
// To write one, embed the nearest group that [NewGroup] returns, and replace the methods that differ.
// The methods that you keep do not call those that you replace.
type Group interface {
	// Dims returns the number of coordinates of a point.
	Dims() int
	// PoseSize returns the number of floats in a pose.
	PoseSize() int
	// TwistSize returns the number of ways in which a pose can move.
	TwistSize() int
	// Rotates reports whether poses have an orientation.
	Rotates() bool

	// Rotation returns a pose's orientation. Column k is the pose's k-th axis, in the domain's coordinates.
	Rotation(pose []float32) [3][3]float32
	// MovePoint returns the point that an element takes x to. It does not wrap periodic axes.
	MovePoint(element, x []float32) []float32
	// MovePose returns the group product element·pose.
	MovePose(element, pose []float32) []float32

	// Anchor returns the pose of a latent that starts at a position. It is oriented so that a turn
	// which permutes the anchors' positions permutes their poses too, as far as can be.
	Anchor(position []float64) []float32
	// Orbits takes anchors [anchor, pose] to a matrix [anchor, orbit] with a 1 in each row. Two share an orbit if a
	// symmetry of the domain exchanges them: a turn about its centre, or a shift by 1/repeats of a periodic axis.
	Orbits(anchors []float32, repeats int) []float32

	// Lift takes points [groups, axis, point] to the coordinates [groups, lift, point] in which their
	// invariants are linear. The last of those is 1. Points have no gradient.
	Lift(points graphs.Node) graphs.Node
	// Views takes poses [..., pose] to the matrices [..., invariant, lift] that take a lifted x to p⁻¹x.
	Views(poses graphs.Node) graphs.Node
	// Nearness takes poses [..., pose] to the rows [..., 1, lift] that take a lifted x to -|x - p|², up
	// to a term in x alone.
	Nearness(poses graphs.Node) graphs.Node
	// Frames takes poses [..., pose] to the rows [..., row, lift] that other poses view: the lifted
	// position, then each of the pose's axes if it has any.
	Frames(poses graphs.Node) graphs.Node
	// Velocity returns the rate of change [..., pose] of poses that move by twists [..., twist]:
	// speeds along and about each pose's own axes. It is equivariant if the twists are invariant.
	Velocity(poses, twists graphs.Node) graphs.Node
}

var registry = struct {
	sync.Mutex
	groups map[string]func(periodic []bool) (Group, error)
}{groups: map[string]func([]bool) (Group, error){}}

func init() {
	if err := errors.Join(
		RegisterGroup("translation", newTranslation), RegisterGroup("torus", newTorus), RegisterGroup("none", newTrivial),
		RegisterGroup("se2", newSE2), RegisterGroup("se3", newSE3),
	); err != nil {
		panic(err)
	}
}

// RegisterGroup makes a group known to [NewGroup], and so to every model that takes a group's name.
// Build is told which axes of a domain are periodic, and returns an error if the group does not suit it.
func RegisterGroup(name string, build func(periodic []bool) (Group, error)) error {
	registry.Lock()
	defer registry.Unlock()
	if name == "" || build == nil {
		return errors.New("a group needs a name and a function that builds it")
	}
	if registry.groups[name] != nil {
		return fmt.Errorf("there is a group %q already; choose another name", name)
	}
	registry.groups[name] = build
	return nil
}

// NewGroup returns a registered group, for a domain of 1 to 3 axes that are periodic or not. These are built in:
//
//   - "se2" and "se3": shifts and rotations of a plane or a space without periodic axes.
//   - "translation": shifts, which wrap around on periodic axes.
//   - "torus": the same, for a domain whose axes are all periodic.
//   - "none": no symmetry, for ablation. Poses are positions, and layers see absolute coordinates.
func NewGroup(name string, periodic []bool) (Group, error) {
	registry.Lock()
	build, names := registry.groups[name], slices.Sorted(maps.Keys(registry.groups))
	registry.Unlock()
	if build == nil {
		return nil, fmt.Errorf("there is no group %q; use one of %s", name, strings.Join(names, ", "))
	}
	if len(periodic) < 1 || len(periodic) > 3 {
		return nil, fmt.Errorf("a group acts on 1 to 3 axes, not %d", len(periodic))
	}
	return build(slices.Clone(periodic))
}
