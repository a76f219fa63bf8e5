# A release, made from a tag by .github/workflows/release.yml. `make dist` makes a snapshot for one platform.
version: 2
project_name: tejun

builds:
  - id: tejun
    main: ./server/cmd/tejun
    binary: tejun
    # `make dist` rewrites this line.
    targets: &platforms [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    env: &env [CGO_ENABLED=0]
    flags: &flags [-trimpath]
    tags: [nomsgpack] # Gin's codec for a format that the API does not speak
    ldflags: &ldflags ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - id: provider
    main: ./provider/cmd/terraform-provider-tejun
    binary: terraform-provider-tejun_v{{ .Version }}
    targets: *platforms
    env: *env
    flags: *flags
    ldflags: *ldflags
    mod_timestamp: "{{ .CommitTimestamp }}"

snapshot:
  # No suffix: Terraform passes over a pre-release unless a configuration names it.
  version_template: "{{ .Env.VERSION }}"

archives:
  - id: tejun
    ids: [tejun]
    name_template: tejun_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - "*.md"
      - docs
      - examples/*/main.tf
      - examples/*/*.csv
      - examples/bank
      - examples/ci
      - examples/deploy
      - examples/monitoring
  - id: provider
    ids: [provider]
    name_template: terraform-provider-tejun_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    formats: [zip]
    files: [LICENSE]

nfpms:
  - id: tejun
    ids: [tejun]
    package_name: tejun
    description: Batch scheduler managed as code; its server, agent and client
    maintainer: The Tejun project
    license: Apache-2.0
    section: admin
    formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    dependencies: [ca-certificates]
    suggests: [postgresql, terraform-provider-tejun]
    contents:
      - src: examples/deploy/systemd/*.service
        dst: /usr/lib/systemd/system/
        file_info: { mode: 0644 }
      - src: examples/deploy/systemd/*.env
        dst: /etc/tejun/
        type: config|noreplace
        file_info: { mode: 0600 }
      - src: examples/quickstart/main.tf
        dst: /usr/share/tejun/quickstart/main.tf
        file_info: { mode: 0644 }
      - src: LICENSE
        dst: /usr/share/doc/tejun/copyright
        file_info: { mode: 0644 }
    scripts:
      postinstall: server/packaging/postinstall
      preremove: server/packaging/preremove
  - id: provider-package
    ids: [provider]
    package_name: terraform-provider-tejun
    description: Terraform provider for the Tejun batch scheduler
    maintainer: The Tejun project
    license: Apache-2.0
    section: admin
    formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    # Terraform looks here with no configuration.
    bindir: /usr/share/terraform/plugins/terraform.local/tejun/tejun/{{ .Version }}/{{ .Os }}_{{ .Arch }}

# The name, the manifest and the signature are what a provider registry asks for.
checksum:
  name_template: terraform-provider-tejun_{{ .Version }}_SHA256SUMS
  ids: [provider]
  extra_files: &manifest
    - glob: provider/terraform-registry-manifest.json
      name_template: terraform-provider-tejun_{{ .Version }}_manifest.json

signs:
  - id: checksums
    artifacts: checksum
    args: &sign [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]
  - id: archives
    artifacts: archive
    ids: [tejun]
    args: *sign
  - id: packages
    artifacts: package
    args: *sign

dockers:
  - ids: [tejun]
    goarch: amd64
    dockerfile: server/packaging/Dockerfile
    use: buildx
    build_flag_templates: [--platform=linux/amd64]
    image_templates: ["ghcr.io/tejun-scheduler/tejun:{{ .Version }}-amd64"]
  - ids: [tejun]
    goarch: arm64
    dockerfile: server/packaging/Dockerfile
    use: buildx
    build_flag_templates: [--platform=linux/arm64]
    image_templates: ["ghcr.io/tejun-scheduler/tejun:{{ .Version }}-arm64"]

docker_manifests:
  - name_template: ghcr.io/tejun-scheduler/tejun:{{ .Version }}
    image_templates:
      - ghcr.io/tejun-scheduler/tejun:{{ .Version }}-amd64
      - ghcr.io/tejun-scheduler/tejun:{{ .Version }}-arm64

changelog:
  disable: true # CHANGELOG.md is written by hand

release:
  draft: true
  extra_files: *manifest
