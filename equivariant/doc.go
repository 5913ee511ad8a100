// Package equivariant holds layers that respect a symmetry group: poses and their group action,
// the equivariant cross-attention field, and message passing between posed latents.
//
// Space is scaled so that the domain lies in [-1, 1] on each axis, and a periodic axis has period 2.
// A latent is a pose and an appearance. The group moves the pose and leaves the appearance alone.
//
// What makes the layers short is that, for every group, the invariants of a point x and a pose p are
// linear in a lifted x, such as (x, 1), or (cos πx, sin πx, 1) on a periodic axis.
// A [Group] supplies the lift and the matrices, and no layer knows which group it serves.
package equivariant
