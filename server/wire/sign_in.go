package wire

import "time"

// A SignInRequest asks for a link that signs the caller in to the console.
type SignInRequest struct {
	Page string `json:"page,omitempty" doc:"The page to land on, such as /runs/12."`
}

// A SignInLink works once.
type SignInLink struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

// SignInLinkPath is where the console takes a link's code.
const SignInLinkPath = "/sign-in/link"
