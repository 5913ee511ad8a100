// Package formats reads trajectories from the files that researchers keep them in, and writes them out.
package formats
