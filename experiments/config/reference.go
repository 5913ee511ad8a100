package config

import (
	"strings"

	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Reference returns a table of c's keys, with their values, bounds and meanings.
func (c *Config) Reference() tables.Table {
	table := tables.Table{Title: "Config keys", Header: []string{"key", "value", "must be", "meaning"}}
	keys := c.Keys()
	for _, key := range keys {
		var demands []string
		whole, items, _ := strings.Cut(key.rules, "dive")
		if key.IsList() {
			whole = items
		}
		for rule := range strings.FieldsFuncSeq(whole, func(r rune) bool { return r == ',' }) {
			if name, parameter, _ := strings.Cut(rule, "="); name != "omitempty" {
				demands = append(demands, demand(keys, key, name, parameter))
			}
		}
		table.Rows = append(table.Rows, []tables.Cell{
			tables.Label(key.Name), tables.Label(key.String()), tables.Label(strings.Join(demands, ", ")), tables.Label(key.Doc),
		})
	}
	return table
}

// PresetTable returns a table of the presets.
func PresetTable() tables.Table {
	table := tables.Table{Title: "Presets", Header: []string{"name", "summary"}}
	for _, p := range Presets() {
		table.Rows = append(table.Rows, []tables.Cell{tables.Label(p.Name), tables.Label(p.Summary)})
	}
	return table
}
