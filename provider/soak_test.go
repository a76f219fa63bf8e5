//go:build soak

package provider_test

func init() { usual, seeds = every, 3 }
