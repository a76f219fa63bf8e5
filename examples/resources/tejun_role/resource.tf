resource "tejun_role" "operators" {
  name        = "operators"
  users       = [tejun_user.night_desk.name]
  oidc_groups = ["batch-operations"]
}
