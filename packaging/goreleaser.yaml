version: 2
project_name: belfry

builds:
  - main: ./cmd/belfry
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X belfry/internal/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - CHANGELOG*
      - docs/*
      - {src: static/dist/licenses.txt, strip_parent: true}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The Belfry project
    description: Build flows in the browser, schedule them, and account for every planned time.
    section: admin
    dependencies: [adduser, ca-certificates]
    contents:
      - {src: packaging/belfry.service, dst: /usr/lib/systemd/system/belfry.service}
      - {src: packaging/belfry.env, dst: /etc/default/belfry, type: config|noreplace, file_info: {mode: 0600}}
      - {src: docs/*, dst: /usr/share/doc/belfry/}
      - {src: static/dist/licenses.txt, dst: /usr/share/doc/belfry/licenses.txt}
    scripts:
      postinstall: packaging/postinstall.sh
      preremove: packaging/preremove.sh

checksum:
  name_template: checksums.txt

release:
  disable: true

changelog:
  disable: true
