package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/export"
)

const outputUsage = "the file to write: .nc, .npy, .npz or .csv, or a picture of the first trajectory, .png or .gif"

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
		file, err := parseFile(args[0], args[1:]...)
		if err != nil {
			return err
		}
		if err := lab.Inspect(cmd.OutOrStdout(), file); err != nil || *out == "" {
			return err
		}
		file.Select.N = cmp.Or(file.Select.N, ":1")
		return export.File{Path: *out, Channel: *channel}.Convert(logOf(cmd), file)
	}
	return cmd
}

func convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "convert FILE [key=value ...] --out FILE.npy",
		Short:   "Write a data file as float32 [trajectory, time, x, y, (z,) channel]",
		Example: "  fieldcast convert flow.mat data.axes=NXYT data.select.t=::2 --out flow.npy",
		Args:    needsArgument,
	}
	out, channel := outFlag(cmd, outputUsage), channelFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := parseFile(args[0], args[1:]...)
		if err != nil {
			return err
		}
		return export.File{Path: *out, Channel: *channel}.Convert(logOf(cmd), file)
	}
	return cmd
}
