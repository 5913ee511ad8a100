package keys

import (
	"strings"

	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Reference returns a table of the keys, with their values, bounds and meanings.
func (l List) Reference() tables.Table {
	table := tables.Table{Title: "Config keys", Header: []string{"key", "value", "must be", "meaning"}}
	for _, key := range l {
		var demands []string
		whole, items, _ := strings.Cut(key.rules, "dive")
		if key.isList() {
			whole = items
		}
		for rule := range strings.FieldsFuncSeq(whole, func(r rune) bool { return r == ',' }) {
			if name, parameter, _ := strings.Cut(rule, "="); name != "omitempty" {
				demands = append(demands, l.demand(key, name, parameter))
			}
		}
		table.Rows = append(table.Rows, []tables.Cell{
			tables.Label(key.Name), tables.Label(key.String()), tables.Label(strings.Join(demands, ", ")), tables.Label(key.Doc),
		})
	}
	return table
}
