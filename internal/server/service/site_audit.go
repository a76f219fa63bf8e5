package service

import (
	"context"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// systemActor stands in the audit log for one who has the database and the master key. It is no name.
const systemActor = "(server)"

// AuditLog lists audit records, newest first.
func (s *Site) AuditLog(
	ctx context.Context, caller access.Caller, filter wire.AuditFilter,
) (page wire.Page[wire.AuditRecord], err error) {
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return page, err
	}
	if err := s.requireOpenly(ctx, caller, access.ReadAudit, access.Object{}); err != nil {
		return page, err
	}
	size := pageSize(filter.Paging)
	query := store.AuditQuery{
		Actor: filter.Actor, Action: filter.Action, Object: filter.Object, Denied: filter.Denied, Limit: size + 1,
	}
	number := strings.TrimPrefix(strings.TrimPrefix(filter.Object, "#"), "requests/")
	if id, err := strconv.ParseInt(number, 10, 64); err == nil && id > 0 {
		query.Object, query.RunOf = "", id
	}
	query.Since, query.Until, err = parseSpan(filter.Since, filter.Until)
	if err != nil {
		return page, err
	}
	query.Before, err = cursorBefore(filter.Paging)
	if err != nil {
		return page, err
	}
	records, err := s.store.AuditRecords(ctx, query)
	cursor := func(r wire.AuditRecord) string { return strconv.FormatInt(r.ID, 10) }
	return pageOf(records, size, cursor, func(r wire.AuditRecord) wire.AuditRecord { return r }), err
}

// MayReadAudit reports whether AuditLog would answer the caller. It audits nothing.
func (s *Site) MayReadAudit(caller access.Caller) bool {
	return s.allows(caller, access.ReadAudit, access.Object{})
}
