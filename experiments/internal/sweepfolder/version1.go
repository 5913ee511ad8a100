package sweepfolder

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
)

// version1Sized lists the settings that train.auto_size could choose under version 1.
var version1Sized = []string{
	"enf-plus.few", "enf-plus.frequency", "enf-plus.latents", "enf-plus.many", "enf-plus.points",
	"enf-plus.ridge", "enf-plus.rollout", "enf-plus.width", "enf-plus.window",
}

// upgrade fills in what version 1 did not record. Its paths are as the user wrote them: each is taken
// to be the file that a run has read under that name, or else to start from the working folder.
func (p *Plan) upgrade() error {
	read := map[string]string{}
	for _, run := range p.Runs {
		if path := run.Settings["data.path"]; path != "" && !filepath.IsAbs(path) && p.begun(run) {
			c, err := config.Read(filepath.Join(p.Folder(run), runfolder.ConfigFile))
			if files, _ := filepath.Glob(c.Data.Path); err == nil && files != nil {
				read[path] = c.Data.Path
			}
		}
	}
	given := func(key string) bool {
		return slices.Contains(p.Keys, key) || slices.ContainsFunc(p.Command, func(arg string) bool { return strings.HasPrefix(arg, key+"=") })
	}
	for i := range p.Runs {
		run := &p.Runs[i]
		run.Varied, run.AutoWorkers = p.varied(run.Settings), !given("workers")
		if run.Settings["train.auto_size"] == "true" {
			run.Sized = slices.DeleteFunc(slices.Clone(version1Sized), given)
		}
		if path, found := read[run.Settings["data.path"]]; found {
			run.Settings["data.path"] = path
		}
		if err := run.makeAbsolute(); err != nil {
			return err
		}
	}
	p.Version = version
	return nil
}

// checkAgainstCheckpoints stands in for the fingerprint that a run of version 1 lacks. It refuses data
// that is not what the run's models were trained on.
func (p *Plan) checkAgainstCheckpoints(run Run) error {
	checkpoints := p.Checkpoints(run)
	c, err := config.FromValues(run.Settings)
	if err != nil || len(checkpoints) == 0 {
		return err
	}
	data, err := source.Reopen(context.Background(), progress.Log{}, &c, checkpoints)
	if err != nil {
		return err
	}
	return data.Close()
}
