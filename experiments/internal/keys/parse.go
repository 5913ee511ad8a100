package keys

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// parse stores a value from a file or the command line. Unlike the decoders of viper and mapstructure,
// it takes neither 2.5 nor true for a whole number.
func parse(dst reflect.Value, raw any) error {
	if dst.Kind() == reflect.Slice {
		return parseList(dst, raw)
	}
	if _, isList := raw.([]any); isList {
		return errors.New("give one value, not a list")
	}
	text := strings.TrimSpace(fmt.Sprint(raw))
	number, err := strconv.ParseFloat(text, 64)
	finite := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	if finite && strings.ContainsAny(text, ".eE") && (dst.CanInt() || dst.CanUint()) {
		text = strconv.FormatFloat(number, 'f', -1, 64) // 1e4 is a whole number
	}
	switch {
	case dst.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(text)
		if err != nil {
			return errors.New("give a duration, such as 30s or 10m")
		}
		dst.SetInt(int64(d))
	case dst.CanInt():
		n, err := strconv.ParseInt(text, 10, dst.Type().Bits())
		if errors.Is(err, strconv.ErrRange) {
			return errors.New("give a smaller number")
		} else if err != nil {
			return errors.New("give a whole number")
		}
		dst.SetInt(n)
	case dst.CanUint():
		n, err := strconv.ParseUint(text, 10, dst.Type().Bits())
		if err != nil {
			return fmt.Errorf("give a whole number from 0 to 2^%d-1", dst.Type().Bits())
		}
		dst.SetUint(n)
	case dst.CanFloat():
		if !finite {
			return errors.New("give a number, such as 0.5 or 1e-3")
		}
		dst.SetFloat(number)
	case dst.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("give true or false")
		}
		dst.SetBool(b)
	default:
		dst.SetString(text)
	}
	return nil
}

// parseList reads a file's list, or text such as "a,b" or "[a, b]".
func parseList(dst reflect.Value, raw any) error {
	items, isList := raw.([]any)
	if !isList {
		text := strings.TrimSpace(fmt.Sprint(raw))
		if !strings.HasPrefix(text, "[") {
			text = "[" + text + "]"
		}
		var words []string
		if yaml.Unmarshal([]byte(text), &words) != nil {
			return errors.New("give a list, such as [a,b]")
		}
		for _, word := range words {
			items = append(items, word)
		}
	}
	dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
	for i, item := range items {
		if err := parse(dst.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}
