package results

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/score"
)

// coverage returns the end of a title that says which trajectories were not scored, or not from their start.
func (r *Results) coverage() string {
	var notes []string
	limit, _ := strconv.Atoi(r.Settings["score.trajectories"]) // a missing key sets no limit
	for _, split := range Distinct(r.Rows, func(row score.Row) string { return row.Split }) {
		var counts []string
		all, _ := strconv.Atoi(r.Settings["data."+split])
		if split == "test" && r.Settings["data.initial"] != "" && limit > 0 { // that file holds any number
			counts = append(counts, fmt.Sprintf("at most %d trajectories", limit))
		} else if limit > 0 && limit < all {
			counts = append(counts, fmt.Sprintf("%d of %d trajectories", limit, all))
		}
		row := r.Rows[slices.IndexFunc(r.Rows, func(row score.Row) bool { return row.Split == split })]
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
