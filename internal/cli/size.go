package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// A byteSize is a flag such as 256MiB.
type byteSize int64

var byteUnits = map[string]int64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

func (s *byteSize) Set(text string) error {
	unitName := strings.TrimLeft(text, "0123456789.")
	count, err := strconv.ParseFloat(strings.TrimSuffix(text, unitName), 64)
	size := count * float64(byteUnits[strings.ToLower(strings.TrimSpace(unitName))])
	if err != nil || size < 1 || size > math.MaxInt64/4 {
		return errors.New("write a size like 64KiB, 256MiB or 2GiB")
	}
	*s = byteSize(size)
	return nil
}

func (s *byteSize) String() string {
	return strconv.FormatFloat(float64(*s)/(1<<20), 'f', -1, 64) + "MiB"
}
func (*byteSize) Type() string { return "size" }
