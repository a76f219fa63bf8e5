package writer

import (
	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// writeNotifications writes one for each address, on the flows whose failures were mailed to it.
func (w *writer) writeNotifications() {
	byAddress := map[string]*spec.Notification{}
	for _, u := range w.units {
		for _, address := range u.MailTo {
			if byAddress[address] == nil && !draft.IsAddress(address) {
				w.Todo(u.At, "%.60q is no e-mail address, so failures are not mailed to it", address)
				continue
			}
			if byAddress[address] == nil {
				byAddress[address] = draft.MailTo(address)
				w.Draft.Add(u.At, spec.Notifications, "mail-"+address, byAddress[address])
			}
			// A flow's units stand together, so a flow that is there already is the last.
			n := byAddress[address]
			if flow := w.plans[u.Root()].flow.Ref().String(); len(n.On) == 0 || n.On[len(n.On)-1] != flow {
				n.On = append(n.On, flow)
			}
			w.Remark(u.At, "the mail is sent when any part of the flow fails, in Tejun's own words; the servers need --smtp-url")
		}
	}
}
