// Package solvers generates datasets by solving PDEs.
//
// [Defaults] gives a PDE's [Settings], and a [Request] asks for some of its trajectories:
// [Request.Generate] returns them in memory, [Request.Load] maps them from a disk cache and
// [Request.Stream] hands them over one at a time. A trajectory depends on the settings, the split,
// the seed and its index, and not on how many trajectories or frames are asked for or on the number
// of cores. [Register] adds a PDE.
package solvers
