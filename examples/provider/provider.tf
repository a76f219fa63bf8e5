terraform {
  required_version = ">= 1.11"

  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

# The URL and the token are read from TEJUN_URL and TEJUN_TOKEN.
provider "tejun" {}
