package source

import (
	"cmp"
	"context"
	"errors"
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
	datasets.Set // of data.path
	open         []*formats.Data
	splits       map[solvers.Split][]datasets.Trajectory
	layouts      map[solvers.Split]datasets.Layout // of the splits with files of their own, whose grids may differ
	record       bool                              // whether data.path holds one trajectory, which is split in time

	throughValidation []datasets.Trajectory // the record up to the end of its validation split, or nil

	fingerprint string
	version1    bool // whether they are read and split as for a run of checkpoint version 1
}

// A reading says how a trained model bears on the way that data.path is read. At most one field is set.
type reading struct {
	version1 *datasets.Layout // of a run of checkpoint version 1, whose files are read and split as they were then
	tuned    *match.Training  // of a model that goes on training, in whose terms the data is needed
}

func (r reading) load(log progress.Log, options formats.Options) (*formats.Data, error) {
	if r.tuned != nil {
		return loadLike(log, options, *r.tuned)
	}
	options.Like = r.version1
	data, err := formats.Load(options)
	if err == nil {
		LogReading(log, options.Path, data)
	}
	return data, err
}

// openFiles reads the files, and fills in what the config leaves to them.
func openFiles(log progress.Log, c *config.Config, how reading) (*files, error) {
	d := &c.Data
	data, err := how.load(log, FileOptions(*d))
	if err != nil {
		return nil, err
	}
	s := &files{
		Set: data.Set, open: []*formats.Data{data}, splits: map[solvers.Split][]datasets.Trajectory{},
		layouts: map[solvers.Split]datasets.Layout{}, fingerprint: match.Fingerprint(&data.Set), version1: how.version1 != nil,
	}
	if err := s.split(log, c); err != nil {
		s.Close()
		return nil, err
	}
	if len(data.Seamless) > 0 && len(d.Periodic) == 0 && how.tuned == nil {
		log.Printf("the values join up from end to end: if the domain wraps around, say data.periodic=%s", strings.Join(data.Seamless, ","))
	}
	return s, nil
}

// split fills each split, from its own files or from data.path.
func (s *files) split(log progress.Log, c *config.Config) (err error) {
	d := &c.Data
	if d.Path, err = filepath.Abs(d.Path); err != nil { // so that the run opens from any folder
		return err
	}
	if err := s.readSeparate(log, d); err != nil {
		return err
	}
	if len(s.Trajectories) == 1 && d.Cut == 0 {
		return s.splitRecord(log, c)
	}
	all, err := s.arrange(d, c.Train.Validate)
	if err != nil {
		return err
	}
	s.splits[solvers.Train] = all[:d.Train]
	if d.ValidationPath == "" {
		s.splits[solvers.Validation] = all[d.Train:][:d.Validation]
	}
	if d.TestPath == "" {
		s.splits[solvers.Test] = all[len(all)-d.Test:]
	}
	_, frames := s.Outline()
	d.Supervised = cmp.Or(d.Supervised, max(Supervised(d, frames), d.History+1))
	log.Printf("split into %d train, %d validation and %d test trajectories; training sees the first %d of %d frames",
		d.Train, s.Count(solvers.Validation), s.Count(solvers.Test), Training(c, s).Frames, longest(s.splits[solvers.Train]))
	return nil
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
func (s *files) arrange(d *config.Data, validate bool) ([]datasets.Trajectory, error) {
	records, err := cut(d, s.Trajectories)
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
	if d.Seed == 0 || len(records) == 1 || d.TestPath != "" {
		return all, divide(d, len(all), validate)
	}
	sizes := *d
	if err := divide(&sizes, len(all), validate); err != nil {
		return nil, err
	}
	tested := 0 // pieces of the records that the test draws on
	for i := len(records) - 1; tested < sizes.Test && i > 0; i-- {
		tested += len(records[i])
	}
	if d.Test == 0 && d.Train+d.Validation+tested <= len(all) {
		d.Test = tested
	}
	if err := divide(d, len(all), validate); err != nil {
		return nil, err
	}
	if tested < d.Test || d.Train+tested > len(all) {
		return nil, fmt.Errorf("data.train=%d and data.test=%d would share a record that data.cut has cut: give 0 for both, or lower one", d.Train, d.Test)
	}
	return all, nil
}

// cut returns the pieces that data.cut makes of each trajectory, as far as data.frames keeps them.
func cut(d *config.Data, trajectories []datasets.Trajectory) ([][]datasets.Trajectory, error) {
	records := make([][]datasets.Trajectory, len(trajectories))
	for n, t := range trajectories {
		length := cmp.Or(d.Cut, len(t.Times))
		kept := min(length, cmp.Or(d.Frames, length))
		if kept <= d.History || length > len(t.Times) {
			return nil, fmt.Errorf("trajectory %d has too few frames (%d) to forecast from data.history=%d: "+
				"check data.axes, data.cut and data.frames, or leave it out with data.select.n", n, min(kept, len(t.Times)), d.History)
		}
		for first := 0; first+length <= len(t.Times); first += length {
			records[n] = append(records[n], t.Window(first, first+kept))
		}
	}
	return records, nil
}

// divide settles the sizes of the splits that share n trajectories. Under train.validate, one of a few is spared for validation.
func divide(d *config.Data, n int, validate bool) error {
	const few = 4
	var validation, test int
	if d.ValidationPath == "" {
		validation = d.Validation
	}
	if d.TestPath == "" {
		test = d.Test
	}
	if asked := []int{d.Train, validation, test}; slices.Max(asked) <= n {
		if d.TestPath == "" {
			d.Test = cmp.Or(test, max(1, min(n/10, n-d.Train-validation)))
			test = d.Test
		}
		if share := n / 10; d.ValidationPath == "" {
			if validate && n >= few {
				share = max(1, share)
			}
			d.Validation = cmp.Or(validation, max(0, min(share, n-max(1, d.Train)-test)))
			validation = d.Validation
		}
		if d.Train = cmp.Or(d.Train, max(1, n-validation-test)); d.Train+validation+test <= n {
			return nil
		}
	}
	return fmt.Errorf("data.train=%d, data.validation=%d and data.test=%d need more than the %d trajectories of %s: lower them, or give 0 for a share",
		d.Train, validation, test, n, d.Path)
}

// longest returns the most frames of any of the trajectories.
func longest(trajectories []datasets.Trajectory) (frames int) {
	for _, t := range trajectories {
		frames = max(frames, len(t.Times))
	}
	return frames
}

func (s *files) Outline() (layout datasets.Layout, frames int) {
	for _, split := range s.splits {
		frames = max(frames, longest(split))
	}
	return s.Layout, frames
}

func (s *files) Close() (err error) {
	for _, data := range s.open {
		err = errors.Join(err, data.Close())
	}
	return err
}

func (s *files) Count(split solvers.Split) int { return len(s.splits[split]) }
func (s *files) Check([]Part) error            { return nil }

func (s *files) Load(_ context.Context, p Part) (*datasets.Set, error) {
	set := &datasets.Set{Layout: s.Layout}
	if own, ok := s.layouts[p.Split]; ok {
		set.Layout = own
	}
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
