// Package presets holds the configs that come with the program.
package presets

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Open opens a preset's YAML.
func Open(name string) (fs.File, error) { return files.Open(strings.ToLower(name) + ".yaml") }

// Names lists the presets in alphabetical order.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	slices.Sort(names)
	return names
}

// Summary returns the comment on a preset's first line.
func Summary(name string) string {
	text, _ := files.ReadFile(name + ".yaml") // no preset has no summary
	first, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(strings.TrimPrefix(first, "#"))
}
