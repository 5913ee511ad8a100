package sweep

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

const (
	baseBytes    = 1 << 30 // for the program, scoring and pictures
	maxDataBytes = 4 << 30 // data is mapped, so the system can page through more than this
	heapGrowth   = 2       // Go collects garbage when the heap has doubled
)

var memoryFlag = regexp.MustCompile(`^--mem(-per-cpu|-per-gpu)?(=|$)`)

// asksForMemory reports whether the user has given sbatch a request for memory, which allows no second one.
func asksForMemory(args []string) bool {
	return slices.ContainsFunc(args, memoryFlag.MatchString) ||
		os.Getenv("SBATCH_MEM_PER_NODE")+os.Getenv("SBATCH_MEM_PER_CPU")+os.Getenv("SBATCH_MEM_PER_GPU") != ""
}

// countsMemory reports whether the cluster knows its nodes' memory. If it was never told, it lists
// 1 MiB for each, and refuses any job that asks for more.
func countsMemory(ctx context.Context) bool {
	sizes, err := exec.CommandContext(ctx, "sinfo", "--noheader", "--exact", "--format=%m").Output()
	return err != nil || slices.ContainsFunc(strings.Fields(string(sizes)), func(size string) bool { return size != "1" })
}

// memory estimates the mebibytes that the largest of the runs with these indices takes.
func (s *Sweep) memory(ctx context.Context, indices []int) (int, error) {
	sizes := map[string]dataSize{} // by the settings that choose the data, so that each file is read once
	most := 0.0
	for _, i := range indices {
		c, err := config.FromValues(s.plan.Runs[i].Settings)
		if err != nil {
			return 0, err
		}
		key := fmt.Sprint(keys.Of(&c).In("data").Values(), keys.Of(&c).In("score").Values())
		size, known := sizes[key]
		if !known {
			if size, err = measureData(ctx, c, s.plan.Checkpoints(s.plan.Runs[i])); err != nil {
				return 0, err
			}
			sizes[key] = size
		}
		task := size.task
		task.Workers = c.Workers
		bytes := baseBytes + min(size.bytes, maxDataBytes)
		for _, name := range c.Models { // scoring holds them all at once
			kind, err := models.Find(name)
			if err != nil {
				return 0, err
			}
			need, err := kind.Check(c.Settings[name], task)
			if err != nil {
				return 0, err
			}
			bytes += heapGrowth * need
		}
		most = max(most, bytes)
	}
	return int(math.Ceil(most / (1 << 20))), nil
}

// A dataSize is what a run's memory depends on in its data.
type dataSize struct {
	task  models.Task
	bytes float64 // of all that is trained on or scored
}

func measureData(ctx context.Context, c config.Config, stored runfolder.Checkpoints) (dataSize, error) {
	data, err := source.Reopen(ctx, progress.Log{}, &c, stored)
	if err != nil {
		return dataSize{}, err
	}
	defer data.Close()
	size, training := dataSize{task: source.OutlineTask(&c, data)}, source.Training(&c, data)
	frameValues := kernels.Size(size.task.Layout.Grid) * size.task.Layout.Channels()
	if size.task.Layout.Grid == nil { // scattered points: the first frame stands for all
		first, err := data.Load(ctx, source.Part{Split: training.Split, Count: 1, Frames: 1})
		if err != nil {
			return size, err
		}
		frameValues = len(first.Trajectories[0].Frame(0))
	}
	for _, part := range append(source.Scored(&c, data), training) {
		size.bytes += 4 * float64(part.Count) * float64(part.Frames) * float64(frameValues)
	}
	return size, nil
}
