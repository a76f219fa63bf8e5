data "tejun_role" "operators" {
  name = "operators"
}
