// Package score measures how well a model forecasts.
//
// A model is only ever reached through [models.Model.Forecast], and only shown the observed points of
// the frames that it starts from. Errors are in the data's units, and skip values that were not measured.
package score
