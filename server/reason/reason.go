// Package reason says why a request waits or has ended as it has. A reason is a code and its
// arguments, so that it can be stored once and worded for each reader.
package reason

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Code names a kind of reason. Codes are stored, so one is never renamed or given other arguments.
type Code string

// A Reason is a code and its arguments. It never changes, and nil is no reason.
// It is an error too, so that the cause of a failure keeps its code.
type Reason struct {
	Code Code
	Args []Arg

	cause error
}

// An Arg is a text, a time or another reason. A time of day has both a time and its text.
type Arg struct {
	Text   string
	Time   time.Time
	Reason *Reason
}

// TimeOfDay is an argument that is worded as 05:10: in the zone of at, unless the reader has a clock of their own.
func TimeOfDay(at time.Time) Arg { return Arg{Text: at.Format("15:04"), Time: at.UTC()} }

// With makes a reason. An argument is an Arg, a time, an error, or else whatever fmt prints.
func (c Code) With(args ...any) *Reason {
	r := &Reason{Code: c}
	for _, arg := range args {
		switch arg := arg.(type) {
		case Arg:
			r.Args = append(r.Args, arg)
		case time.Time:
			r.Args = append(r.Args, Arg{Time: arg.UTC()})
		case error:
			r.Args, r.cause = append(r.Args, Arg{Reason: Of(arg)}), arg
		default:
			r.Args = append(r.Args, Arg{Text: fmt.Sprint(arg)})
		}
	}
	return r
}

// Text makes a reason of words that Tejun cannot translate, such as a driver's. It is nil for none.
func Text(text string) *Reason {
	if text == "" {
		return nil
	}
	return &Reason{Code: Verbatim, Args: []Arg{{Text: text}}}
}

// Explain joins a reason and its cause. Either may be nil.
func Explain(what, why *Reason) *Reason {
	if what == nil || why == nil {
		return cmp.Or(what, why)
	}
	return Because.With(what, why)
}

// Of returns the reason that an error is, or else its words.
func Of(err error) *Reason {
	if itself, isReason := err.(*Reason); isReason { //nolint:errorlint // only a wrapped one has to be worded, below
		return itself
	}
	found, isReason := errors.AsType[*Reason](err)
	if isReason && found.Error() == err.Error() {
		return found
	}
	return Text(err.Error())
}

// Unwrap returns the error that was last among the arguments.
func (r *Reason) Unwrap() error {
	if r == nil {
		return nil
	}
	return r.cause
}

// Has reports whether a reason has one of some codes.
func (r *Reason) Has(codes ...Code) bool { return r != nil && slices.Contains(codes, r.Code) }

// Equal reports whether two reasons say the same.
func Equal(a, b *Reason) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Code == b.Code && slices.EqualFunc(a.Args, b.Args, func(x, y Arg) bool {
		return x.Text == y.Text && x.Time.Equal(y.Time) && Equal(x.Reason, y.Reason)
	})
}

// A Language words reasons for a reader.
type Language struct {
	Formats map[Code]string // for fmt, with each argument as a string; English serves for a code that is missing
	Time    func(time.Time) string
	Zone    *time.Location      // for times of day; nil leaves each in its own
	Text    func(string) string // translates a text that a format takes with %v; nil leaves it as it is
}

// textArg is an argument that is translated if its verb is %v.
type textArg struct {
	text      string
	translate func(string) string
}

func (a textArg) Format(out fmt.State, verb rune) {
	if verb == 'v' && a.translate != nil {
		a.text = a.translate(a.text)
	}
	_, _ = fmt.Fprintf(out, fmt.FormatString(out, verb), a.text)
}

// English is the language of the API, of notifications and of the command.
var English = Language{Formats: map[Code]string{}, Time: func(t time.Time) string { return t.Format(time.RFC3339) }}

// declare gives a code its English. Its Japanese goes in japanese.go.
func declare(code Code, format string) Code {
	if English.Formats[code] != "" {
		panic("two reasons have the code " + code)
	}
	English.Formats[code] = format
	return code
}

// In words a reason in a language.
func (r *Reason) In(language Language) string {
	if r == nil {
		return ""
	}
	args := make([]any, len(r.Args))
	for i, arg := range r.Args {
		switch {
		case arg.Reason.Has(Verbatim) && len(arg.Reason.Args) == 1:
			args[i] = textArg{arg.Reason.Args[0].Text, language.Text}
		case arg.Reason != nil:
			args[i] = arg.Reason.In(language)
		case !arg.Time.IsZero() && arg.Text == "":
			args[i] = language.Time(arg.Time)
		case !arg.Time.IsZero() && language.Zone != nil:
			args[i] = TimeOfDay(arg.Time.In(language.Zone)).Text
		default:
			args[i] = textArg{arg.Text, language.Text}
		}
	}
	format, translated := language.Formats[r.Code]
	if !translated {
		format = English.Formats[r.Code]
	}
	return fmt.Sprintf(format, args...)
}

// Error words a reason in English.
func (r *Reason) Error() string { return r.In(English) }
