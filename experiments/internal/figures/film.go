package figures

import (
	"cmp"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// A Film shows one channel of some fields over time: as curves in one dimension, as images or scattered
// dots in two, and in three as the slice across the last axis where the first strip starts strongest.
type Film struct {
	Title   string
	Layout  datasets.Layout
	Points  []float32 // [point, axis]
	Times   []float64
	Channel int
	Strips  []Strip
	Horizon int // if above 0, the first frame that is marked as beyond what training saw
}

// A Strip is one field of a Film. All but errors share the first strip's colour scale.
type Strip struct {
	Name    string
	Values  []float32       // [time, point, channel]
	Poses   [][]models.Pose // [time][latent], drawn over the values; nil for none
	IsError bool
}

// Compare returns the strips of the ENF paper's figures: truth, forecast, latent poses if it has any,
// and absolute error.
func Compare(truth []float32, forecast models.Forecast) []Strip {
	miss := make([]float32, len(truth))
	for i, v := range truth {
		miss[i] = float32(math.Abs(float64(forecast.Values[i] - v)))
	}
	strips := []Strip{{Name: "truth", Values: truth}, {Name: "forecast", Values: forecast.Values}}
	if forecast.Poses != nil {
		strips = append(strips, Strip{Name: "latent poses", Values: forecast.Values, Poses: forecast.Poses})
	}
	return append(strips, Strip{Name: "absolute error", Values: miss, IsError: true})
}

// The page, in points.
const (
	side, gap  = 80, 4
	heading    = 32
	nameWidth  = 18
	scaleWidth = 56
	maxColumns = 7
	maxFrames  = 100 // of an animation
)

// PNG draws a row for each strip and a column for each of a few evenly spaced frames.
func (f Film) PNG(w io.Writer) error {
	frames, painters := spaced(len(f.Times), maxColumns), f.painters()
	width, height := vg.Length(nameWidth+len(frames)*(side+gap)+scaleWidth), vg.Length(heading+len(f.Strips)*(side+gap))
	page, canvas := newImage(max(width, lettering(10, text.XLeft).Width(f.Title)+2*nameWidth), height)
	canvas.FillText(lettering(10, text.XLeft), vg.Point{X: nameWidth, Y: height - 9}, f.Title)
	upright := lettering(9, text.XCenter)
	upright.Rotation = math.Pi / 2
	for row, p := range painters {
		y := height - vg.Length(heading+row*(side+gap)+side)
		canvas.FillText(upright, vg.Point{X: nameWidth / 2, Y: y + side/2}, p.Name)
		for column, k := range frames {
			x := vg.Length(nameWidth + column*(side+gap))
			p.paint(square(canvas, x, y), k)
			if row == 0 {
				size := min(8, 8*side/lettering(8, text.XCenter).Width(f.caption(k)))
				canvas.FillText(lettering(size, text.XCenter), vg.Point{X: x + side/2, Y: y + side + 7}, f.caption(k))
			}
		}
		p.paintScale(square(canvas, width-scaleWidth, y))
	}
	_, err := vgimg.PngCanvas{Canvas: page}.WriteTo(w)
	return err
}

// GIF animates the strips side by side.
func (f Film) GIF(w io.Writer) error {
	colours := slices.Concat(color.Palette(signed), unsigned, inks)
	for shade := range 16 {
		colours = append(colours, color.Gray{Y: uint8(17 * shade)})
	}
	index := map[color.RGBA]uint8{} // searching the palette for each pixel would take seconds
	var animation gif.GIF
	painters := f.painters()
	for _, k := range spaced(len(f.Times), maxFrames) {
		page, canvas := newImage(vg.Length(gap+len(f.Strips)*(side+gap)), gap+side+heading)
		canvas.FillText(lettering(8, text.XLeft), vg.Point{X: gap, Y: side + heading - 5}, f.caption(k))
		for i, p := range painters {
			x := vg.Length(gap + i*(side+gap))
			canvas.FillText(lettering(8, text.XCenter), vg.Point{X: x + side/2, Y: gap + side + 7}, p.Name)
			p.paint(square(canvas, x, gap), k)
		}
		frame := image.NewPaletted(page.Image().Bounds(), colours)
		for i := range frame.Pix {
			c, _ := color.RGBAModel.Convert(page.Image().At(i%frame.Stride, i/frame.Stride)).(color.RGBA)
			nearest, known := index[c]
			if !known {
				nearest = uint8(colours.Index(c))
				index[c] = nearest
			}
			frame.Pix[i] = nearest
		}
		animation.Image, animation.Delay = append(animation.Image, frame), append(animation.Delay, 20)
	}
	return gif.EncodeAll(w, &animation)
}

func (f Film) caption(frame int) string {
	caption := Time(f.Layout.Clock, f.Times[frame])
	if f.Horizon > 0 && frame >= f.Horizon {
		caption += " (t_out)"
	}
	return caption
}

// Time writes a time briefly, as its file has it: "2024-03-01 06:00", "t = 6 hours" or "t = 0.25".
func Time(clock datasets.Clock, t float64) string {
	if clock.Calendar != "" {
		return strings.TrimSuffix(strings.TrimSuffix(clock.Date(t), ":00"), " 00:00")
	}
	t /= cmp.Or(clock.Seconds, 1)
	return strings.TrimSpace("t = " + brief(t, min(math.Abs(t), 100*cmp.Or(clock.Step/cmp.Or(clock.Seconds, 1), math.Abs(t))), 4) + " " + clock.Unit)
}

// brief writes a number with so many digits, and with more if it is larger than the span that it must resolve.
func brief(v, span float64, digits int) string {
	if span > 0 && math.Abs(v) > span {
		digits += int(math.Log10(math.Abs(v) / span))
	}
	return strconv.FormatFloat(v, 'g', min(digits, 15), 64)
}

func square(c draw.Canvas, x, y vg.Length) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + side, Y: y + side}}
	return c
}

// spaced returns up to limit of n indices, evenly spaced from the first to the last.
func spaced(n, limit int) []int {
	indices := make([]int, min(n, limit))
	for i := range indices {
		indices[i] = i * (n - 1) / max(1, len(indices)-1)
	}
	return indices
}
