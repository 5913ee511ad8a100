// Package models puts layers together into forecasters.
//
// Every forecaster is a [Model], built for a [Task] from its section of [Settings]. To add one, write
// it in a file of its own, and give it a line in the table of kinds and a field in Settings: training,
// checkpoints, scoring and the command line then work with it as they do with the others.
package models
