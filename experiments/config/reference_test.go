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
	table := keys.Of(&c).Reference()
	table.Title, table.Header[1] = "## Keys", "default"
	if err := tables.Markdown.Write(&page, table); err != nil {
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
	read := map[types.Object]bool{}
	var root types.Type
	for _, p := range loaded {
		if p.PkgPath == reflect.TypeFor[Config]().PkgPath() {
			root = p.Types.Scope().Lookup("Config").Type()
		}
		for _, file := range p.Syntax {
			markReads(file, p.TypesInfo, read)
		}
	}
	c := Defaults()
	for _, key := range keys.Of(&c) {
		var field types.Object
		parent := root
		for _, name := range strings.Split(key.path, ".")[1:] {
			for f := range parent.Underlying().(*types.Struct).Fields() {
				if f.Name() == name {
					field = f
				}
			}
			parent = field.Type()
		}
		if !read[field] {
			t.Errorf("the key %s is accepted but never read", key.Name)
		}
	}
}

func markReads(file *ast.File, info *types.Info, read map[types.Object]bool) {
	written := map[ast.Expr]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return !slices.Contains([]string{"Validate", "validate", "Check", "Bytes"}, node.Name.Name)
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
