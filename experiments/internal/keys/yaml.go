package keys

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns the keys as a config file.
func (l List) YAML() []byte {
	root := &yaml.Node{Kind: yaml.MappingNode}
	add := func(to *yaml.Node, name string, value *yaml.Node) {
		to.Content = append(to.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, value)
	}
	sections := map[string]*yaml.Node{}
	for _, k := range l {
		parent, parts := root, strings.Split(k.Name, ".")
		for i, part := range parts[:len(parts)-1] {
			name := strings.Join(parts[:i+1], ".")
			if sections[name] == nil {
				sections[name] = &yaml.Node{Kind: yaml.MappingNode}
				add(parent, part, sections[name])
			}
			parent = sections[name]
		}
		add(parent, parts[len(parts)-1], k.node())
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(root) // a tree of scalars always encodes
	return []byte(text.String())
}

func (k Key) node() *yaml.Node {
	var node yaml.Node
	_ = node.Encode(k.value().Interface()) // scalars and lists of them always encode
	if k.isList() {
		node.Style = yaml.FlowStyle
	}
	return &node
}
