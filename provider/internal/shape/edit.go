package shape

import "maps"

// WithSecrets returns a copy of a plan that has the write-only attributes of a configuration.
func (s *Shape) WithSecrets(plan, config Document) Document {
	return s.edit(plan, config, func(a attribute, plan, config Document) {
		if a.WriteOnly() && config[a.Name] != nil {
			plan[a.Name] = config[a.Name]
		}
	})
}

// WithoutUnchangedSecrets returns a copy of a document that lacks each secret whose version is
// given, and is as it was. An ephemeral value differs on every run, and an edit of something else
// must not rotate it.
func (s *Shape) WithoutUnchangedSecrets(doc, before Document) Document {
	return s.edit(doc, before, func(a attribute, object, before Document) {
		if !a.WriteOnly() {
			return
		}
		key := a.Name + "_version"
		if object[key] == nil {
			key = "version" // that of its block
		}
		if object[key] != nil && object[key] == before[key] {
			delete(object, a.Name)
		}
	})
}

// WithoutBlanks returns a copy of a document that lacks each "" which means the same as null.
// Terraform writes null for them when it generates a configuration.
func (s *Shape) WithoutBlanks(doc Document) Document {
	return s.edit(doc, nil, func(a attribute, object, _ Document) {
		if object[a.Name] == "" && !a.Pointer {
			delete(object, a.Name)
		}
	})
}

// edit copies an object, and lets change alter each attribute of the copy and of the objects in
// it. It walks another form of the object beside it.
func (s *Shape) edit(object, other Document, change func(a attribute, object, other Document)) map[string]any {
	edited := maps.Clone(object)
	if edited == nil {
		return nil
	}
	for _, a := range s.attributes {
		switch member := object[a.Name].(type) {
		case map[string]any:
			edited[a.Name] = a.edit(member, asObject(other[a.Name]), change)
		case []any:
			if a.isRepeatedBlock() {
				others, _ := other[a.Name].([]any)
				edited[a.Name] = a.element.editItems(member, others, change)
			}
		}
		change(a, edited, other)
	}
	return edited
}

func (s *Shape) editItems(items, others []any, change func(a attribute, object, other Document)) []any {
	edited := make([]any, len(items))
	for i, item := range items {
		var other Document
		if i < len(others) {
			other = asObject(others[i])
		}
		edited[i] = s.edit(asObject(item), other, change)
	}
	return edited
}

func asObject(data any) Document {
	object, _ := data.(map[string]any)
	return object
}
