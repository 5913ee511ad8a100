package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/score"
)

// conditions returns the part of a title that says which leads were scored, and what the sensors were like.
func (r *Results) conditions() (text string) {
	c, err := r.Config()
	if err != nil {
		return ""
	}
	if i := slices.IndexFunc(r.Rows, func(row score.Row) bool { return row.Window == "leads" && row.Split == r.lastSplit() }); i >= 0 {
		text = fmt.Sprintf(", leads of 1 to %d frames from %d %s starts", len(r.Rows[i].ByFrame), r.Rows[i].Starts, r.lastSplit())
	}
	if c.Score.Window > 1 {
		text += fmt.Sprintf(", after %d frames of moving sensors", c.Score.Window)
	}
	if c.Score.Noise > 0 {
		text += ", with " + Percent(c.Score.Noise).Text + " noise"
	}
	return text
}

// lastSplit names the last split that was scored. There must be a row.
func (r *Results) lastSplit() string { return r.Rows[len(r.Rows)-1].Split }

// scope returns the end of a title that says which trajectories were not scored, or not from their start.
func (r *Results) scope() string {
	c, err := r.Config()
	if err != nil {
		return ""
	}
	var notes []string
	for _, split := range c.Score.Splits {
		i := slices.IndexFunc(r.Rows, func(row score.Row) bool { return row.Split == split })
		if i < 0 {
			notes = append(notes, split+": no trajectory has values to score")
			continue
		}
		var counts []string
		row, limit := r.Rows[i], c.Score.Trajectories
		all := map[string]int{"train": c.Data.Train, "validation": c.Data.Validation, "test": c.Data.Test}[split]
		if split == "test" && c.Data.Initial != "" && limit > 0 { // that file holds any number
			counts = append(counts, fmt.Sprintf("at most %d trajectories", limit))
		} else if limit > 0 && limit < all {
			counts = append(counts, fmt.Sprintf("%d of %d trajectories", limit, all))
		}
		if row.Late > 0 {
			counts = append(counts, fmt.Sprintf("%d started after empty frames", row.Late))
		}
		if row.LeftOut > 0 {
			counts = append(counts, fmt.Sprintf("%d left out with no frame to start from", row.LeftOut))
		}
		if counts != nil {
			notes = append(notes, split+": "+strings.Join(counts, ", "))
		}
	}
	if notes == nil {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}
