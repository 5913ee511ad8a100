// Package bundled holds the trained weights that come with the program.
package bundled

import "embed"

// Files holds finished checkpoints as PRESET/MODEL.safetensors.
//
//go:embed */*.safetensors
var Files embed.FS
