// Package config resolves presets, files, the environment and overrides into one validated [Config].
//
// The keys are the struct's fields: a field's json tag names it, its validate tag bounds it and its
// doc tag explains it. The settings of each registered model, and the constants of the chosen PDE, add theirs.
package config

//go:generate go test -run TestReferenceIsCurrent . -update
