package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/export"
)

const predictHelp = `Forecast from the last frame of each trajectory in a data file.

  times=0:20:0.25     times since that frame, in the training data's unit: start:end:step
                      with the end, a list, or dates such as 2024-03-01T06:00
  grid=256x256        an even grid over the model's domain
  points=sites.csv    any points, in columns x, y and z or in an .npy file
  model=NAME          one of the run's models; by default the best on validation
  interval=true       add a 90% band, as NAME_lower and NAME_upper
  window=5            start from all readings of so many frames, if the model can
  parameters=nu:0.01  the model's parameters, if the input lacks them
  extrapolate=true    allow points and values far from those of training
  data.axes=NXY ...   how to read the input

By default the forecast is at the input's points, over the times that training saw.`

func predictCommand(lab experiments.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "predict RUN --input FILE [key=value ...] --out FILE",
		Short:   "Forecast from observations, at any points and times",
		Long:    predictHelp,
		Example: "  fieldcast predict runs/flow --input today.csv times=0:20:0.25 grid=256x256 --out forecast.nc",
		Args:    needsArgument,
	}
	input := cmd.Flags().StringP("input", "i", "", "the observations to start from, in any format that inspect reads")
	out, channel := outFlag(cmd, outputUsage), channelFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *input == "" {
			return fmt.Errorf("--input is missing: write fieldcast %s", cmd.Use)
		}
		query, err := parseQuery(*input, args[1:]...)
		if err != nil {
			return err
		}
		run, err := experiments.Open(args[0])
		if err != nil {
			return err
		}
		output := export.File{Path: *out, Channel: *channel}
		if err := output.Check(*input, query.Sites, run.Config.Data.Path, run.Config.Data.ValidationPath, run.Config.Data.TestPath); err != nil {
			return err
		}
		forecast, err := lab.Predict(cmd.Context(), run, query)
		if err != nil {
			return err
		}
		return output.Write(logOf(cmd), forecast)
	}
	return cmd
}
