resource "tejun_stepset" "post" {
  name = "post"
  type = "serial"

  step {
    id = "backup"
    shell {
      script = "pg_dump ledger > /srv/backup/ledger-$TEJUN_BUSINESS_DATE.sql"
    }
  }
  step {
    id = "post"
    sql {
      connection = tejun_connection.ledger.name
      statement  = "CALL post_journals($1)"
      args       = ["%job_business_date%"]
    }
  }
}
