package provider

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tejun-scheduler/tejun/internal/common/conninfo"
	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// checkDSN refuses a connection's dsn_wo that the apply would send, and the server could not read. One that will not be sent
// may be a stand-in, as in a pull request's plan. What only a driver can judge, such as MySQL's form, waits for the apply.
func (c *collection) checkDSN(config *tfprotov6.DynamicValue, prior tftypes.Value) ([]*tfprotov6.Diagnostic, error) {
	value, err := config.Unmarshal(c.shape.Type)
	if err != nil {
		return nil, err
	}
	sent, before := c.document(value), c.document(prior)
	if sent["name"] == before["name"] { // under another name it is created anew
		sent = c.shape.WithoutUnchangedSecrets(sent, before)
	}
	if err := dsnError(sent); err != nil {
		return c.invalidAt(sent, []spec.Fault{{Location: "dsn_wo", Message: err.Error()}}), nil
	}
	return nil, nil
}

func dsnError(connection shape.Document) (err error) {
	switch dsn, driver := connection.Text("dsn_wo"), connection.Text("driver"); {
	case dsn == "":
	case driver == "postgres":
		_, err = conninfo.Parse(dsn)
	case driver == "oracle":
		_, err = conninfo.ParseOracle(dsn)
	}
	return err
}
