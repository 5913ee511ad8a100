package models

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/fieldcast/fieldcast/datasets"
)

// A Kind is a registered [Definition], whatever the type S of its settings. Its methods take and return a *S.
type Kind struct {
	Name           string
	Grid, Baseline bool

	rank       int
	reads      Inputs
	definition interface {
		defaults() any
		check(settings any, task Task) (bytes float64, err error)
		autoSize(settings any, task Task, train *datasets.Set, given func(string) bool)
		build(settings any, task Task) (Model, error)
	}
}

// Defaults returns new settings, with the values that apply where neither a preset nor the user gives any.
func (k Kind) Defaults() any { return k.Copy(k.definition.defaults()) }

// Copy returns settings that share nothing with the given ones.
func (Kind) Copy(settings any) any {
	clone := reflect.New(reflect.TypeOf(settings).Elem())
	clone.Elem().Set(reflect.ValueOf(settings).Elem())
	eachKey(clone.Elem(), "", func(_ string, value reflect.Value) {
		if value.Kind() == reflect.Slice && !value.IsNil() {
			value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		}
	})
	return clone.Interface()
}

// Check reports, without building the model, whether the settings are within their bounds and suit the task,
// and about how many bytes training will take. The task needs no Scale.
func (k Kind) Check(settings any, task Task) (bytes float64, err error) {
	switch want := k.definition.defaults(); {
	case reflect.TypeOf(settings) != reflect.TypeOf(want) || reflect.ValueOf(settings).IsNil():
		return 0, fmt.Errorf("%s takes a non-nil %T as its settings, and was given a %T", k.Name, want, settings)
	case task.Layout.Dims() < 1 || task.Layout.Channels() < 1 || task.Trajectories < 1 || task.History < 1 || task.Frames < task.History:
		return 0, fmt.Errorf("%s needs a task with an axis, a field, a trajectory and 1 <= History <= Frames", k.Name)
	case k.Grid && task.Layout.Grid == nil:
		return 0, fmt.Errorf("models: %s needs data on a grid, and these points are scattered: choose another model", k.Name)
	}
	for _, input := range task.Layout.Inputs {
		if !k.Baseline && !k.reads.include(input) {
			return 0, fmt.Errorf("models: %s cannot read the known input %s: use enf-plus or a grid model, or leave the input out", k.Name, input.Name)
		}
	}
	if faults, ok := errors.AsType[validator.ValidationErrors](bounds.Struct(settings)); ok {
		f := faults[0]
		return 0, fmt.Errorf("%s.%s=%v: it must have %s", k.Name, f.Field(), f.Value(), strings.TrimSuffix(f.Tag()+"="+f.Param(), "="))
	}
	if bytes, err = k.definition.check(settings, task); err != nil {
		return 0, fmt.Errorf("%s.%w", k.Name, err)
	}
	return bytes, nil
}

// AutoSize lets the kind choose, for a training set, the settings whose keys are not given.
// A key has no section: it is "latents", not "enf-plus.latents".
func (k Kind) AutoSize(settings any, task Task, train *datasets.Set, given func(key string) bool) {
	sized, chosen := k.Copy(settings), map[string]reflect.Value{}
	k.definition.autoSize(sized, task, train, given)
	eachKey(reflect.ValueOf(sized).Elem(), "", func(key string, value reflect.Value) { chosen[key] = value })
	eachKey(reflect.ValueOf(settings).Elem(), "", func(key string, value reflect.Value) {
		if !given(key) {
			value.Set(chosen[key])
		}
	})
}

// New checks the settings and returns an untrained model, which checks the data and the requests that it is given.
func (k Kind) New(settings any, task Task) (Model, error) {
	task.Workers = max(1, task.Workers)
	if _, err := k.Check(settings, task); err != nil {
		return nil, err
	}
	if len(task.Scale.Spread) != task.Layout.Channels() || len(task.Scale.InputSpread) != len(task.Layout.Inputs) || task.FrameTime <= 0 {
		return nil, fmt.Errorf("%s needs a task with a scale and a frame time: make it with NewTask", k.Name)
	}
	model, err := k.definition.build(k.Copy(settings), task)
	if err != nil {
		return nil, err
	}
	return &checked{Model: model, task: task, baseline: k.Baseline}, nil
}

var bounds = func() *validator.Validate {
	v := validator.New()
	v.RegisterTagNameFunc(keyOf)
	return v
}()

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// eachKey visits the fields of a struct of settings. An embedded struct adds nothing to its fields' keys.
func eachKey(settings reflect.Value, prefix string, visit func(key string, value reflect.Value)) {
	for field, value := range settings.Fields() {
		switch nested := value.Kind() == reflect.Struct; {
		case nested && field.Anonymous:
			eachKey(value, prefix, visit)
		case !field.IsExported():
		case nested:
			eachKey(value, prefix+keyOf(field)+".", visit)
		default:
			visit(prefix+keyOf(field), value)
		}
	}
}

func (d Definition[S]) defaults() any { return &d.Defaults }

func (d Definition[S]) build(settings any, task Task) (Model, error) {
	return d.New(*settings.(*S), task)
}

func (d Definition[S]) check(settings any, task Task) (bytes float64, err error) {
	if d.Check != nil {
		err = d.Check(*settings.(*S), task)
	}
	if d.Bytes != nil && err == nil {
		bytes = d.Bytes(*settings.(*S), task)
	}
	return bytes, err
}

func (d Definition[S]) autoSize(settings any, task Task, train *datasets.Set, given func(string) bool) {
	if d.AutoSize != nil {
		d.AutoSize(settings.(*S), task, train, given)
	}
}
