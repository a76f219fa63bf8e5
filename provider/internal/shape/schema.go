package shape

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Schema declares an object for a configuration: an object in it is a block, and a list of objects
// a repeated block.
func (s *Shape) Schema() (map[string]schema.Attribute, map[string]schema.Block) {
	attributes, blocks := map[string]schema.Attribute{}, map[string]schema.Block{}
	for _, a := range s.attributes {
		switch {
		case a.isObject():
			block := schema.SingleNestedBlock{MarkdownDescription: a.blockDescription()}
			block.Attributes, block.Blocks = a.Schema()
			blocks[a.hclName] = block
		case a.isRepeatedBlock():
			block := schema.ListNestedBlock{MarkdownDescription: a.blockDescription()}
			block.NestedObject.Attributes, block.NestedObject.Blocks = a.element.Schema()
			blocks[a.hclName] = block
		default:
			attributes[a.hclName] = a.declare(a.Computed())
		}
	}
	return attributes, blocks
}

// Results declares an object that is read. All but the attributes that ask for it are computed;
// a block cannot be, so each becomes an attribute of the same name and type.
func (s *Shape) Results(inputs ...string) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, a := range s.attributes {
		attributes[a.hclName] = a.declare(true)
	}
	for _, name := range inputs {
		a, _ := s.attribute(name)
		attributes[a.hclName] = a.declare(false)
	}
	return attributes
}

// Convert makes attributes of a resource serve as those of a data source, an ephemeral resource or
// an action, whose interfaces ask for the same methods or fewer.
func Convert[A any](attributes map[string]schema.Attribute) map[string]A {
	converted := make(map[string]A, len(attributes))
	for name, a := range attributes {
		converted[name] = a.(A)
	}
	return converted
}

func (a attribute) declare(computed bool) schema.Attribute {
	text, secret := a.description(), a.WriteOnly()
	required := a.Required() && !computed
	optional := !required && !computed
	sensitive := secret || a.Tag.Get("sensitive") != ""
	switch t := a.frameworkType().(type) {
	case types.ListType:
		return schema.ListAttribute{ElementType: t.ElemType, MarkdownDescription: text,
			Required: required, Optional: optional, Computed: computed, WriteOnly: secret, Sensitive: sensitive}
	case types.MapType:
		return schema.MapAttribute{ElementType: t.ElemType, MarkdownDescription: text,
			Required: required, Optional: optional, Computed: computed, WriteOnly: secret, Sensitive: sensitive}
	case types.ObjectType:
		return schema.ObjectAttribute{AttributeTypes: t.AttrTypes, MarkdownDescription: text,
			Required: required, Optional: optional, Computed: computed, WriteOnly: secret, Sensitive: sensitive}
	}
	switch {
	case a.Shape.Type.Equal(tftypes.Bool):
		return schema.BoolAttribute{MarkdownDescription: text,
			Required: required, Optional: optional, Computed: computed, WriteOnly: secret, Sensitive: sensitive}
	case a.Shape.Type.Equal(tftypes.Number):
		return schema.Int64Attribute{MarkdownDescription: text,
			Required: required, Optional: optional, Computed: computed, WriteOnly: secret, Sensitive: sensitive}
	}
	return schema.StringAttribute{MarkdownDescription: text,
		Required: required, Optional: optional, Computed: computed, WriteOnly: secret, Sensitive: sensitive}
}

func (s *Shape) frameworkType() attr.Type {
	switch {
	case s.isObject():
		members := map[string]attr.Type{}
		for _, a := range s.attributes {
			members[a.hclName] = a.frameworkType()
		}
		return types.ObjectType{AttrTypes: members}
	case s.isList():
		return types.ListType{ElemType: s.element.frameworkType()}
	case s.element != nil:
		return types.MapType{ElemType: s.element.frameworkType()}
	case s.Type.Equal(tftypes.Bool):
		return types.BoolType
	case s.Type.Equal(tftypes.Number):
		return types.Int64Type
	}
	return types.StringType
}

var markdownEscaper = strings.NewReplacer("*", `\*`, "<", `\<`)

// description is the attribute's doc tag and what its other tags add, as Markdown.
func (a attribute) description() string {
	sentences := []string{markdownEscaper.Replace(a.Tag.Get("doc"))}
	if enum := a.Tag.Get("enum"); enum != "" {
		sentences = append(sentences, "Values: `"+strings.ReplaceAll(enum, ",", "`, `")+"`.")
	}
	switch low, high := a.Tag.Get("minimum"), a.Tag.Get("maximum"); {
	case low != "" && high != "":
		sentences = append(sentences, "From "+low+" to "+high+".")
	case low != "":
		sentences = append(sentences, "At least "+low+".")
	}
	if a.Tag.Get("template") != "" {
		sentences = append(sentences, "Takes `%name%` placeholders.")
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}

// blockDescription says whether the block is required, which the framework cannot declare.
func (a attribute) blockDescription() string {
	if a.Required() {
		return a.description() + " Required."
	}
	return a.description()
}
