package cli

import (
	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments/report"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report DIR",
		Short:   "Write DIR/report.html for a run or a sweep, and print its tables",
		Example: "  fieldcast report runs/quick --format latex",
		Args:    cobra.MatchAll(needsArgument, cobra.ExactArgs(1)),
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		page, tables, err := report.Write(args[0])
		if err != nil {
			return err
		}
		logOf(cmd).Printf("wrote %s", page)
		return format.Write(cmd.OutOrStdout(), tables...)
	}
	return cmd
}
