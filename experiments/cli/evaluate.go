package cli

import (
	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
)

func evaluateCommand(lab experiments.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "evaluate RUN [key=value ...] [--out DIR]",
		Short:   "Score a run's folder, a checkpoint or a preset's bundled weights",
		Example: "  fieldcast evaluate diffusion models=enf data.test_seed=7",
		Args:    needsArgument,
	}
	out, format := cmd.Flags().StringP("out", "o", "", "a folder for results.json and the figures"), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := experiments.Open(args[0])
		if err != nil {
			return err
		}
		results, err := lab.Evaluate(cmd.Context(), run, *out, args[1:]...)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), results.Tables()...)
	}
	return cmd
}
