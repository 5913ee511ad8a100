package solvers

import (
	"strings"
	"testing"
)

func TestPublishedFiguresNeedTheStandardSettings(t *testing.T) {
	for _, name := range []string{"navier-stokes", "turbulence", "kolmogorov"} {
		s := defaults(t, name)
		setConstants(t, s, `{"viscosity": 0.5}`)
		if describe(s).Published != nil {
			t.Errorf("%s has published figures at another viscosity", name)
		}
		if p := describe(defaults(t, name)); p.Published == nil || p.Protocol == "" {
			t.Errorf("%s has lost its published figures", name)
		}
	}
}

func TestIncompleteRegistrationIsAnError(t *testing.T) {
	Register(Settings{Name: "empty", Grid: []int{8}, Frames: 1, FrameTime: 1}, struct{}{}, func(Settings, struct{}) PDE { return PDE{} })
	defer delete(registry, "empty")
	if _, err := defaults(t, "empty").PDE(); err == nil || !strings.Contains(err.Error(), "Solve") {
		t.Errorf("got %v", err)
	}
}
