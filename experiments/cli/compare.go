package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
)

func compareCommand(lab experiments.Lab) *cobra.Command {
	return trainingCommand(lab.Compare, &cobra.Command{
		Use:     "compare CONFIG [key=value ...] --out DIR",
		Short:   "Train and score each model, and print the table",
		Example: "  fieldcast compare diffusion-quick seed=1 --out runs/quick",
	})
}

func trainCommand(lab experiments.Lab) *cobra.Command {
	first := func(ctx context.Context, c config.Config, dir string) (*experiments.Results, error) {
		c.Train.TryGrid = false
		if len(c.Models) > 1 {
			fmt.Fprintf(lab.Log, "training %s, the first of %v: models=NAME chooses another\n", c.Models[0], c.Models)
			c.Models = c.Models[:1]
		}
		return lab.Compare(ctx, c, dir)
	}
	return trainingCommand(first, &cobra.Command{
		Use:     "train CONFIG [key=value ...] --out DIR",
		Short:   "Train and score one model",
		Example: "  fieldcast train diffusion models=dino score.splits=validation --out runs/dino",
	})
}

func trainingCommand(train func(context.Context, config.Config, string) (*experiments.Results, error), cmd *cobra.Command) *cobra.Command {
	out, format := outFlag(cmd, "the run's folder; the same command resumes it"), formatFlag(cmd)
	cmd.Args = needsArgument
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := config.Load(args[0], args[1:]...)
		if err != nil {
			return err
		}
		results, err := train(cmd.Context(), c, *out)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), results.Tables()...)
	}
	return cmd
}
