package client

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// queryOf writes the fields of a filter that are set as a query, and a list with commas.
func queryOf(filter any) url.Values {
	query, object := url.Values{}, reflect.ValueOf(filter)
	for _, field := range spec.Fields(object.Type()) {
		value := object.FieldByIndex(field.Index)
		switch {
		case value.IsZero():
		case value.Kind() == reflect.Slice:
			var items []string
			for _, item := range value.Seq2() {
				items = append(items, fmt.Sprint(item))
			}
			query.Set(field.Name, strings.Join(items, ","))
		default:
			query.Set(field.Name, fmt.Sprint(reflect.Indirect(value)))
		}
	}
	return query
}
