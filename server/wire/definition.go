package wire

import (
	"encoding/json"
	"time"
)

// A DefinitionFilter chooses definitions of a kind, by name.
type DefinitionFilter struct {
	Paging
	Category string `json:"category,omitempty" doc:"This category and all below it."`
}

// A Version is a definition as someone once saved it.
type Version struct {
	Version    int64           `json:"version"`
	Author     string          `json:"author"`
	SavedAt    time.Time       `json:"saved_at"`
	Definition json.RawMessage `json:"definition" doc:"As it was sent, less its write-only attributes."`
}
