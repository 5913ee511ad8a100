package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/models"
)

const (
	version  = 1
	planFile = "sweep.json"
	maxRuns  = 1000 // also the size of Slurm's job arrays, unless a site changes it
)

// A Sweep is a list of runs.
type Sweep struct {
	Version int      `json:"version"`
	Command []string `json:"command"`
	Keys    []string `json:"keys"` // those that vary
	Runs    []Run    `json:"runs"`
	Dir     string   `json:"-"`

	saved bool
}

// A Run is one combination of values.
type Run struct {
	Name     string            `json:"name"`     // of its folder
	Settings map[string]string `json:"settings"` // every config key
}

// Plan returns the sweep that overrides such as "seed=0,1,2" describe, having checked every run of it.
// It writes nothing. Commas separate values, except inside brackets or after a backslash:
// "models=[enf,dino]" sets a list, and "models=[enf],[enf,dino]" sweeps two.
func Plan(lab experiments.Lab, dir, source string, overrides ...string) (*Sweep, error) {
	base, err := config.Read(source)
	if err != nil {
		return nil, err
	}
	s := &Sweep{Version: version, Command: lab.Command, Dir: dir}
	combinations, err := s.expand(&base, overrides)
	if err != nil {
		return nil, err
	}
	var trained []string
	for _, combination := range combinations {
		c, err := base.With(combination...)
		if err != nil {
			return nil, err
		}
		c.Train.Subsets = nil // a sweep varies data.train itself
		run := Run{Settings: c.Values()}
		label := s.Label(run)
		if run.Name = folderName(label); s.find(run.Name) != nil {
			return nil, fmt.Errorf("%s comes up twice: list each value once, and put a list's items in brackets, as in data.grid=[32,32]", label)
		}
		if err := lab.Check(c); err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
		s.Runs, trained = append(s.Runs, run), append(trained, c.Models...)
	}
	for _, key := range s.Keys {
		if model := modelOf(key); model != "" && !slices.Contains(trained, model) {
			return nil, fmt.Errorf("%s varies, but no run trains %s: add it to models", key, model)
		}
	}
	return s, s.continueOld()
}

// modelOf returns the model that a key belongs to, or "" if it applies to all.
func modelOf(key string) string {
	section, _, _ := strings.Cut(key, ".")
	kind, _ := models.Find(section) // any other section gives the zero Kind
	return kind.Name
}

// expand sets the keys that vary, and returns the overrides of each run. The last key runs fastest.
func (s *Sweep) expand(base *config.Config, overrides []string) ([][]string, error) {
	combinations := [][]string{nil}
	var given []string
	for _, override := range overrides {
		key, text, err := base.Split(override)
		if err != nil {
			return nil, err
		}
		if slices.Contains(given, key.Name) {
			return nil, fmt.Errorf("%s is given twice: list all its values at once, as %[1]s=a,b", key.Name)
		}
		given = append(given, key.Name)
		values := splitValues(text)
		if len(values) > 1 {
			s.Keys = append(s.Keys, key.Name)
		}
		if len(combinations)*len(values) > maxRuns {
			return nil, fmt.Errorf("%s takes the sweep past %d runs: list fewer values, or make several sweeps", key.Name, maxRuns)
		}
		var longer [][]string
		for _, combination := range combinations {
			for _, value := range values {
				longer = append(longer, append(slices.Clone(combination), key.Name+"="+value))
			}
		}
		combinations = longer
	}
	return combinations, nil
}

// A value is a run of bracketed lists, escaped commas and other characters.
var valuePattern = regexp.MustCompile(`(?:\[[^]]*]|\\,|[^,])+`)

func splitValues(text string) []string {
	values := valuePattern.FindAllString(text, -1)
	for i, value := range values {
		values[i] = strings.ReplaceAll(value, `\,`, ",")
	}
	if values == nil {
		return []string{""}
	}
	return values
}

// Label spells out a run's values of the keys that vary.
func (s *Sweep) Label(run Run) string {
	var pairs []string
	for _, key := range s.Keys {
		pairs = append(pairs, key+"="+run.Settings[key])
	}
	return cmp.Or(strings.Join(pairs, ","), "run")
}

var unportable = regexp.MustCompile(`[^a-z0-9=,._-]+|\.$`)

// folderName makes a label safe on every file system. A hash keeps apart labels that lose characters.
func folderName(label string) string {
	name := unportable.ReplaceAllString(label, "_")
	if name = name[:min(len(name), 100)]; name == label {
		return name
	}
	hash := sha256.Sum256([]byte(label))
	return fmt.Sprintf("%s-%x", name, hash[:4])
}

func (s *Sweep) find(name string) *Run {
	if i := slices.IndexFunc(s.Runs, func(r Run) bool { return r.Name == name }); i >= 0 {
		return &s.Runs[i]
	}
	return nil
}

// Folder returns the path of a run's folder.
func (s *Sweep) Folder(run Run) string { return filepath.Join(s.Dir, run.Name) }

// Is reports whether a folder holds a sweep.
func Is(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, planFile))
	return err == nil
}

// Open reads the sweep in a folder.
func Open(dir string) (*Sweep, error) {
	s := &Sweep{Dir: dir, saved: true}
	if err := experiments.ReadJSON(filepath.Join(dir, planFile), version, s); err != nil {
		return nil, err
	}
	if len(s.Runs) == 0 || slices.ContainsFunc(s.Runs, func(r Run) bool { return !filepath.IsLocal(r.Name) }) {
		return nil, fmt.Errorf("%s is damaged: delete it, and give the sweep's command again", filepath.Join(dir, planFile))
	}
	return s, nil
}

// continueOld accepts a sweep that is already in the folder if s holds all its runs unchanged.
// Runs that ask for no number of workers keep the old sweep's.
func (s *Sweep) continueOld() error {
	if !Is(s.Dir) {
		return nil
	}
	old, err := Open(s.Dir)
	if err != nil {
		return err
	}
	for _, was := range old.Runs {
		run := s.find(was.Name)
		if run == nil {
			return fmt.Errorf("%s holds another sweep, with the run %s: choose another --out, or only add values", s.Dir, was.Name)
		}
		before, err := config.FromValues(was.Settings)
		if err != nil {
			return err
		}
		now, err := config.FromValues(run.Settings)
		if err != nil {
			return err
		}
		before.Workers, before.Train.CheckpointEvery = now.Workers, now.Train.CheckpointEvery
		if err := experiments.RefuseChange(s.Dir, "a sweep", now.Differences(&before)); err != nil {
			return err
		}
	}
	s.pinWorkers(workersOf(old.Runs[0]))
	return nil
}

func workersOf(run Run) int {
	workers, _ := strconv.Atoi(run.Settings["workers"]) // anything else counts as 0
	return workers
}

// pinWorkers gives that many workers to the runs that would take every core of whichever machine they
// land on. Results depend on the number, and should not depend on the machine.
func (s *Sweep) pinWorkers(workers int) {
	for _, run := range s.Runs {
		if workersOf(run) == 0 {
			run.Settings["workers"] = strconv.Itoa(workers)
		}
	}
}

// save records the plan in the sweep's folder.
func (s *Sweep) save(ctx context.Context) error {
	if s.saved {
		return nil
	}
	if err := experiments.MakeFolder(s.Dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Dir, planFile+".lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if err := s.continueOld(); err != nil { // again, as another process may have come first
		return err
	}
	s.pinWorkers(runtime.GOMAXPROCS(0))
	return experiments.WriteJSON(filepath.Join(s.Dir, planFile), s)
}
