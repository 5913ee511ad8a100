package models

import (
	"fmt"
	"reflect"
	"strings"
)

// Settings holds each model's hyperparameters under the model's name. In a model's section, a field's
// json tag is its config key, its validate tag its bounds and its doc tag its line in the reference.
type Settings struct {
	ENF  ENFSettings  `json:"enf"`
	Plus PlusSettings `json:"enf-plus"`
	DINo DINoSettings `json:"dino"`

	ResNet     ResNetSettings `json:"resnet"`
	CResNet    ResNetSettings `json:"cresnet"`
	CResNetRot ResNetSettings `json:"cresnet-rot"`
	CResNetEq  ResNetSettings `json:"cresnet-eq"`
	FNO        FNOSettings    `json:"fno"`
	CFNO       FNOSettings    `json:"cfno"`
}

// Defaults returns the settings that apply where neither a preset nor the user gives any.
func Defaults() Settings {
	return Settings{
		ENF:  defaultENF(),
		Plus: defaultPlus(),
		DINo: defaultDINo(),

		ResNet:     defaultResNet(reals),
		CResNet:    defaultResNet(multivectors),
		CResNetRot: defaultResNet(rotations),
		CResNetEq:  defaultResNet(equivariants),
		FNO:        defaultFNO(reals),
		CFNO:       defaultFNO(multivectors),
	}
}

var kinds = []Kind{
	{Name: "enf", New: func(s Settings, t Task) (Model, error) { return NewENF(s.ENF, t) }},
	{Name: "enf-plus", New: func(s Settings, t Task) (Model, error) { return NewPlus(s.Plus, t) }},
	{Name: "dino", New: func(s Settings, t Task) (Model, error) { return NewDINo(s.DINo, t) }},
	{Name: "resnet", Grid: true, New: func(s Settings, t Task) (Model, error) { return NewResNet(s.ResNet, t) }},
	{Name: "cresnet", Grid: true, New: func(s Settings, t Task) (Model, error) { return NewResNet(s.CResNet, t) }},
	{Name: "cresnet-rot", Grid: true, New: func(s Settings, t Task) (Model, error) { return NewResNet(s.CResNetRot, t) }},
	{Name: "cresnet-eq", Grid: true, New: func(s Settings, t Task) (Model, error) { return NewResNet(s.CResNetEq, t) }},
	{Name: "fno", Grid: true, New: func(s Settings, t Task) (Model, error) { return NewFNO(s.FNO, t) }},
	{Name: "cfno", Grid: true, New: func(s Settings, t Task) (Model, error) { return NewFNO(s.CFNO, t) }},
	{Name: "persistence", Baseline: true, New: newPersistence},
	{Name: "mean", Baseline: true, New: newMean},
}

// A Kind is a model that a config can name.
type Kind struct {
	Name     string
	New      func(Settings, Task) (Model, error)
	Grid     bool // steps whole grids from frame to frame, and so cannot forecast at any point or time
	Baseline bool // has no settings, joins every table, and is always shown every point
}

// Kinds returns every model that a config can name.
func Kinds() []Kind { return kinds }

// Register lets configs name a model from outside this package. Call it before any other function.
func Register(kind Kind) { kinds = append(kinds, kind) }

// Find returns the kind of model that has the given name.
func Find(name string) (Kind, error) {
	var names []string
	for _, k := range kinds {
		if k.Name == name {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return Kind{}, fmt.Errorf("unknown model %q: choose from %s", name, strings.Join(names, ", "))
}

// Check reports, without building the model, whether its settings suit the task, and about how many
// bytes training will take. It asks the model's section of s, where that has these methods:
//
//	Check(Task) error   // its message starts with the key at fault, without the section's name
//	Bytes(Task) float64
func (k Kind) Check(s Settings, task Task) (bytes float64, err error) {
	section := s.section(k.Name)
	if c, ok := section.(interface{ Check(Task) error }); ok {
		if err := c.Check(task); err != nil {
			return 0, fmt.Errorf("%s.%w", k.Name, err)
		}
	}
	if b, ok := section.(interface{ Bytes(Task) float64 }); ok {
		bytes = b.Bytes(task)
	}
	return bytes, nil
}

// section returns the named model's settings, or nil if it has none.
func (s Settings) section(name string) any {
	for field, value := range reflect.ValueOf(s).Fields() {
		if field.Tag.Get("json") == name {
			return value.Interface()
		}
	}
	return nil
}
