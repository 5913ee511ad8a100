// Package cli is the fieldcast command. A program that registers its own models, PDEs or groups and
// then calls [Main] has every command, with those among the choices.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Main runs the command that the program's arguments name. It exits with status 1 if that fails.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal saves a checkpoint; a second one kills
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "fieldcast:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	lab := experiments.Lab{Log: stderr, Command: append([]string{"fieldcast"}, args...)}
	root := &cobra.Command{
		Use:           "fieldcast",
		Short:         "Learn to forecast PDEs with equivariant neural fields",
		Version:       machine.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		compareCommand(lab),
		trainCommand(lab),
		evaluateCommand(lab),
		generateCommand(lab),
		sweepCommand(lab),
		reportCommand(),
		inspectCommand(lab),
		convertCommand(),
		predictCommand(lab),
		configCommand(),
	)
	root.SetArgs(args)
	out := &checkedWriter{Writer: stdout}
	root.SetOut(out)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil || out.err == nil {
		return err
	}
	return fmt.Errorf("the output is incomplete: %w", out.err)
}

// A checkedWriter remembers its first error, so that no command can overlook a full disk.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}

// needsArgument refuses a command that lacks its first argument.
func needsArgument(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("an argument is missing: write fieldcast %s", cmd.Use)
	}
	return nil
}

// outFlag gives a command the --out flag, which it then requires.
func outFlag(cmd *cobra.Command, usage string) *string {
	out := cmd.Flags().StringP("out", "o", "", usage)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *out == "" {
			return fmt.Errorf("--out is missing: write fieldcast %s", cmd.Use)
		}
		return nil
	}
	return out
}

// formatFlag gives a command the --format flag.
func formatFlag(cmd *cobra.Command) *tables.Format {
	format := tables.Text
	cmd.Flags().VarP((*formatValue)(&format), "format", "f", "how to print tables: text, markdown, csv, latex or json")
	return &format
}

// A formatValue is a table format as the value of a flag.
type formatValue tables.Format

func (f *formatValue) String() string { return string(*f) }
func (*formatValue) Type() string     { return "format" }

func (f *formatValue) Set(name string) error {
	*f = formatValue(strings.ToLower(name))
	return tables.Format(*f).Write(io.Discard) // refuses an unknown format
}

// logOf returns the log of a command's progress.
func logOf(cmd *cobra.Command) progress.Log { return progress.Log{Writer: cmd.ErrOrStderr()} }
