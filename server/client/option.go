package client

import (
	"net/url"
	"strconv"
	"time"
)

// An Option changes one call.
type Option func(*call)

// Once makes one try only. If it fails for want of a server, the next call goes to the next one.
func Once() Option { return func(c *call) { c.once = true } }

// Repeatable says that a POST does no harm if it arrives twice, as is taken of every other method.
func Repeatable() Option { return func(c *call) { c.repeatable = true } }

// Timeout limits each try of Do, in place of one minute. Zero is no limit.
func Timeout(limit time.Duration) Option { return func(c *call) { c.timeout = limit } }

// Header sets a header of the request.
func Header(name, value string) Option { return func(c *call) { c.header.Set(name, value) } }

// Query sets the query of the URL.
func Query(values url.Values) Option { return func(c *call) { c.query = values.Encode() } }

// IdempotencyKey makes the server do the work once, however often the same key is sent.
func IdempotencyKey(key string) Option {
	return func(c *call) {
		c.header.Set("Idempotency-Key", key)
		c.repeatable = true
	}
}

// IfMatch makes a PUT or a DELETE fail with 412 unless the definition is at that version.
func IfMatch(version int64) Option {
	return Header("If-Match", `"`+strconv.FormatInt(version, 10)+`"`)
}

// IfNoneMatch makes a PUT fail with 412 if the definition exists.
func IfNoneMatch() Option { return Header("If-None-Match", "*") }

// Resent sets *resent if the call was sent again after a try that may have taken effect. A 412 or a
// 404 may then be the work of that try.
func Resent(resent *bool) Option { return func(c *call) { c.resent = resent } }
