# docs/install.md describes what this builds. Every mode, owner and time is given, so that none comes from the build machine.
version: 2
project_name: auscult

before:
  hooks:
    - go run ./release bin/stage {{ .CommitDate }}
    # An apk takes its scripts' times from these files.
    - sh -c 'touch -d {{ .CommitDate }} deploy/package/*'

# "pre" and a number sort before the next release in deb, rpm and apk alike.
snapshot:
  version_template: "{{ incpatch .Version }}-pre{{ .CommitTimestamp }}"

builds:
  - id: auscult
    binary: auscult
    main: ./cmd/auscult
    <<: &build
      targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
      # Go stamps the version from the tag or commit, as it does for "go install".
      env: [CGO_ENABLED=0, GOWORK=off, GOFLAGS=-trimpath -buildvcs=true]
      ldflags: [-s -w]
      mod_timestamp: "{{ .CommitTimestamp }}"
  - id: auscult-server
    binary: auscult-server
    main: ./cmd/auscult-server
    <<: *build

archives:
  - id: auscult
    ids: [auscult]
    files:
      - {src: LICENSE, info: &text {owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}"}}
      - {src: THIRD-PARTY-NOTICES.txt, info: *text}
      - {src: "{README,CHANGELOG,SECURITY}.md", info: *text}
      - {src: docs/*, info: *text}
      - {src: bin/stage/auscult/**/*, dst: ., info: *text}
    <<: &archive
      name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
      wrap_in_directory: true
      format_overrides: [{goos: windows, formats: [zip]}]
      builds_info: {owner: root, group: root, mode: 0755}
  - id: auscult-server
    ids: [auscult-server]
    files:
      - {src: LICENSE, info: *text}
      - {src: THIRD-PARTY-NOTICES.txt, info: *text}
      - {src: "deploy/{auscult-server.service,nginx.conf}", info: *text}
      - {src: bin/stage/auscult-server/**/*, dst: ., info: *text}
    <<: *archive

# No package owns a file in /etc or /var, so none can replace or remove configuration or state.
nfpms:
  - id: auscult
    ids: [auscult]
    package_name: auscult
    description: Diagnose Linux hosts without a shell, from a terminal or an AI assistant
    overrides:
      deb: {recommends: [openssh-client]}
      rpm: {recommends: [openssh-clients]}
    contents:
      - {src: bin/stage/auscult/man/*, dst: /usr/share/man/man1/, file_info: *text}
      - {src: bin/stage/auscult/completions/auscult.bash, dst: /usr/share/bash-completion/completions/auscult, file_info: *text}
      - {src: bin/stage/auscult/completions/auscult.fish, dst: /usr/share/fish/vendor_completions.d/, file_info: *text}
      - {src: bin/stage/auscult/completions/_auscult, dst: /usr/share/zsh/vendor-completions/, file_info: *text, packager: deb}
      - {src: bin/stage/auscult/completions/_auscult, dst: /usr/share/zsh/site-functions/, file_info: *text, packager: rpm}
      - {src: bin/stage/auscult/completions/_auscult, dst: /usr/share/zsh/site-functions/, file_info: *text, packager: apk}
      - {dst: /usr/share/doc/auscult, type: dir}
      - {dst: /usr/share/doc/auscult/docs, type: dir}
      # Debian keeps a file called copyright even where it drops documentation.
      - {src: LICENSE, dst: /usr/share/doc/auscult/copyright, file_info: *text}
      - {src: THIRD-PARTY-NOTICES.txt, dst: /usr/share/doc/auscult/, file_info: *text}
      - {src: "{README,CHANGELOG,SECURITY}.md", dst: /usr/share/doc/auscult/, file_info: *text}
      - {src: docs/*, dst: /usr/share/doc/auscult/docs/, file_info: *text}
    <<: &package
      formats: [deb, rpm, apk]
      maintainer: Auscult maintainers
      license: Apache-2.0
      section: admin
      mtime: "{{ .CommitDate }}"
      rpm: {buildhost: localhost}
  - id: auscult-server
    ids: [auscult-server]
    package_name: auscult-server
    description: Serve Auscult's tools to a team, as MCP over HTTP and in a web console
    overrides:
      deb: {dependencies: [auscult, openssh-client, ca-certificates, passwd]}
      rpm: {dependencies: [auscult, /usr/bin/ssh, ca-certificates, /usr/sbin/useradd]}
      apk: {dependencies: [auscult, openssh-client, ca-certificates-bundle]}
    scripts:
      postinstall: deploy/package/postinstall
      preremove: deploy/package/preremove
      postremove: deploy/package/postremove
    apk: {scripts: {postupgrade: deploy/package/postinstall}}
    contents:
      - {src: deploy/auscult-server.service, dst: /usr/lib/systemd/system/, file_info: *text}
      - {src: bin/stage/auscult-server/man/*, dst: /usr/share/man/man1/, file_info: *text}
      - {src: bin/stage/auscult-server/completions/auscult-server.bash, dst: /usr/share/bash-completion/completions/auscult-server, file_info: *text}
      - {src: bin/stage/auscult-server/completions/auscult-server.fish, dst: /usr/share/fish/vendor_completions.d/, file_info: *text}
      - {src: bin/stage/auscult-server/completions/_auscult-server, dst: /usr/share/zsh/vendor-completions/, file_info: *text, packager: deb}
      - {src: bin/stage/auscult-server/completions/_auscult-server, dst: /usr/share/zsh/site-functions/, file_info: *text, packager: rpm}
      - {src: bin/stage/auscult-server/completions/_auscult-server, dst: /usr/share/zsh/site-functions/, file_info: *text, packager: apk}
      - {dst: /usr/share/doc/auscult-server, type: dir}
      - {src: LICENSE, dst: /usr/share/doc/auscult-server/copyright, file_info: *text}
      - {src: THIRD-PARTY-NOTICES.txt, dst: /usr/share/doc/auscult-server/, file_info: *text}
      - {src: deploy/nginx.conf, dst: /usr/share/doc/auscult-server/, file_info: *text}
    <<: *package

sboms:
  - artifacts: binary
    documents: ["{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}.cdx.json"]
    cmd: ../release/sbom
    args: [$artifact, $document, "{{ .Binary }}", "{{ .Version }}"]

checksum:
  name_template: checksums.txt

# The project has no address to publish to, and its changelog is written by hand.
release: {disable: true}
changelog: {disable: true}
