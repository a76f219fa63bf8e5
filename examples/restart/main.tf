# A night's payments fail for want of an exchange rate. The restart mounts again, because that step
# asks to, and stages again, because the handler undid it. It does not pay twice.
#
# $ run=$(tejun run payments --detach)
# $ ! tejun show $run --follow
# $ tejun why $run
# $ echo 151.2 > work/rate
# $ tejun restart $run
# $ test "$(cat work/journal | tr '\n' ' ')" = "mount pay stage unstage mount stage post "

terraform {
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

provider "tejun" {}

resource "tejun_job" "step" {
  for_each = {
    mount   = ""
    pay     = ""
    stage   = ""
    post    = "test -f rate || { echo 'message=there is no rate file' >> \"$TEJUN_OUTPUT\"; exit 1; }"
    unstage = ""
  }
  name = each.key

  shell {
    env    = { WORK = "${abspath(path.module)}/work" }
    script = <<-EOT
      mkdir -p "$WORK" && cd "$WORK"
      ${each.value}
      echo ${each.key} >> journal
    EOT
  }
}

resource "tejun_job_set" "payments" {
  name = "payments"
  mode = "serial"

  step {
    id           = "mount"
    job          = tejun_job.step["mount"].name
    restart_mode = "always"
  }
  step {
    id  = "pay"
    job = tejun_job.step["pay"].name
  }
  step {
    id  = "stage"
    job = tejun_job.step["stage"].name
  }
  step {
    id       = "post"
    job      = tejun_job.step["post"].name
    on_error = "unstage"
  }
  step {
    id      = "unstage"
    job     = tejun_job.step["unstage"].name
    handler = true
    undoes  = ["stage"]
  }
}
