package source

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// files is the source of trajectories that are read from files. They are split in order: training
// takes the first, validation the next and the test the last, so that a smaller test split leaves
// the others as they are.
type files struct {
	*formats.Data
	frames int // of the longest trajectory
	splits map[solvers.Split][]datasets.Trajectory
}

// openFiles reads the files, and fills in what the config leaves to them.
func openFiles(log progress.Log, c *config.Config) (*files, error) {
	d := &c.Data
	data, err := formats.Load(FileOptions(*d))
	if err != nil {
		return nil, err
	}
	if d.Path, err = filepath.Abs(d.Path); err != nil { // so that the run opens from any folder
		return nil, err
	}
	log.Printf("%s", Summarise(d.Path, data))
	s := &files{Data: data}
	all, err := s.pieces(d)
	if err != nil {
		return nil, err
	}
	if d.Seed != 0 {
		rand.New(rand.NewPCG(d.Seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	}
	if err := divide(d, len(all)); err != nil {
		return nil, err
	}
	s.splits = map[solvers.Split][]datasets.Trajectory{
		solvers.Train: all[:d.Train], solvers.Validation: all[d.Train:][:d.Validation], solvers.Test: all[len(all)-d.Test:],
	}
	d.Supervised = cmp.Or(d.Supervised, max(Supervised(d, s.frames), d.History+1))
	log.Printf("split into %d train, %d validation and %d test trajectories; training sees the first %d of %d frames",
		d.Train, d.Validation, d.Test, Supervised(d, s.frames), s.frames)
	if len(data.Seamless) > 0 && len(d.Periodic) == 0 {
		log.Printf("the values join up from end to end: if the domain wraps around, say data.periodic=%s", strings.Join(data.Seamless, ","))
	}
	return s, nil
}

// Summarise says in one line how a file was read.
func Summarise(path string, data *formats.Data) string {
	shape, _ := formats.Shape(&data.Set)
	text := fmt.Sprintf("%s (%s): %d x %d frames of %s", filepath.Base(path), Origin(data), shape[0], shape[1], formats.Describe(data.Layout))
	if data.Missing > 0 {
		text += fmt.Sprintf("; missing values: %d", data.Missing)
	}
	return text
}

// Origin names the format, the convention and the order of axes in which a file was read.
func Origin(data *formats.Data) string {
	return strings.Join(slices.DeleteFunc([]string{data.Format, data.Convention, data.Order}, func(s string) bool { return s == "" }), ", ")
}

// pieces returns the trajectories as data.cut and data.frames trim them.
func (s *files) pieces(d *config.Data) (all []datasets.Trajectory, err error) {
	for n, t := range s.Trajectories {
		length := cmp.Or(d.Cut, len(t.Times))
		kept := min(length, cmp.Or(d.Frames, length))
		if kept <= d.History || length > len(t.Times) {
			return nil, fmt.Errorf("trajectory %d has too few frames (%d) to forecast from data.history=%d: "+
				"check data.axes, data.cut and data.frames, or leave it out with data.select.n", n, min(kept, len(t.Times)), d.History)
		}
		for first := 0; first+length <= len(t.Times); first += length {
			all = append(all, t.Window(first, first+kept))
		}
		s.frames = max(s.frames, kept)
	}
	return all, nil
}

// divide settles the sizes of the splits of n trajectories.
func divide(d *config.Data, n int) error {
	if n < 2 {
		return fmt.Errorf("%s holds one trajectory, and the test needs another: cut it into pieces, as with data.cut=20, or check data.axes", d.Path)
	}
	asked := []int{d.Train, d.Validation, d.Test}
	if slices.Max(asked) < n {
		d.Test = cmp.Or(d.Test, max(1, min(n/10, n-d.Train-d.Validation)))
		d.Validation = cmp.Or(d.Validation, max(0, min(n/10, n-max(1, d.Train)-d.Test)))
		if d.Train = cmp.Or(d.Train, max(1, n-d.Validation-d.Test)); d.Train+d.Validation+d.Test <= n {
			return nil
		}
	}
	return fmt.Errorf("data.train=%d, data.validation=%d and data.test=%d need more than the %d trajectories of %s: lower them, or give 0 for a share",
		asked[0], asked[1], asked[2], n, d.Path)
}

func (s *files) Outline() (datasets.Layout, int) { return s.Layout, s.frames }
func (s *files) Count(split solvers.Split) int   { return len(s.splits[split]) }
func (s *files) Check([]Part) error              { return nil }

func (s *files) Load(_ context.Context, p Part) (*datasets.Set, error) {
	set := &datasets.Set{Layout: s.Layout}
	for _, t := range s.splits[p.Split][:p.Count] {
		set.Trajectories = append(set.Trajectories, t.Window(0, min(p.Frames, len(t.Times))))
	}
	return set, nil
}

// CheckLayout refuses data that a trained model cannot take.
func CheckLayout(data, trained datasets.Layout) error {
	if data.Dims() != trained.Dims() || data.Channels() != trained.Channels() || len(data.Parameters) != len(trained.Parameters) {
		return fmt.Errorf("the file holds %s, and the model was trained on %s: choose the same with data.fields, data.axes and data.select",
			formats.Describe(data), formats.Describe(trained))
	}
	return nil
}

// FileOptions returns the options that read the file of a config's data.
func FileOptions(d config.Data) formats.Options {
	d.Step = d.FrameTime
	return d.Options
}
