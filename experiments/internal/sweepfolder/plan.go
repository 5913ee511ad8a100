// Package sweepfolder reads and writes a sweep's folder: the plan in sweep.json, and what has become of each run.
package sweepfolder

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/models"
)

const (
	version     = 2
	planFile    = "sweep.json"
	failureFile = "failed.txt" // in a run's folder: the error that last stopped it
)

// A Plan is the list of a sweep's runs.
type Plan struct {
	Version int      `json:"version"`
	Command []string `json:"command"`
	Keys    []string `json:"keys"` // those that vary
	Runs    []Run    `json:"runs"`
	Dir     string   `json:"-"`

	saved bool // whether it is the folder's own plan, rather than one still to be merged with that
}

// A Run is one combination of values.
type Run struct {
	Name     string            `json:"name"`     // of its folder
	Varied   map[string]string `json:"varied"`   // the keys that vary, as the user wrote them
	Settings map[string]string `json:"settings"` // every config key, with absolute paths

	// Fingerprint identifies the content of the run's data files. It is empty if the run has none,
	// or was planned under version 1.
	Fingerprint string `json:"fingerprint,omitempty"`

	// AutoWorkers says that the user left the number of workers to the sweep.
	AutoWorkers bool `json:"auto_workers"`

	// Sized lists the settings that train.auto_size chose.
	Sized []string `json:"sized,omitempty"`

	config *config.Config // with this release's choice of sizes, while the sweep is being planned
}

// New returns a plan without runs, for a command line that writes to dir.
func New(dir string, command []string) *Plan {
	return &Plan{Version: version, Command: command, Dir: dir}
}

// Add appends a run with the given settings, and returns its place in p.Runs.
func (p *Plan) Add(settings map[string]string) (*Run, error) {
	run := Run{Varied: p.varied(settings), Settings: settings}
	if run.Name = folderName(p.Label(run)); p.find(run.Name) != nil {
		return nil, fmt.Errorf("%s comes up twice: list each value once, and put a list's items in brackets, as in data.grid=[32,32]", p.Label(run))
	}
	run.AutoWorkers = run.Workers() == 0
	err := run.makeAbsolute()
	p.Runs = append(p.Runs, run)
	return &p.Runs[len(p.Runs)-1], err
}

// varied picks out the settings of the keys that vary.
func (p *Plan) varied(settings map[string]string) map[string]string {
	values := map[string]string{}
	for _, key := range p.Keys {
		values[key] = settings[key]
	}
	return values
}

// ModelOf returns the model that a key belongs to, or "" if it applies to all.
func ModelOf(key string) string {
	section, _, _ := strings.Cut(key, ".")
	kind, _ := models.Find(section) // any other section gives the zero Kind
	return kind.Name
}

// Label spells out a run's values of the keys that vary.
func (p *Plan) Label(run Run) string {
	var pairs []string
	for _, key := range p.Keys {
		pairs = append(pairs, key+"="+run.Varied[key])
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

func (p *Plan) find(name string) *Run {
	if i := slices.IndexFunc(p.Runs, func(r Run) bool { return r.Name == name }); i >= 0 {
		return &p.Runs[i]
	}
	return nil
}

// Folder returns the path of a run's folder.
func (p *Plan) Folder(run Run) string { return filepath.Join(p.Dir, run.Name) }

// Checkpoints returns those of a run. If one is damaged it returns none, and leaves the run itself to say so.
func (p *Plan) Checkpoints(run Run) runfolder.Checkpoints {
	checkpoints, _ := runfolder.ReadCheckpoints(os.DirFS(p.Folder(run)), p.Folder(run))
	return checkpoints
}

// Is reports whether a folder holds a sweep.
func Is(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, planFile))
	return err == nil
}

// Open reads the sweep in a folder.
func Open(dir string) (*Plan, error) {
	p := &Plan{Dir: dir, saved: true}
	if err := folder.ReadJSON(filepath.Join(dir, planFile), version, p); err != nil {
		return nil, err
	}
	if len(p.Runs) == 0 || slices.ContainsFunc(p.Runs, func(r Run) bool { return !filepath.IsLocal(r.Name) || r.Settings == nil }) {
		return nil, fmt.Errorf("%s is damaged: delete it, and give the sweep's command again", filepath.Join(dir, planFile))
	}
	if p.Version == 1 {
		return p, p.upgrade()
	}
	return p, nil
}

// ContinueOld accepts a sweep that is already in the folder if p holds all its runs unchanged, on the same data.
// Runs that ask for no number of workers keep the old sweep's, and all keep the sizes that it chose.
func (p *Plan) ContinueOld() error {
	if !Is(p.Dir) {
		return nil
	}
	old, err := Open(p.Dir)
	if err != nil {
		return err
	}
	if runfolder.PredatesValidation(old.Runs[0].Settings) {
		for _, run := range p.Runs {
			delete(run.Settings, "train.validate")
		}
	}
	if err := p.keepOldSizes(old); err != nil {
		return err
	}
	for _, was := range old.Runs {
		run := p.find(was.Name)
		if run == nil {
			return fmt.Errorf("%s holds another sweep, with the run %s: choose another --out, or only add values", p.Dir, was.Name)
		}
		if err := p.checkSame(was, *run); err != nil {
			return err
		}
		if run.AutoWorkers {
			run.setWorkers(was.Workers())
		}
	}
	p.PinWorkers(old.Runs[len(old.Runs)-1].Workers())
	return nil
}

// checkSame refuses to go on with a stored run under settings or data that would change its results.
func (p *Plan) checkSame(was, run Run) error {
	before, err := config.FromValues(was.Settings)
	if err != nil {
		return err
	}
	now, err := config.FromValues(run.Settings)
	if err != nil {
		return err
	}
	before.Workers, before.Train.CheckpointEvery = now.Workers, now.Train.CheckpointEvery
	if was.Fingerprint != "" && was.Fingerprint == run.Fingerprint { // the same files may have moved
		before.Data.Path, before.Data.Initial = now.Data.Path, now.Data.Initial
		before.Data.ValidationPath, before.Data.TestPath = now.Data.ValidationPath, now.Data.TestPath
	}
	if err := folder.RefuseChange(p.Dir, "a sweep", keys.Of(&now).Differences(keys.Of(&before))); err != nil || !p.begun(was) {
		return err
	}
	return p.checkFingerprint(was, run.Fingerprint)
}

// begun reports whether any work has been done on a run.
func (p *Plan) begun(run Run) bool {
	return folder.Exists(filepath.Join(p.Folder(run), runfolder.ConfigFile))
}

// Update brings p up to date with the sweep's folder, applies a change to it, and records it there.
// Other processes are kept out meanwhile.
func (p *Plan) Update(ctx context.Context, change func()) error {
	if err := folder.Make(p.Dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.Dir, planFile+".lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	var before []byte
	if p.saved {
		stored, err := Open(p.Dir)
		if err != nil {
			return err
		}
		*p = *stored
		before, _ = json.Marshal(p) // strings and numbers always encode
	} else if err := p.ContinueOld(); err != nil { // again, as another process may have come first
		return err
	}
	change()
	if after, _ := json.Marshal(p); bytes.Equal(before, after) {
		return nil
	}
	err := folder.WriteJSON(filepath.Join(p.Dir, planFile), p)
	p.saved = err == nil
	return err
}

// An Outcome is what has become of a run.
type Outcome struct {
	Results *results.Results // nil unless it finished
	Failure string           // empty unless it failed
}

// Outcome reads what has become of a run.
func (p *Plan) Outcome(run Run) Outcome {
	if found, err := results.Read(p.Folder(run)); err == nil {
		return Outcome{Results: found}
	}
	failure, _ := os.ReadFile(filepath.Join(p.Folder(run), failureFile)) // no file is no failure
	return Outcome{Failure: string(failure)}
}

// SetFailure records the error that stopped a run, or clears it if that is nil.
func (p *Plan) SetFailure(run Run, cause error) error {
	path := filepath.Join(p.Folder(run), failureFile)
	if cause == nil {
		return os.RemoveAll(path)
	}
	if err := folder.Make(p.Folder(run)); err != nil {
		return err
	}
	return folder.WriteFile(path, []byte(cause.Error()))
}
