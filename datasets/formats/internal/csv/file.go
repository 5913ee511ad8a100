package csv

import (
	"bufio"
	"bytes"
	"cmp"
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
	units     []string // of each column, from the header or a row below it, or ""

	decimal        map[byte]string // the first number seen with each decimal mark
	dates, numbers int             // the times of each kind that have been read
	lastDate       string          // the latest, as rows often share it
	lastTime       float64
}

// A row is one record, and the line that it starts on.
type row struct {
	cells []string
	line  int
}

var bracketed = regexp.MustCompile(`\s*(?:\((.*)\)|\[(.*)\])$`)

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

// findHeader looks for the first row that has a column x.
func (s *csvFile) findHeader() error {
	start, _ := io.ReadAll(io.LimitReader(s.reader(), maxRowBytes)) // what cannot be decoded holds no header
	first, _, _ := strings.Cut(strings.TrimSpace(string(start)), "\n")
	for text := string(start); s.skip < maxPreamble && text != ""; s.skip++ {
		line, rest, _ := strings.Cut(text, "\n")
		if strings.ContainsRune(line, 0) {
			return fmt.Errorf("%w, nor CSV: if it should be, it is damaged or cut short", arrays.ErrUnknownFormat)
		}
		for _, s.separator = range ",;\t" {
			if lines := s.parseHeader(strings.TrimLeft(text, "#%")); lines > 0 {
				s.skip += lines
				return nil
			}
		}
		text = rest
	}
	return fmt.Errorf("%w, nor CSV with a header such as trajectory,t,x,y,u: it has no column x, and starts %.60q", arrays.ErrUnknownFormat, first)
}

// parseHeader takes the first row of a text for the header. It returns the lines of that row, or 0 if it has no column x.
func (s *csvFile) parseHeader(text string) (lines int) {
	r := s.csv(strings.NewReader(text))
	cells, _ := r.Read()
	s.header, s.units = make([]string, len(cells)), make([]string, len(cells))
	for i, cell := range cells {
		s.header[i] = strings.Join(strings.Fields(strings.Trim(cell, " \t\"'")), " ")
		if unit := bracketed.FindStringSubmatch(s.header[i]); unit != nil {
			s.header[i], s.units[i] = strings.TrimSuffix(s.header[i], unit[0]), strings.Trim(unit[1]+unit[2], " -")
		}
	}
	setting := len(cells) == 2 && isFloat(s.header[1]) // such as "longitude, 4.9"
	if setting || !slices.ContainsFunc(s.header, func(name string) bool { return reading.Role(name) == 'X' }) {
		return 0
	}
	return 1 + strings.Count(strings.TrimSuffix(text[:r.InputOffset()], "\n"), "\n")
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
	r.Comment, r.LazyQuotes = '#', true // a remark may well have a quote in it
	for started := false; ; text.pending = 0 {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		used := 0
		for i, cell := range cells {
			if _, rest, ok := strings.Cut(cell, "\n"); ok && strings.Count(rest, string(s.separator)) >= len(s.header)-1 {
				line, _ := r.FieldPos(i)
				return fmt.Errorf("line %d: a quoted cell runs on over the next row: correct the quotes", s.skip+line)
			}
			if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
				used = i + 1
			}
		}
		isNumber := func(cell string) bool {
			return cell != "" && strings.ContainsAny(cell[:1], "0123456789") || isFloat(cell)
		}
		if used == 0 || !started && !slices.ContainsFunc(cells, isNumber) { // empty, or units
			for i, cell := range cells[:min(used, len(s.units))] {
				s.units[i] = cmp.Or(s.units[i], strings.Clone(strings.Trim(cell, "()[]-")))
			}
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

var spaced = regexp.MustCompile(`^[-+]?\d{1,3}(\pZ\d{3})+([.,]\d+)?$`)

// plainDigits replaces a typographic minus sign, and removes spaces between thousands.
func plainDigits(cell string) string {
	cell = strings.Replace(cell, "−", "-", 1)
	if strings.ContainsAny(cell, " \u00a0\u202f") && spaced.MatchString(cell) {
		return strings.Join(strings.Fields(cell), "")
	}
	return cell
}

// number reads a cell; an absent value is NaN. Between semicolons the decimal mark may be a comma.
func (s *csvFile) number(r row, column int) (float64, error) {
	cell := plainDigits(r.cells[column])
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

// coordinate reads a cell that must hold a number.
func (s *csvFile) coordinate(r row, column int) (float64, error) {
	value, err := s.number(r, column)
	if err == nil && math.IsNaN(value) {
		return 0, s.refuse(r, column, "every reading needs a number here, so fill it in or remove the line")
	}
	return value, err
}

// Dates whose order is certain. 01/02/2024 is not among them.
var (
	yearFirst  = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)`)
	dayFirst   = regexp.MustCompile(`^(\d\d?)\.(\d\d?)\.(\d{4})`)
	monthNamed = regexp.MustCompile(`^(\d\d?)[- ]([A-Za-z]{3})[a-z]*[- ](\d{4})`)
)

// isoDate respells a date as in 2024-03-01, and keeps what follows it. It returns "" for any other cell.
func isoDate(cell string) string {
	if len(cell) < len("1.1.2024") || isFloat(cell) {
		return ""
	}
	if parts := monthNamed.FindStringSubmatch(cell); parts != nil {
		if month, err := time.Parse("Jan", parts[2]); err == nil {
			return monthNamed.ReplaceAllString(cell, fmt.Sprintf("$3-%d-$1", month.Month()))
		}
	}
	if cell = dayFirst.ReplaceAllString(cell, "$3-$2-$1"); !yearFirst.MatchString(cell) {
		return ""
	}
	return yearFirst.ReplaceAllString(cell, "$1-$2-$3")
}

// time reads a number, or a date, which becomes seconds since 1970.
func (s *csvFile) time(r row, column int) (t float64, err error) {
	cell := r.cells[column]
	if cell == s.lastDate && cell != "" {
		return s.lastTime, nil
	}
	date := isoDate(cell)
	if date == "" {
		s.numbers++
		if t, err = s.coordinate(r, column); err != nil && !absent(cell) {
			err = fmt.Errorf("%w, or a date such as 2024-03-01 12:00:00", err)
		}
		return t, err
	}
	if t, err = reading.Dates.Time(date); err != nil {
		return 0, s.refuse(r, column, "write a date that exists, such as 2024-03-01 12:00:00")
	}
	s.dates, s.lastDate, s.lastTime = s.dates+1, strings.Clone(cell), t
	return t, nil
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
