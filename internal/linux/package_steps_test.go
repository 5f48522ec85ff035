package linux

import (
	"fmt"
	"testing"
)

const aptSimulation = `The following packages will be REMOVED:
  cron
Remv cron [3.0pl1-162] [logrotate:amd64 ]
Inst libc6:i386 (2.36-9 Debian:12.5/stable [i386]) []
Inst shop [1:1.0~rc1] (1:1.0 localhost [all])
Conf shop (1:1.0 localhost [all])
`

const dnfTransaction = `Dependencies resolved.
================================================================================
 Package           Arch         Version         Repository                 Size
================================================================================
Installing:
 a-name-so-long-that-dnf-must-put-the-rest-on-another-line
                   noarch       1-1             shop                      6.0 k
     replacing  old-name.noarch 0.9-1
Upgrading:
 stock             noarch       3:2-1           shop                      6.0 k
Removing dependent packages:
 till              noarch       1-1             @System                     0
Skipping packages with conflicts:
 other             noarch       1-1             shop                      6.0 k

Transaction Summary
================================================================================
Install  1 Package
`

const dnf5Transaction = `Package             Arch   Version Repository      Size
Upgrading:
 stock              noarch 3:2-1   shop         6.0 KiB
   replacing stock  noarch 3:1-1   shop         6.0 KiB
   replacing ledger noarch 0:1-1   <unknown>    0.0   B
Installing weak dependencies:
 till               noarch 0:1-1   shop         6.0 KiB

Transaction Summary:
 Installing:         1 package
`

func TestPackageSteps(t *testing.T) {
	for want, steps := range map[string][]PackageStep{
		"[remove cron 3.0pl1-162 install libc6:i386 2.36-9 replace shop 1:1.0~rc1 -> 1:1.0]":                                                ParseAptSimulation(aptSimulation),
		"[install a-name-so-long-that-dnf-must-put-the-rest-on-another-line 1-1 remove old-name 0.9-1 upgrade stock 3:2-1 remove till 1-1]": ParseDNFTransaction(dnfTransaction),
		"[upgrade stock 3:2-1 remove ledger 0:1-1 install till 0:1-1]":                                                                      ParseDNFTransaction(dnf5Transaction),
		"[]": ParseDNFTransaction(dnfTransaction[:400]),
	} {
		if got := fmt.Sprint(steps); got != want {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}

func FuzzPackageSteps(f *testing.F) {
	f.Add(aptSimulation)
	f.Add(dnfTransaction)
	f.Fuzz(func(t *testing.T, text string) {
		for _, step := range append(ParseAptSimulation(text), ParseDNFTransaction(text)...) {
			if step.Name == "" || step.Verb == "" {
				t.Errorf("%+v", step)
			}
		}
	})
}
