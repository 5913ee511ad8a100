package hdf5

import (
	"strings"
	"testing"
)

func TestInflateLZF(t *testing.T) {
	for in, want := range map[string]string{
		"\x02abc":            "abc",
		"\x02abc\x20\x02":    "abcabc",
		"\x00a\xe0\x0b\x00":  strings.Repeat("a", 21),
		"\x00a\xe0\xff\x00":  "",
		"\x02ab":             "",
		"\x00a\x20\x01":      "",
		"\x00a\xe0\x0b":      "",
		"\x01ab\x40\x01\x00": "",
	} {
		if got, ok := inflateLZF([]byte(in), 100); string(got) != want || ok != (want != "") {
			t.Errorf("%q inflates to %q, %v, want %q", in, got, ok, want)
		}
	}
}

func FuzzLZF(f *testing.F) {
	f.Add([]byte("\x02abc\x20\x02\xe0\x0b\x00"))
	f.Fuzz(func(t *testing.T, in []byte) {
		const limit = 1000
		if out, _ := inflateLZF(in, limit); len(out) > limit {
			t.Errorf("%d bytes inflate to %d", len(in), len(out))
		}
	})
}
