package tables

import (
	"errors"
	"io"
	"testing"
)

func TestAFailedWriteIsReported(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for format := range writers {
		if err := format.Write(closed, Table{Header: []string{"a"}, Rows: [][]Cell{{Label("b")}}}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s gave the error %v", format, err)
		}
	}
}
