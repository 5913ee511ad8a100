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
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// files is the source of trajectories that are read from files. They are split in order: training
// takes the first, validation the next and the test the last, so that a smaller test split leaves
// the others as they are.
type files struct {
	*formats.Data
	frames int // of the longest trajectory
	splits map[solvers.Split][]datasets.Trajectory

	fingerprint string
	version1    bool // whether they are read and split as for a run of checkpoint version 1
}

// openFiles reads the files, and fills in what the config leaves to them. A run of checkpoint
// version 1 gives its layout, to have them read and split as they were then.
func openFiles(log progress.Log, c *config.Config, version1 *datasets.Layout) (*files, error) {
	d := &c.Data
	options := FileOptions(*d)
	options.Like = version1
	data, err := formats.Load(options)
	if err != nil {
		return nil, err
	}
	if d.Path, err = filepath.Abs(d.Path); err != nil { // so that the run opens from any folder
		return nil, err
	}
	LogReading(log, d.Path, data)
	s := &files{Data: data, fingerprint: match.Fingerprint(&data.Set), version1: version1 != nil}
	all, err := s.arrange(d)
	if err != nil {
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

// LogReading says how a file was read, and what of it was left out or changed.
func LogReading(log progress.Log, path string, data *formats.Data) {
	shape, _ := formats.Shape(&data.Set)
	text := fmt.Sprintf("%s (%s): %d x %d frames of %s", filepath.Base(path), Origin(data), shape[0], shape[1], formats.Describe(data.Layout))
	if data.Missing > 0 {
		text += fmt.Sprintf("; missing values: %d", data.Missing)
	}
	log.Printf("%s", text)
	for _, note := range data.Notes {
		log.Printf("%s", note)
	}
}

// Origin names the format, the convention and the order of axes in which a file was read.
func Origin(data *formats.Data) string {
	return strings.Join(slices.DeleteFunc([]string{data.Format, data.Convention, data.Order}, func(s string) bool { return s == "" }), ", ")
}

// arrange cuts and shuffles the trajectories, and settles the sizes of the splits. The pieces of a
// record stay together and in order, since each says much about the next.
func (s *files) arrange(d *config.Data) ([]datasets.Trajectory, error) {
	records, err := s.cut(d)
	if err != nil {
		return nil, err
	}
	if s.version1 { // which shuffled the pieces
		records = slices.Collect(slices.Chunk(slices.Concat(records...), 1))
	}
	if d.Seed != 0 {
		rand.New(rand.NewPCG(d.Seed, 0)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	}
	all := slices.Concat(records...)
	if d.Seed == 0 || len(records) == 1 {
		return all, divide(d, len(all))
	}
	sizes := *d
	if err := divide(&sizes, len(all)); err != nil {
		return nil, err
	}
	tested := 0 // pieces of the records that the test draws on
	for i := len(records) - 1; tested < sizes.Test && i > 0; i-- {
		tested += len(records[i])
	}
	if d.Test == 0 && d.Train+d.Validation+tested <= len(all) {
		d.Test = tested
	}
	if err := divide(d, len(all)); err != nil {
		return nil, err
	}
	if tested < d.Test || d.Train+tested > len(all) {
		return nil, fmt.Errorf("data.train=%d and data.test=%d would share a record that data.cut has cut: give 0 for both, or lower one", d.Train, d.Test)
	}
	return all, nil
}

// cut returns the pieces that data.cut makes of each trajectory.
func (s *files) cut(d *config.Data) ([][]datasets.Trajectory, error) {
	records := make([][]datasets.Trajectory, len(s.Trajectories))
	for n, t := range s.Trajectories {
		length := cmp.Or(d.Cut, len(t.Times))
		kept := min(length, cmp.Or(d.Frames, length))
		if kept <= d.History || length > len(t.Times) {
			return nil, fmt.Errorf("trajectory %d has too few frames (%d) to forecast from data.history=%d: "+
				"check data.axes, data.cut and data.frames, or leave it out with data.select.n", n, min(kept, len(t.Times)), d.History)
		}
		for first := 0; first+length <= len(t.Times); first += length {
			records[n] = append(records[n], t.Window(first, first+length))
		}
		s.frames = max(s.frames, kept)
	}
	return records, nil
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

// FileOptions returns the options that read the file of a config's data.
func FileOptions(d config.Data) formats.Options {
	d.Step = d.FrameTime
	return d.Options
}
