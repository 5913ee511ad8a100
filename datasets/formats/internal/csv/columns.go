package csv

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// findColumns gives each axis the column with its likeliest name, among those that are not fields.
func (s *reader) findColumns() error {
	s.pickColumns()
	header := s.file.header
	// Weather data calls the temperature t and the geopotential z. The rows tell.
	t, z := s.columns['T'], slices.Index(header, "z")
	other := slices.IndexFunc(header, func(name string) bool {
		return reading.Role(name) == 'T' && len(name) > 2 && !strings.EqualFold(name, "frame")
	})
	if _, timed := s.columns['T']; timed && header[t] == "t" && other >= 0 {
		s.columns['T'] = other
		if isField, err := s.variesFreely(t, "T", "XYZ"); err != nil {
			return err
		} else if isField {
			s.fields = append(s.fields, t)
		}
		s.pickColumns()
	}
	if column, ok := s.columns['Z']; ok && column == z {
		if isField, err := s.variesFreely(z, "XY", "T"); err != nil {
			return err
		} else if isField {
			s.fields = append(s.fields, z)
		}
		s.pickColumns()
	}
	if s.space = reading.Only(string(slices.Collect(maps.Keys(s.columns))), "XYZ"); s.space == "" {
		return errors.New("data.fields takes every column of coordinates: leave x out of it")
	}
	return s.checkDistinct(slices.Collect(maps.Values(s.columns)))
}

func (s *reader) pickColumns() {
	s.columns = map[byte]int{}
	for i, name := range s.file.header {
		letter := reading.Role(name)
		if strings.IndexByte("NTXYZ", letter) < 0 || slices.Contains(s.fields, i) || slices.Contains(slices.Concat(s.Wanted(), s.Parameters, s.WantedInputs()), name) {
			continue
		}
		if other, taken := s.columns[letter]; !taken || reading.Likelier(name, s.file.header[other]) {
			s.columns[letter] = i
		}
	}
}

// variesFreely reports whether a column varies among the rows of a trajectory that agree along the
// fixed axes, although the other axes suffice to tell those rows apart. A coordinate does not.
func (s *reader) variesFreely(column int, fixed, others string) (bool, error) {
	key := func(r row, letters string) (key string) {
		for _, letter := range []byte(letters) {
			if i, ok := s.columns[letter]; ok {
				key += r.cells[i] + "\n"
			}
		}
		return key
	}
	var first string // the group of the first row, within which rows must differ along the other axes
	cells, seen := map[string]string{}, map[string]bool{}
	varies, distinct := false, true
	err := s.file.rows(func(r row) error {
		group := key(r, "N"+fixed)
		if len(cells) == 0 {
			first = group
		}
		if cell, ok := cells[group]; ok {
			varies = varies || cell != r.cells[column]
		} else {
			cells[group] = strings.Clone(r.cells[column])
		}
		if group == first {
			rest := key(r, others)
			distinct, seen[rest] = distinct && !seen[rest], true
		}
		return nil
	})
	return varies && distinct, err
}

// checkDistinct refuses a file in which a column that is read shares its name with another.
func (s *reader) checkDistinct(columns []int) error {
	for i, name := range s.file.header {
		if j := slices.Index(s.file.header, name); j < i && (slices.Contains(columns, i) || slices.Contains(columns, j)) {
			return fmt.Errorf("two columns are called %s: rename one", name)
		}
	}
	return nil
}

// quantity matches a decimal number that is written so that it cannot be read: 1,234.5 or 12.5 °C.
var quantity = regexp.MustCompile(`^\D{0,2}\d+([ ',.]\d{3})*[.,]\d+(?:[eEdD][-+]?\d+)? ?\D{0,6}$`)

// vote counts a cell for or against its column being one of numbers.
func (s *reader) vote(column int, cell string) {
	switch {
	case absent(cell):
	case isFloat(plainDigits(cell)) || quantity.MatchString(plainDigits(cell)):
		s.numbers[column]++
	default:
		s.words[column]++
	}
}

// chooseInputs finds the columns of the known inputs, which are only those asked for.
func (s *reader) chooseInputs(layout *datasets.Layout) error {
	if s.FindsInputs() {
		return nil
	}
	all := make([]reading.Channel, len(s.file.header))
	for column, name := range s.file.header {
		all[column] = reading.Channel{Name: name, Source: column}
	}
	chosen, err := s.ChooseInputs(all, s.file.header)
	for _, c := range chosen {
		s.inputs, layout.Inputs = append(s.inputs, c.Source), append(layout.Inputs, datasets.Input{Name: c.Name, Unit: s.file.units[c.Source]})
	}
	return err
}

// chooseColumns returns the columns of the fields and of the parameters. Columns that are mostly
// words, and those that number the sensors or the rows, are read only if they are asked for.
func (s *reader) chooseColumns(layout *datasets.Layout) (channels []reading.Channel, parameters []int, err error) {
	header := s.file.header
	if parameters, err = s.ChooseParameters(header, func(int) bool { return false }); err != nil {
		return nil, nil, err
	}
	for _, column := range parameters {
		layout.Parameters = append(layout.Parameters, header[column])
	}
	if err := s.chooseInputs(layout); err != nil {
		return nil, nil, err
	}
	taken := slices.AppendSeq(slices.Concat(parameters, s.inputs), maps.Values(s.columns))
	asked := reading.Components(strings.Join(s.Wanted(), "+"))
	var unread []string
	for column, name := range header {
		numeric := s.numbers[column] > 0 && s.numbers[column] >= s.words[column]
		plain := reading.Role(name) == 0 && !strings.HasPrefix(name, "Unnamed: ") || name == "T" || slices.Contains(s.fields, column)
		switch {
		case name == "" || slices.Contains(taken, column):
		case numeric && plain || slices.Contains(asked, name):
			c := reading.NamedChannel(name, column, 0)
			c.Unit = s.file.units[column]
			channels = append(channels, c)
		default:
			unread = append(unread, name)
		}
	}
	if len(channels) == 0 {
		return nil, nil, fmt.Errorf("no column among %s holds readings: add a named column of numbers for each field", strings.Join(header, ", "))
	}
	s.NoteUnread(unread)
	if channels, err = s.ChooseFields(layout, channels, false); err != nil {
		return nil, nil, err
	}
	read := slices.Concat(parameters, s.inputs)
	for _, c := range channels {
		read = append(read, c.Source)
	}
	return channels, parameters, s.checkDistinct(read)
}
