package models

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

type sizes struct {
	Depth int `json:"depth" validate:"min=1"`
}

type stubSettings struct {
	sizes
	Widths []int `json:"widths"`
}

func registerStub(t *testing.T, name string) Kind {
	before := Kinds()
	t.Cleanup(func() { kinds = before })
	Register(Definition[stubSettings]{
		Name: name, Defaults: stubSettings{sizes{1}, []int{2}},
		New: func(stubSettings, Task) (Model, error) { return nil, nil },
		AutoSize: func(s *stubSettings, _ Task, train *datasets.Set, _ func(string) bool) {
			s.Depth, s.Widths[0] = len(train.Trajectories), 9
		},
	})
	kind, _ := Find(name)
	return kind
}

func TestRegisterRefusesBadNames(t *testing.T) {
	registerStub(t, "stub-2")
	for _, name := range []string{"stub-2", "data", "", "Stub", "a.b", "a/b", "a b", "a-"} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("the name %q was accepted", name)
				}
			}()
			registerStub(t, name)
		}()
	}
}

func TestAutoSizeKeepsGivenKeysAndTheDefaults(t *testing.T) {
	kind, train := registerStub(t, "stub"), &datasets.Set{Trajectories: make([]datasets.Trajectory, 5)}
	for given, want := range map[string]stubSettings{"depth": {sizes{1}, []int{9}}, "widths": {sizes{5}, []int{2}}} {
		s := kind.Defaults()
		if kind.AutoSize(s, Task{}, train, func(key string) bool { return key == given }); !reflect.DeepEqual(s, &want) {
			t.Errorf("with %s given, got %+v, want %+v", given, s, want)
		}
	}
}

func TestNewChecksItsArguments(t *testing.T) {
	kind := registerStub(t, "stub")
	task := Task{Layout: datasets.Layout{Axes: make([]datasets.Axis, 1), Fields: make([]datasets.Field, 1)}, Trajectories: 1, Frames: 2, History: 1}
	for want, c := range map[string]struct {
		settings any
		task     Task
	}{
		"stub.depth=0: it must have min=1": {&stubSettings{}, task},
		"was given a *models.sizes":        {&sizes{}, task},
		"was given a <nil>":                {nil, task},
		"a task with an axis":              {kind.Defaults(), Task{}},
		"make it with NewTask":             {kind.Defaults(), task},
	} {
		if _, err := kind.New(c.settings, c.task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
