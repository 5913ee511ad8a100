package sweepfolder

import (
	"slices"
	"strings"
	"testing"
)

func TestFolderNamesArePortableAndDistinct(t *testing.T) {
	var names []string
	for _, label := range []string{"k=a/../b", "k=a:../b", "k=A", "k=a", "k=" + strings.Repeat("x", 300)} {
		name := folderName(label)
		if slices.Contains(names, strings.ToLower(name)) || strings.ContainsAny(name, `/\:`) || len(name) > 120 {
			t.Errorf("%q is named %q", label, name)
		}
		names = append(names, strings.ToLower(name))
	}
}
