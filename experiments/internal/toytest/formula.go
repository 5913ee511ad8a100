package toytest

import "github.com/fieldcast/fieldcast/experiments/models"

// A Formula is a model that is given by its forecast.
type Formula struct {
	models.Model
	Values func(models.Request) []float32
}

// Forecast implements [models.Model].
func (f Formula) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts := make([]models.Forecast, len(requests))
	for i, r := range requests {
		forecasts[i].Values = f.Values(r)
	}
	return forecasts, nil
}
