package results

import (
	"math"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

func TestSkillTable(t *testing.T) {
	nan := score.Number(math.NaN())
	r := Results{Rows: []score.Row{
		{Model: "fno", Observed: 1, Split: "train", Window: "leads", Skill: &score.Skill{Against: "mean"}},
		{Model: "fno", Observed: 1, Split: "test", Window: "to-end", Skill: &score.Skill{Against: "mean", Value: -2, Low: nan, High: nan}},
		{Model: "fno", Observed: 1, Split: "test", Window: "leads", Skill: &score.Skill{Against: "dmd", Value: 0.25, Low: -0.1, High: 0.5}, Coverage: new(0.885)},
	}}
	var text strings.Builder
	want := "| fno | 100% | to-end | mean | -2 |  |  |\n| fno | 100% | leads | dmd | +0.25 | -0.1 to +0.5 | 88.5% |\n"
	if err := tables.Markdown.Write(&text, r.skillTable()); err != nil || !strings.HasSuffix(text.String(), "--- |\n"+want) {
		t.Errorf("got\n%s(%v)", &text, err)
	}
}
