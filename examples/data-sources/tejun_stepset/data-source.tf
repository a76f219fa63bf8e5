data "tejun_stepset" "post" {
  name = "post"
}
