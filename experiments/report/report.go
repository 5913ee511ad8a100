package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"image"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fieldcast/fieldcast/experiments/internal/figures"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/sweepfolder"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// pageFile is the name of the page in the folder.
const pageFile = "report.html"

//go:embed report.html
var layout string

type page struct {
	Title, Note string
	Sections    []section
	fault       error // the first that drawing met
}

type section struct {
	Title, Code string
	Tables      []tables.Table
	Pictures    []picture
	Folded      []section
}

type picture struct {
	Title     string
	Captioned bool // a chart carries its own title
	Width     int
	Source    template.URL
}

// Write writes the page into a folder, and returns its path and its main tables.
func Write(dir string) (string, []tables.Table, error) {
	var p page
	describe := p.describeRun
	if sweepfolder.Is(dir) {
		describe = p.describeSweep
	}
	if err := describe(dir); errors.Is(err, fs.ErrNotExist) || !isFolder(dir) {
		return "", nil, fmt.Errorf("%s holds no results: give the --out folder of a finished `compare`, `train` or `evaluate`, or of a `sweep`", dir)
	} else if err = cmp.Or(err, p.fault); err != nil {
		return "", nil, err
	}
	var html bytes.Buffer
	if err := template.Must(template.New(pageFile).Parse(layout)).Execute(&html, p); err != nil {
		return "", nil, err
	}
	path := filepath.Join(dir, pageFile)
	return path, p.Sections[0].Tables, folder.WriteFile(path, html.Bytes())
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// add appends a section, unless it is empty.
func (p *page) add(s section) {
	if s.Code != "" || len(s.Tables)+len(s.Pictures)+len(s.Folded) > 0 {
		p.Sections = append(p.Sections, s)
	}
}

// draw returns pictures of the charts that have curves.
func (p *page) draw(charts ...figures.Chart) []picture {
	var pictures []picture
	for _, chart := range charts {
		if len(chart.Curves) > 0 {
			var png bytes.Buffer
			p.fault = cmp.Or(p.fault, chart.PNG(&png))
			pictures = append(pictures, embed(chart.Title, false, png.Bytes())...)
		}
	}
	return pictures
}

// embed returns a picture that holds an image file's content, or none if that is not an image.
func embed(title string, captioned bool, content []byte) []picture {
	size, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return nil
	}
	source := "data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(content)
	return []picture{{title, captioned, size.Width * 3 / 5, template.URL(source)}}
}
