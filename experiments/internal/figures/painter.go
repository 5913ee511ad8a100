package figures

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Two scales of this many shades, the inks and some greys fit in a GIF's palette.
const shades = 111

var (
	signed   = sample(moreland.SmoothBlueRed())
	unsigned = sample(moreland.ExtendedBlackBody())
)

func sample(scale palette.ColorMap) []color.Color {
	scale.SetMin(0)
	scale.SetMax(1)
	return scale.Palette(shades).Colors()
}

// A painter draws the frames of one strip.
type painter struct {
	Film
	Strip
	shown     []int // the points that are drawn
	low, high float64
	colours   []color.Color
}

func (f Film) painters() []painter {
	painters := make([]painter, len(f.Strips))
	for i, strip := range f.Strips {
		p := painter{Film: f, Strip: strip}
		if i == 0 {
			p.shown = p.slice()
		} else {
			first := painters[0]
			p.shown, p.low, p.high, p.colours = first.shown, first.low, first.high, first.colours
		}
		if i == 0 || strip.IsError {
			p.fitScale()
		}
		painters[i] = p
	}
	return painters
}

func (p *painter) value(frame, point int) float64 {
	return float64(p.Values[frame*len(p.Values)/len(p.Times)+point*p.Layout.Channels()+p.Channel])
}

// slice returns the points to draw: all of them, but for a grid in three dimensions.
func (p *painter) slice() []int {
	points := make([]int, len(p.Points)/p.Layout.Dims())
	for i := range points {
		points[i] = i
	}
	if len(p.Layout.Grid) != 3 {
		return points
	}
	depth := p.Layout.Grid[2]
	peak := slices.MaxFunc(points, func(a, b int) int { return cmp.Compare(math.Abs(p.value(0, a)), math.Abs(p.value(0, b))) })
	return slices.DeleteFunc(points, func(i int) bool { return i%depth != peak%depth })
}

// fitScale spans the values with a scale, centred on zero if they go well to both sides of it.
func (p *painter) fitScale() {
	p.low, p.high, p.colours = math.Inf(1), math.Inf(-1), unsigned
	for frame := range p.Times {
		for _, point := range p.shown {
			if v := p.value(frame, point); math.Abs(v) <= math.MaxFloat32 {
				p.low, p.high = min(p.low, v), max(p.high, v)
			}
		}
	}
	switch reach := max(-p.low, p.high); {
	case p.low > p.high:
		p.low, p.high = 0, 1
	case min(-p.low, p.high) > reach/10:
		p.low, p.high, p.colours = -reach, reach, signed
	case p.IsError || math.Abs(p.low) < reach/1000:
		p.low = 0
	}
	if p.high == p.low {
		p.high++
	}
}

// share returns where a value lies on the scale, from 0 to 1.
func (p *painter) share(v float64) float64 { return min(1, max(0, (v-p.low)/(p.high-p.low))) }

func (p *painter) colour(v float64) color.Color {
	if math.IsNaN(v) {
		return grey
	}
	return p.colours[int(p.share(v)*(shades-1)+0.5)]
}

// locate returns where a position is drawn. A periodic axis wraps it, and any other stops it at the edge.
func (p *painter) locate(c draw.Canvas, position []float32) vg.Point {
	share := [2]float64{0.5, 0.5}
	for d, axis := range p.Layout.Axes[:min(2, p.Layout.Dims())] {
		s := (float64(position[d]) - axis.Min) / (axis.Max - axis.Min)
		if axis.Periodic {
			s -= math.Floor(s)
		}
		if !math.IsNaN(s) {
			share[d] = min(1, max(0, s))
		}
	}
	return vg.Point{X: c.X(share[0]), Y: c.Y(share[1])}
}

// paint draws one frame, with the first axis across and the second up.
func (p *painter) paint(c draw.Canvas, frame int) {
	dims := p.Layout.Dims()
	if dims > 1 {
		width, height := p.Layout.Axes[0].Max-p.Layout.Axes[0].Min, p.Layout.Axes[1].Max-p.Layout.Axes[1].Min
		x, y := vg.Length(side*(1-max(0.2, min(1, width/height)))/2), vg.Length(side*(1-max(0.2, min(1, height/width)))/2)
		c = draw.Crop(c, x, -x, y, -y)
	}
	if dims > 1 && p.Layout.Grid != nil {
		p.paintGrid(c, frame)
	} else {
		p.paintPoints(c, frame)
	}
	c.StrokeLines(draw.LineStyle{Color: grey, Width: 0.5},
		[]vg.Point{c.Min, {X: c.Max.X, Y: c.Min.Y}, c.Max, {X: c.Min.X, Y: c.Max.Y}, c.Min})
	if p.Poses != nil {
		p.paintPoses(c, p.Poses[frame])
	}
}

func (p *painter) paintGrid(c draw.Canvas, frame int) {
	// One pixel of the raster is one of the page, so that cells keep sharp edges.
	width, height := int(c.Size().X.Dots(dpi)), int(c.Size().Y.Dots(dpi))
	raster, rows := image.NewRGBA(image.Rect(0, 0, width, height)), p.cells(1, height)
	for x, column := range p.cells(0, width) {
		for y, row := range rows {
			raster.Set(x, height-1-y, p.colour(p.value(frame, p.shown[column*len(p.shown)/p.Layout.Grid[0]+row])))
		}
	}
	c.DrawImage(c.Rectangle, raster)
}

// cells returns the grid's index at each pixel along an axis, whose points may fall or be uneven.
func (p *painter) cells(a, pixels int) []int {
	n, stride := p.Layout.Grid[a], p.Layout.Dims()*kernels.Size(p.Layout.Grid[a+1:])
	at := func(i int) float64 { return float64(p.Points[i*stride+a]) }
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(at(i), at(j)) })
	low, high := at(order[0]), at(order[n-1])
	if n > 1 { // out to the edges of the end cells
		low, high = low-(at(order[1])-low)/2, high+(high-at(order[n-2]))/2
	}
	cells, i := make([]int, pixels), 0
	for pixel := range cells {
		for x := low + (float64(pixel)+0.5)/float64(pixels)*(high-low); i < n-1 && x > (at(order[i])+at(order[i+1]))/2; {
			i++
		}
		cells[pixel] = order[i]
	}
	return cells
}

func (p *painter) paintPoints(c draw.Canvas, frame int) {
	dims := p.Layout.Dims()
	radius := vg.Length(min(3, max(0.6, 0.4*side/math.Sqrt(float64(len(p.shown))))))
	var curve []vg.Point
	for _, point := range p.shown {
		at, v := p.locate(c, p.Points[point*dims:]), p.value(frame, point)
		switch {
		case math.IsNaN(v):
		case dims == 1:
			curve = append(curve, vg.Point{X: at.X, Y: c.Y(p.share(v))})
		default:
			c.DrawGlyph(draw.GlyphStyle{Color: p.colour(v), Radius: radius, Shape: draw.CircleGlyph{}}, at)
		}
	}
	slices.SortFunc(curve, func(a, b vg.Point) int { return cmp.Compare(a.X, b.X) })
	c.StrokeLines(draw.LineStyle{Color: inks[0], Width: 1}, curve)
}

// paintPoses draws each latent as a dot, with a stroke along its heading, outlined in white.
func (p *painter) paintPoses(c draw.Canvas, poses []models.Pose) {
	size := vg.Length(min(1, 3/math.Sqrt(float64(len(poses)))))
	for i, pose := range poses {
		at := p.locate(c, pose.Position)
		for layer, ink := range []color.Color{color.White, inks[i%len(inks)]} {
			outline := vg.Length(1 - layer)
			if h := pose.Heading; len(h) >= 2 && math.Hypot(float64(h[0]), float64(h[1])) < 2 {
				tip := at.Add(vg.Point{X: vg.Length(h[0]), Y: vg.Length(h[1])}.Scale(11 * size))
				c.StrokeLines(draw.LineStyle{Color: ink, Width: (1.2 + 1.4*outline) * size}, c.ClipLinesXY([]vg.Point{at, tip})...)
			}
			c.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: (2.4 + 0.8*outline) * size, Shape: draw.CircleGlyph{}}, at)
		}
	}
}

// paintScale draws the colour bar, or for curves only the values at the ends of the axis.
func (p *painter) paintScale(c draw.Canvas) {
	x := c.Min.X
	if p.Layout.Dims() > 1 {
		bar := image.NewRGBA(image.Rect(0, 0, 12, 2*side))
		for i := range 12 * 2 * side {
			bar.Set(i%12, i/12, p.colours[shades-1-i/12*shades/(2*side)])
		}
		c.DrawImage(vg.Rectangle{Min: c.Min, Max: vg.Point{X: x + 6, Y: c.Max.Y}}, bar)
		x += 9
	}
	offset := 0.0
	if p.Layout.Offsets != nil && !p.IsError {
		offset = p.Layout.Offsets[p.Channel]
	}
	c.FillText(lettering(7, text.XLeft), vg.Point{X: x, Y: c.Min.Y + 4}, brief(offset+p.low, p.high-p.low, 3))
	c.FillText(lettering(7, text.XLeft), vg.Point{X: x, Y: c.Max.Y - 4}, brief(offset+p.high, p.high-p.low, 3))
}
