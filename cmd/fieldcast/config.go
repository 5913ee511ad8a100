package main

import (
	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments/config"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config [CONFIG] [key=value ...]",
		Short:   "List the presets, or print a resolved config",
		Example: "  fieldcast config diffusion data.train=512 > mine.yaml\n  fieldcast config --keys",
	}
	keys, format := cmd.Flags().Bool("keys", false, "explain every key"), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c := config.Defaults()
		if len(args) > 0 {
			if c, err = config.Load(args[0], args[1:]...); err != nil {
				return err
			}
		}
		switch {
		case *keys:
			return format.Write(cmd.OutOrStdout(), c.Reference())
		case len(args) == 0:
			return format.Write(cmd.OutOrStdout(), config.PresetTable())
		}
		_, err = cmd.OutOrStdout().Write(c.YAML())
		return err
	}
	return cmd
}
