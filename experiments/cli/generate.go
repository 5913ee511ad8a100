package cli

import (
	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
)

func generateCommand(lab experiments.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "generate DATASET [key=value ...] --out DIR",
		Short:   "Write a preset's dataset as train.npy and test.npy",
		Example: "  fieldcast generate navier-stokes data.train=16 data.test=4 --out data",
		Args:    needsArgument,
	}
	out := outFlag(cmd, "the folder for the arrays")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := config.Load(args[0], args[1:]...)
		if err != nil {
			return err
		}
		return lab.Generate(cmd.Context(), c, *out)
	}
	return cmd
}
