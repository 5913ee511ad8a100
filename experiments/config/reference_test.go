package config

import (
	"flag"
	"go/ast"
	"go/types"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/presets"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

var update = flag.Bool("update", false, "write the reference of keys")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/config-keys.md"
	var page strings.Builder
	page.WriteString("# Config keys\n\nEvery key, generated from the code by `go generate ./experiments/config`. Presets change many of\n" +
		"these values: `fieldcast config PRESET` prints the result. [cli.md](cli.md#configs) says how to set them.\n\n")
	c := Defaults()
	for _, key := range keys.Of(&c) {
		if key.Doc == "" {
			t.Errorf("%s has no doc tag", key.Name)
		}
	}
	c.Data.Constants = nil
	sections := []tables.Table{keys.Of(&c).Reference()}
	sections[0].Title, sections[0].Header[1] = "## Keys", "default"
	common := keys.Of(&c).Values()
	for _, name := range presets.Names() {
		if preset, _ := Read(name); preset.Data.Name == name {
			constants := slices.DeleteFunc(keys.Of(&preset), func(k keys.Key) bool { _, found := common[k.Name]; return found })
			sections = append(sections, constants.Reference())
			sections[len(sections)-1].Title = "## Constants of " + name
		}
	}
	if err := tables.Markdown.Write(&page, sections...); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if saved, _ := os.ReadFile(path); strings.ReplaceAll(string(saved), "\r", "") != page.String() {
		t.Error("docs/config-keys.md is out of date: run go generate ./experiments/config")
	}
}

// A key that no code reads would let an ablation change nothing, in silence. Parsing a key, checking it,
// estimating memory from it and assigning to it do not count as reading it.
func TestEveryKeyIsRead(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "github.com/fieldcast/fieldcast/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the module:", err)
	}
	read, structs := map[types.Object]bool{}, map[string]*types.Struct{}
	for _, p := range loaded {
		for _, file := range p.Syntax {
			markReads(file, p.TypesInfo, read)
		}
		for _, name := range p.Types.Scope().Names() {
			if object, ok := p.Types.Scope().Lookup(name).(*types.TypeName); ok {
				structs[p.Name+"."+name], _ = object.Type().Underlying().(*types.Struct)
			}
		}
	}
	for name, s := range structs {
		for i := 0; s != nil && i < s.NumFields(); i++ {
			if _, isKey := reflect.StructTag(s.Tag(i)).Lookup("doc"); isKey && !read[s.Field(i)] {
				t.Errorf("the key of %s.%s is accepted but never read", name, s.Field(i).Name())
			}
		}
	}
}

func markReads(file *ast.File, info *types.Info, read map[types.Object]bool) {
	written := map[ast.Expr]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return !slices.Contains([]string{"Validate", "validate", "Check", "Bytes", "check", "bytes"}, node.Name.Name)
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				written[target] = true
			}
		case *ast.SelectorExpr:
			if selection := info.Selections[node]; selection != nil && !written[node] {
				read[selection.Obj()] = true
			}
		}
		return true
	})
}
