// Package figures draws fields over time ([Film]) and curves ([Chart]) with gonum/plot.
package figures
