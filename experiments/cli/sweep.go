package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/sweepfolder"
	"github.com/fieldcast/fieldcast/experiments/sweep"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

func sweepCommand(lab experiments.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep CONFIG key=a,b,c ... --out DIR",
		Short: "Run every combination of the listed values, and print the table",
		Example: "  fieldcast sweep diffusion-quick data.train=64,256 seed=0,1,2 --out runs/sizes\n" +
			"  fieldcast sweep runs/sizes    # go on with that sweep",
		Args: needsArgument,
	}
	var shard sweep.Shard
	var slurm sweep.Slurm
	flags, format := cmd.Flags(), formatFlag(cmd)
	out := flags.StringP("out", "o", "", "the sweep's folder; the same command resumes it")
	dryRun := flags.Bool("dry-run", false, "show the runs and their estimated time, and start none")
	launcher := flags.String("launcher", "local", "where to run: local or slurm")
	flags.Var((*shardValue)(&shard), "shard", "do only every n-th run, from the i-th")
	flags.StringVar(&slurm.Partition, "partition", "", "slurm: the partition")
	flags.StringVar(&slurm.Time, "time", "", "slurm: the time limit, at which a task saves and is queued again")
	flags.IntVar(&slurm.CPUs, "cpus", 0, "slurm: CPUs for each task (default: workers, or 1)")
	flags.StringVar(&slurm.Memory, "mem", "", "slurm: memory for each task, as in 16G (default: an estimate)")
	flags.StringArrayVar(&slurm.Extra, "sbatch", nil, "slurm: one more argument for sbatch, as in --sbatch=--account=lab")
	flags.BoolVar(&slurm.Wait, "wait", false, "slurm: wait for the job, and print the table")
	task := flags.Bool("slurm-task", false, "be a task of the job that --launcher slurm submits")
	flags.Lookup("slurm-task").Hidden = true

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *launcher != "slurm" && (*launcher != "local" || slices.ContainsFunc([]string{"partition", "time", "cpus", "mem", "sbatch", "wait"}, flags.Changed)) {
			return errors.New("--launcher must be local or slurm, and slurm for --partition, --time, --cpus, --mem, --sbatch and --wait")
		}
		ctx := cmd.Context()
		s, err := openSweep(ctx, lab, *out, args)
		if err != nil {
			return err
		}
		switch {
		case *task:
			return s.RunTask(ctx, lab)
		case *dryRun:
			plan, err := s.DryRun(ctx, shard)
			if err != nil {
				return err
			}
			return format.Write(cmd.OutOrStdout(), plan)
		case *launcher == "slurm":
			if err = submit(ctx, lab, s, shard, slurm); !slurm.Wait || err != nil && !errors.Is(err, sweep.ErrUnfinished) {
				return err
			}
		default:
			if err = s.Execute(ctx, lab, shard); ctx.Err() != nil || !sweepfolder.Is(cmp.Or(*out, args[0])) {
				return err
			}
		}
		return cmp.Or(err, printSweep(cmd.OutOrStdout(), *format, cmp.Or(*out, args[0])))
	}
	return cmd
}

func submit(ctx context.Context, lab experiments.Lab, s *sweep.Sweep, shard sweep.Shard, slurm sweep.Slurm) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return s.Submit(ctx, lab, shard, slurm, program)
}

func printSweep(w io.Writer, format tables.Format, dir string) error {
	plan, err := sweepfolder.Open(dir)
	if err != nil {
		return err
	}
	summary, err := plan.Summarise()
	if err != nil {
		return err
	}
	return format.Write(w, summary.Table())
}

func openSweep(ctx context.Context, lab experiments.Lab, out string, args []string) (*sweep.Sweep, error) {
	switch {
	case out != "":
		return sweep.Plan(ctx, lab, out, args[0], args[1:]...)
	case len(args) == 1 && sweepfolder.Is(args[0]):
		return sweep.Open(args[0])
	}
	return nil, errors.New("--out is missing: write fieldcast sweep CONFIG key=a,b,c ... --out DIR")
}

// A shardValue is a shard as the value of a flag.
type shardValue sweep.Shard

func (s *shardValue) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the kind of flag.
func (*shardValue) Type() string { return "i/n" }

// Set reads a shard such as "2/8".
func (s *shardValue) Set(text string) error {
	if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Count < 1 || s.Index < 0 || s.Index > s.Count {
		return errors.New("write i/n, with i from 1 to n or from 0 to n-1")
	}
	return nil
}
