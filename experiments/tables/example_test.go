package tables_test

import (
	"log"
	"os"

	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Each format keeps an awkward label from being read as markup or as a formula.
func ExampleFormat_Write() {
	mse := tables.Figure("%.1e", 0.00125)
	mse.Spread, mse.Best = new(0.0002), true
	table := tables.Table{Title: "Errors", Header: []string{"name", "t_in"}, Rows: [][]tables.Cell{{tables.Label("=a|<b>&5%"), mse}}}
	for _, format := range []tables.Format{tables.Text, tables.Markdown, tables.CSV, tables.LaTeX, tables.JSON} {
		if err := format.Write(os.Stdout, table); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// Errors
	// ┌───────────┬─────────────────────┐
	// │ name      │ t_in                │
	// ├───────────┼─────────────────────┤
	// │ =a|<b>&5% │ 1.3e-03 ± 2.0e-04 * │
	// └───────────┴─────────────────────┘
	// Errors
	//
	// | name | t_in |
	// | --- | --- |
	// | =a\|\<b\>\&5% | **1.3e-03 ± 2.0e-04** |
	// name,t_in,t_in sd
	// '=a|<b>&5%,0.00125,0.0002
	// % Errors
	// \begin{tabular}{ll}
	// \toprule
	// name & t\_in \\
	// \midrule
	// =a\textbar{}\textless{}b\textgreater{}\&5\% & \textbf{1.3e-03 $\pm$ 2.0e-04} \\
	// \bottomrule
	// \end{tabular}
	// {
	//   "title": "Errors",
	//   "columns": [
	//     "name",
	//     "t_in",
	//     "t_in sd"
	//   ],
	//   "rows": [
	//     {
	//       "name": "=a|\u003cb\u003e\u00265%",
	//       "t_in": 0.00125,
	//       "t_in sd": 0.0002
	//     }
	//   ]
	// }
}
