package results

import "github.com/fieldcast/fieldcast/experiments/internal/figures"

// ErrorChart plots each model's error against time, on the last split that was scored.
func (r *Results) ErrorChart() figures.Chart {
	chart := figures.Chart{X: "frames after the last one seen", Y: "MSE"}
	if len(r.Rows) == 0 {
		return chart
	}
	split := r.lastSplit()
	chart.Title = "Error against time, " + split + " split"
	for _, line := range Distinct(r.Rows, LineOf) {
		curve := figures.Curve{Name: line.Model + " " + Percent(line.Observed).Text, Group: line.Model}
		for _, row := range r.Rows {
			if LineOf(row) != line || row.Split != split || row.Part != "" || row.Window == "one-step" || row.Window == "to-end" {
				continue
			}
			first := 0
			switch row.Window {
			case "out":
				chart.Mark, chart.MarkAt = "training horizon", float64(len(curve.X))-0.5
			case "rollout", "forecast", "leads":
				first = 1
			}
			for _, mse := range row.ByFrame {
				curve.X, curve.Y = append(curve.X, float64(first+len(curve.X))), append(curve.Y, float64(mse))
			}
		}
		chart.Curves = append(chart.Curves, curve)
	}
	return chart
}
