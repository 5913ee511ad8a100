package csv

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
	"github.com/fieldcast/fieldcast/datasets/internal/mapped"
)

// Limits on a CSV file: the lines above its header, and the bytes of one row.
const (
	maxPreamble = 100
	maxRowBytes = 1 << 20
)

// A csvFile is a CSV file as people save it: with commas, semicolons or tabs, a title above the
// header, a row of units below it, comments and empty rows.
type csvFile struct {
	text      mmap.MMap
	separator rune
	skip      int      // lines up to and with the header
	header    []string // without units

	decimal map[byte]string // the first number seen with each decimal mark
}

// A row is one record, and the line that it starts on.
type row struct {
	cells []string
	line  int
}

var units = regexp.MustCompile(`\s*(\(.*\)|\[.*\])$`)

func open(path string) (*csvFile, error) {
	text, err := mapped.File(path)
	if err != nil {
		return nil, err
	}
	s := &csvFile{text: text, decimal: map[byte]string{}}
	if err := s.findHeader(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *csvFile) close() { _ = s.text.Unmap() } // nothing was written

func (s *csvFile) findHeader() error {
	lines := bufio.NewScanner(s.reader())
	first := ""
	for ; s.skip < maxPreamble && lines.Scan(); s.skip++ {
		if strings.ContainsRune(lines.Text(), 0) {
			return fmt.Errorf("%w, nor CSV: if it should be, it is damaged or cut short", arrays.ErrUnknownFormat)
		}
		if first == "" {
			first = lines.Text()
		}
		for _, s.separator = range ",;\t" {
			s.header, _ = s.csv(strings.NewReader(strings.TrimLeft(lines.Text(), "#%"))).Read()
			for i, name := range s.header {
				s.header[i] = units.ReplaceAllString(strings.Trim(name, " \t\"'"), "")
			}
			if slices.ContainsFunc(s.header, func(name string) bool { return reading.Role(name) == 'X' }) {
				s.skip++
				return nil
			}
		}
	}
	return fmt.Errorf("%w, nor CSV with a header such as trajectory,t,x,y,u: it has no column x, and starts %.60q", arrays.ErrUnknownFormat, first)
}

// reader returns the text as UTF-8 with Unix or Windows line ends.
func (s *csvFile) reader() io.Reader {
	text := io.Reader(bytes.NewReader(s.text))
	if len(s.text) > 0 && s.text[0] >= utf8.RuneSelf {
		text = transform.NewReader(text, unicode.BOMOverride(transform.Nop))
	}
	return &lineReader{Reader: text, mac: bytes.IndexByte(s.text[:min(len(s.text), maxRowBytes)], '\n') < 0}
}

// A lineReader turns old Mac line ends into newlines, and fails once a row grows too long.
type lineReader struct {
	io.Reader
	mac     bool
	pending int // bytes read since the last row ended
}

var errLongRow = fmt.Errorf("a row is longer than the limit of %d bytes: look for a quote that is not closed", maxRowBytes)

func (r *lineReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i := 0; r.mac && i < n; i++ {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	if r.pending += n; r.pending > maxRowBytes {
		return n, errLongRow
	}
	return n, err
}

func (s *csvFile) csv(text io.Reader) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = s.separator, -1, true, s.separator != '\t'
	return r
}

// rows visits each row of data, whose cells are trimmed and as many as the header's.
func (s *csvFile) rows(visit func(row) error) error {
	text := s.reader().(*lineReader)
	buffered := bufio.NewReader(text)
	for range s.skip {
		_, _ = buffered.ReadString('\n') // findHeader has read these lines
	}
	r := s.csv(buffered)
	r.Comment = '#'
	for started := false; ; text.pending = 0 {
		cells, err := r.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w: correct the quotes", s.skip+broken.StartLine, broken.Err)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		used := 0
		for i, cell := range cells {
			if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
				used = i + 1
			}
		}
		isNumber := func(cell string) bool {
			return cell != "" && strings.ContainsAny(cell[:1], "0123456789") || isFloat(cell)
		}
		if used == 0 || !started && !slices.ContainsFunc(cells, isNumber) { // empty, or units
			continue
		}
		started = true
		line, _ := r.FieldPos(0)
		if line += s.skip; len(cells) < len(s.header) || used > len(s.header) {
			return fmt.Errorf("line %d has %d cells, starting %.20q, and the header has %d: complete or remove the line, "+
				"and write numbers with a decimal point", line, len(cells), cells[0], len(s.header))
		}
		if err := visit(row{cells[:len(s.header)], line}); err != nil {
			return err
		}
	}
}

func isFloat(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

// absent reports whether a cell says that there is no value.
func absent(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}, strings.ToLower(cell))
}

// number reads a cell; an absent value is NaN. Between semicolons the decimal mark may be a comma.
func (s *csvFile) number(r row, column int) (float64, error) {
	cell := strings.Replace(r.cells[column], "−", "-", 1)
	if absent(cell) {
		return math.NaN(), nil
	}
	mark := -1
	if s.separator == ';' {
		mark = strings.IndexAny(cell, ".,")
	}
	if mark >= 0 {
		if s.decimal[cell[mark]] == "" {
			s.decimal[cell[mark]] = strings.Clone(cell)
		}
		if len(s.decimal) > 1 {
			return 0, s.refuse(r, column, fmt.Sprintf("the file has both %s and %s, so use one decimal mark and no thousands separator", s.decimal['.'], s.decimal[',']))
		}
		cell = strings.Replace(cell, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil || !reading.Finite(float64(float32(value))) {
		return 0, s.refuse(r, column, "write a finite number such as -1.5 or 2e-3")
	}
	return value, nil
}

// coordinate reads a cell that must hold a number. A time may be a date, which becomes seconds since 1970.
func (s *csvFile) coordinate(r row, column int, isTime bool) (float64, error) {
	if cell := r.cells[column]; isTime && len(cell) >= len(time.DateOnly) && cell[4] == '-' && cell[7] == '-' {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			if t, err := time.Parse(layout, strings.Replace(cell, " ", "T", 1)); err == nil {
				return float64(t.UnixMicro()) / 1e6, nil
			}
		}
	}
	value, err := s.number(r, column)
	switch {
	case err == nil && math.IsNaN(value):
		return 0, s.refuse(r, column, "every reading needs a number here, so fill it in or remove the line")
	case err != nil && isTime:
		return 0, fmt.Errorf("%w, or a date such as 2024-03-01 12:00:00", err)
	}
	return value, err
}

func (s *csvFile) refuse(r row, column int, remedy string) error {
	return fmt.Errorf("line %d, column %s, has %.40q: %s", r.line, s.header[column], r.cells[column], remedy)
}

// Visit passes each row of a file to visit, with NaN for the cells that hold no number.
func Visit(path string, visit func(header []string, values []float64)) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.close()
	values := make([]float64, len(file.header))
	return file.rows(func(r row) error {
		for i := range values {
			if values[i], err = file.number(r, i); err != nil {
				values[i] = math.NaN()
			}
		}
		visit(file.header, values)
		return nil
	})
}
