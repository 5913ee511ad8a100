package figures

import (
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// A Chart is a set of curves over a logarithmic y axis. Points that such an axis cannot show are left out.
type Chart struct {
	Title, X, Y string // keep Y short: gonum pads a log axis by half of its label
	LogX        bool
	Ticks       []plot.Tick // of the x axis; nil chooses them
	Curves      []Curve
	Mark        string // if not empty, names a vertical line at MarkAt
	MarkAt      float64
}

// A Curve is one line of a Chart. Curves of one Group share a colour and differ in their dashes.
type Curve struct {
	Name, Group string
	X, Y        []float64
	Spread      []float64 // half the height of each error bar; nil for none
}

const (
	chartWidth, chartHeight = 380, 250
	maxLegend               = 20
	maxDotted               = 24 // longer curves have no dot at each point
)

var dashes = [][]vg.Length{nil, {5, 2}, {1.5, 2}, {6, 2, 1.5, 2}}

// PNG draws the chart, with its legend on the right.
func (c Chart) PNG(w io.Writer) error {
	p, legend := plot.New(), plot.NewLegend()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.Title, c.X, c.Y
	p.Title.TextStyle.Font, legend.TextStyle.Font, legend.Top, legend.Left = sans(10), sans(8), true, true
	legend.Padding = 2.5
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(9), sans(8)
	}
	var groups []string
	var legendWidth vg.Length
	used := map[string]int{}
	for i, curve := range c.Curves {
		if !slices.Contains(groups, curve.Group) {
			groups = append(groups, curve.Group)
		}
		ink := slices.Index(groups, curve.Group)
		style := draw.LineStyle{Color: inks[ink%len(inks)], Width: 1.2, Dashes: dashes[(used[curve.Group]+ink/len(inks))%len(dashes)]}
		used[curve.Group]++
		line := c.add(p, curve, style)
		if name := curve.Name; line != nil && i <= maxLegend {
			if i == maxLegend {
				name += fmt.Sprintf(" (and %d more)", len(c.Curves)-i-1)
			}
			legend.Add(name, line)
			legendWidth = max(legendWidth, min(chartWidth, legend.TextStyle.Width(name)+36))
		}
	}
	c.scale(p)
	if c.Mark != "" {
		line := &plotter.Line{XYs: plotter.XYs{{X: c.MarkAt, Y: p.Y.Min}, {X: c.MarkAt, Y: p.Y.Max}}}
		line.LineStyle = draw.LineStyle{Color: grey, Width: 0.8, Dashes: dashes[1]}
		p.Add(line)
		legend.Add(c.Mark, line)
		legendWidth = max(legendWidth, legend.TextStyle.Width(c.Mark)+36)
	}
	image, canvas := newImage(chartWidth+legendWidth, chartHeight)
	p.Draw(draw.Crop(canvas, 4, -legendWidth-6, 4, -4))
	legend.Draw(draw.Crop(canvas, chartWidth, 0, 0, -18))
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
	return err
}

// add draws a curve and returns its line, or nil if none of its points can be shown.
func (c Chart) add(p *plot.Plot, curve Curve, style draw.LineStyle) *plotter.Line {
	var points plotter.XYs
	var bars plotter.YErrors
	for i, y := range curve.Y {
		if x := curve.X[i]; y > 1e-30 && y < 1e30 && (x > 0 || !c.LogX) {
			points = append(points, plotter.XY{X: x, Y: y})
			if curve.Spread != nil {
				bars = append(bars, struct{ Low, High float64 }{min(curve.Spread[i], 0.9*y), curve.Spread[i]})
			}
		}
	}
	if len(points) == 0 {
		return nil
	}
	line := &plotter.Line{XYs: points, LineStyle: style}
	p.Add(line)
	if len(points) <= maxDotted {
		p.Add(&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: style.Color, Radius: 1.6, Shape: draw.CircleGlyph{}}})
	}
	if bars != nil {
		p.Add(&plotter.YErrorBars{XYs: points, YErrors: bars, LineStyle: draw.LineStyle{Color: style.Color, Width: 0.7}, CapWidth: 4})
	}
	return line
}

// scale sets the axes once the curves are in. The y axis spans whole decades, so that it always has labels.
func (c Chart) scale(p *plot.Plot) {
	if p.Y.Min > p.Y.Max { // no curve
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 1, 10, 1, 1
	}
	p.Y.Min, p.Y.Max = 0.99*math.Pow(10, math.Floor(math.Log10(p.Y.Min))), 1.01*math.Pow(10, math.Floor(math.Log10(p.Y.Max))+1)
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: 3}
	if c.LogX {
		p.X.Min, p.X.Max = p.X.Min/1.1, p.X.Max*1.1
		p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	}
	if c.Ticks != nil {
		p.X.Tick.Marker = plot.ConstantTicks(c.Ticks)
	}
}
