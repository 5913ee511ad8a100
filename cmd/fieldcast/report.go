package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/report"
)

func reportCommand(lab experiments.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report DIR",
		Short:   "Write DIR/report.html for a run or a sweep, and print its tables",
		Example: "  fieldcast report runs/quick --format latex",
		Args:    cobra.MatchAll(needsArgument, cobra.ExactArgs(1)),
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tables, err := report.Write(args[0])
		if err != nil {
			return err
		}
		lab.Logf("wrote %s", filepath.Join(args[0], report.File))
		return format.Write(cmd.OutOrStdout(), tables...)
	}
	return cmd
}
