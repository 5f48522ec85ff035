package linux

import (
	"slices"
	"testing"
)

func TestPortsIn(t *testing.T) {
	for line, want := range map[string][]int{
		"bind 127.0.0.1 -::1": nil,
		"listen ::1":          nil,
		"EADDRINUSE :::3000":  {3000},
		"2027/01/02 14:04:03 [emerg] 115#115: bind() to 0.0.0.0:8080 failed (98: in use)": {8080},
		"2027-01-02T14:04:03.120+01:00 listen tcp :9090: bind":                            {9090},
		"252:M 02 Jan 2027 14:04:22.226 # socket [::]:6379: bind":                         {6379},
		`at "127.0.0.1", port 5432 failed`:                                                {5432},
		"bind on address ('0.0.0.0', 8000): in use":                                       {8000},
		"Environment=HTTP_PORT=8443":                                                      {8443},
		"proxy_pass http://app1:3000/v2;":                                                 {3000},
		"listen 443 ssl;":                                                                 {443},
		"main.go:80: took 12:30, version 1.2.3, pid 4000":                                 nil,
		"port 70000": nil,
	} {
		if got := PortsIn(line); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", line, got, want)
		}
	}
}

func TestParseProgram(t *testing.T) {
	for head, want := range map[string]Program{
		"#!/bin/sh -e\necho":             {Interpreter: "/bin/sh"},
		"#! /usr/bin/env python3\r\n":    {Interpreter: "/usr/bin/env", Command: "python3", CRLF: true},
		"#!/usr/bin/env KEY=hunter2 app": {Interpreter: "/usr/bin/env"},
		"#!hunter2":                      {},
		"\x7fELF\x02":                    {ELF: true},
	} {
		if got := ParseProgram([]byte(head)); got != want {
			t.Errorf("%q gives %+v, want %+v", head, got, want)
		}
	}
}

func TestParseFstab(t *testing.T) {
	got := ParseFstab([]byte("# /dev/a /old ext4 rw\r\nUUID=1 /srv/my\\040data/ xfs ro,nofail 0 2\r\n/swap none swap sw\ntmpfs /tmp tmpfs\nbroken\n"))
	if len(got) != 2 || got[0].Path != "/srv/my data" || !got[0].ReadOnly() || got[1].Path != "/tmp" || got[1].ReadOnly() {
		t.Errorf("got %+v", got)
	}
}

func FuzzProbedFiles(f *testing.F) {
	f.Add([]byte("#!/usr/bin/env sh\r\nlisten = [::]:80, ('a', 1)\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		ParseProgram(data)
		ParseFstab(data)
		ParseCertificates(data)
		if ports := ParseConfiguredPorts(data); len(ports) > mostPorts || ParsePIDFile(data) < 0 {
			t.Errorf("%q gives %v", data, ports)
		}
	})
}
