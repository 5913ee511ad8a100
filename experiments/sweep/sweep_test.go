package sweep

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func TestMain(m *testing.M) { toytest.Main(m) }

// plan returns a tiny sweep. A key in overrides takes the place of the toy's own.
func plan(dir string, overrides ...string) (*Sweep, error) {
	fixed := slices.DeleteFunc(toytest.Overrides("score.splits=[test]"), func(standard string) bool {
		key, _, _ := strings.Cut(standard, "=")
		return slices.ContainsFunc(overrides, func(o string) bool { return strings.HasPrefix(o, key+"=") })
	})
	return Plan(context.Background(), experiments.Lab{}, dir, "diffusion", append(fixed, overrides...)...)
}

func execute(t *testing.T, dir string, overrides ...string) *Sweep {
	t.Helper()
	s, err := plan(dir, overrides...)
	if err == nil {
		err = s.Execute(t.Context(), experiments.Lab{}, Shard{})
	}
	if err != nil {
		t.Error(err)
	}
	return s
}

func countSteps(t *testing.T) *atomic.Int64 {
	var steps atomic.Int64
	toytest.OnStep = func(int) { steps.Add(1) }
	t.Cleanup(func() { toytest.OnStep = nil })
	return &steps
}

func TestPlan(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "sweep")
	s, err := plan(dir, "models=[toy],[toy,mean]", "seed=0,1", "score.observed=[1,0.25]")
	if err != nil {
		t.Fatal(err)
	}
	last := s.plan.Runs[len(s.plan.Runs)-1]
	if len(s.plan.Runs) != 4 || s.plan.Label(last) != "models=[toy, mean],seed=1" || last.Settings["score.observed"] != "[1, 0.25]" {
		t.Errorf("got %d runs over %v, the last %s", len(s.plan.Runs), s.plan.Keys, s.plan.Label(last))
	}
	if got := splitValues(`a\,b,[c,d]`); !slices.Equal(got, []string{"a,b", "[c,d]"}) {
		t.Errorf("got the values %q", got)
	}
	many := "=0,1,2,3,4,5,6,7,8,9,10"
	for want, overrides := range map[string][]string{
		"data.train=-1":      {"data.train=4,-1"},
		"data.test is 0":     {"data.test=4,0"},
		"comes up twice":     {"seed=1,1e0"},
		"no run trains dino": {"dino.steps=1,2"},
		"given twice":        {"seed=1", "seed=2"},
		"past 1000 runs":     {"seed" + many, "data.seed" + many, "score.seed" + many},
	} {
		if _, err := plan(dir, overrides...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", overrides, err, want)
		}
	}
	table, err := s.DryRun(t.Context(), Shard{})
	if _, missing := os.Stat(dir); err != nil || len(table.Rows) != 4 || *table.Rows[0][4].Value <= 0 || missing == nil {
		t.Errorf("a dry run gave %v (%v), or made the folder", table, err)
	}
}

func TestSeedsAreAveragedAndAFailureStopsNothing(t *testing.T) {
	s := execute(t, t.TempDir(), "seed=13,0,1")
	summary, err := s.plan.Summarise()
	if err != nil {
		t.Fatal(err)
	}
	a, b := float64(s.plan.Outcome(s.plan.Runs[1]).Results.Rows[0].MSE), float64(s.plan.Outcome(s.plan.Runs[2]).Results.Rows[0].MSE)
	row := summary.Table().Rows[0]
	cell := row[2]
	if a == b || math.Abs(*cell.Value/((a+b)/2)-1) > 1e-12 || math.Abs(*cell.Spread/(math.Abs(a-b)/math.Sqrt2)-1) > 1e-6 || !cell.Best {
		t.Errorf("%g and %g became %v", a, b, cell)
	}
	if state := row[len(row)-1].Text; state != "2, 1 failed" {
		t.Errorf("the seeds are %q", state)
	}
}

func TestABenchmarkIsSummarisedByItsMetric(t *testing.T) {
	s := execute(t, t.TempDir(), "score.protocol=apebench", "score.observed=1")
	summary, err := s.plan.Summarise()
	check(t, err)
	metric, table := summary.Rows[0].Metric, summary.Table()
	if got := *table.Rows[0][2].Value; got != metric.Value || !strings.HasPrefix(table.Title, metric.Name) {
		t.Errorf("%v became %g, under the title %q", metric, got, table.Title)
	}
}

func TestNothingIsTrainedTwice(t *testing.T) {
	dir, steps := t.TempDir(), countSteps(t)
	var processes sync.WaitGroup
	for range 2 {
		processes.Go(func() { execute(t, dir, "seed=0,1", "score.seed=0,1", "data.train=4") })
	}
	processes.Wait()
	steps.Store(0)
	s := execute(t, dir, "seed=0,1,2", "score.seed=0,1", "data.train=4")
	if len(s.pending(Shard{})) != 0 || steps.Load() != toytest.Steps {
		t.Errorf("one more seed took %d steps and left %v", steps.Load(), s.pending(Shard{}))
	}
	for want, overrides := range map[string][]string{
		"data.train=4, not 5": {"seed=0,1,2", "score.seed=0,1", "data.train=5"},
		"another sweep":       {"seed=0,1", "score.seed=0,1", "data.train=4"},
	} {
		if _, err := plan(dir, overrides...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", overrides, err, want)
		}
	}
}

func TestAModelCountsOnceWhereAKeyDoesNotAffectIt(t *testing.T) {
	steps := countSteps(t)
	s := execute(t, t.TempDir(), "models=[toy,dino]", "dino.steps=1,2", "dino.ode_hidden=4", "dino.points=4", "dino.fit_steps=1",
		"score.observed=1")
	summary, err := s.plan.Summarise()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, g := range summary.Groups {
		row := summary.Table().Rows[i]
		got = append(got, g.Model+g.Values[0]+":"+row[len(row)-1].Text)
	}
	if want := []string{"dino1:1", "dino2:1", "toy:1", "persistence:1", "mean:1"}; !slices.Equal(got, want) || steps.Load() != toytest.Steps {
		t.Errorf("got the lines %v after %d steps, want %v", got, steps.Load(), want)
	}
}

func TestShardsPartitionTheRuns(t *testing.T) {
	for first := range 2 {
		for run := range 7 {
			owners := 0
			for i := range 3 {
				if (&Shard{first + i, 3}).has(run) {
					owners++
				}
			}
			if owners != 1 {
				t.Errorf("counting from %d, run %d is in %d shards", first, run, owners)
			}
		}
	}
}
