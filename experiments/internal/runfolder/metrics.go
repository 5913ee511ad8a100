package runfolder

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/internal/folder"
)

const metricsSuffix = ".metrics.jsonl"

// A Metric is one line of a model's log: the mean loss of the steps since the line before.
type Metric struct {
	Step    int     `json:"step"`
	Loss    float64 `json:"loss"`
	Seconds float64 `json:"seconds"` // wall time since training began
}

// ReadMetrics returns the log of a model in a run folder, as far as it is whole.
func ReadMetrics(dir, model string) []Metric {
	text, _ := os.ReadFile(filepath.Join(dir, model+metricsSuffix)) // no file is an empty log
	var metrics []Metric
	for line := range strings.Lines(string(text)) {
		var m Metric
		if json.Unmarshal([]byte(line), &m) != nil {
			break
		}
		metrics = append(metrics, m)
	}
	return metrics
}

// WriteMetrics replaces the log of a model in a run folder.
func WriteMetrics(dir, model string, metrics []Metric) error {
	var text []byte
	for _, m := range metrics {
		line, err := json.Marshal(m)
		if err != nil {
			return err
		}
		text = append(append(text, line...), '\n')
	}
	return folder.WriteFile(filepath.Join(dir, model+metricsSuffix), text)
}
