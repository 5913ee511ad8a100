package main

import (
	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
)

const outputUsage = "the file to write: .npy, .npz or .csv, or a picture of the first trajectory, .png or .gif"

func channelFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("channel", "", "the channel that a picture shows (default the first)")
}

func inspectCommand(lab experiments.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect FILE [key=value ...] [--out FILE.png]",
		Short:   "Print what a data file holds, and a config to start from",
		Example: "  fieldcast inspect flow.h5 --out first.png",
		Args:    needsArgument,
	}
	out, channel := cmd.Flags().StringP("out", "o", "", "a picture of the first trajectory: .png or .gif"), channelFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := experiments.ParseFile(args[0], args[1:]...)
		if err != nil {
			return err
		}
		return lab.Inspect(cmd.OutOrStdout(), file, experiments.Output{Path: *out, Channel: *channel})
	}
	return cmd
}

func convertCommand(lab experiments.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "convert FILE [key=value ...] --out FILE.npy",
		Short:   "Write a data file as float32 [trajectory, time, x, y, (z,) channel]",
		Example: "  fieldcast convert flow.mat data.axes=NXYT data.select.t=::2 --out flow.npy",
		Args:    needsArgument,
	}
	out, channel := outFlag(cmd, outputUsage), channelFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		file, err := experiments.ParseFile(args[0], args[1:]...)
		if err != nil {
			return err
		}
		return lab.Convert(file, experiments.Output{Path: *out, Channel: *channel})
	}
	return cmd
}
