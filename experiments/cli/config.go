package cli

import (
	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/presets"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config [CONFIG] [key=value ...]",
		Short:   "List the presets, or print a resolved config",
		Example: "  fieldcast config diffusion data.train=512 > mine.yaml\n  fieldcast config --keys",
	}
	explain, format := cmd.Flags().Bool("keys", false, "explain every key"), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c := config.Defaults()
		if len(args) > 0 {
			if c, err = config.Load(args[0], args[1:]...); err != nil {
				return err
			}
		}
		switch {
		case *explain:
			return format.Write(cmd.OutOrStdout(), keys.Of(&c).Reference())
		case len(args) == 0:
			return format.Write(cmd.OutOrStdout(), presetTable())
		}
		_, err = cmd.OutOrStdout().Write(keys.Of(&c).YAML())
		return err
	}
	return cmd
}

func presetTable() tables.Table {
	table := tables.Table{Title: "Presets", Header: []string{"name", "summary"}}
	for _, name := range presets.Names() {
		table.Rows = append(table.Rows, []tables.Cell{tables.Label(name), tables.Label(presets.Summary(name))})
	}
	return table
}
