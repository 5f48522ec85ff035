package config

import (
	"bytes"
	"maps"
	"reflect"
	"testing"
)

// FuzzEdit adds and removes hosts in any valid file. An edit may be refused, but may change nothing else.
func FuzzEdit(f *testing.F) {
	f.Add([]byte("# ours\r\nhosts.c.sudo = true\r\n[hosts.a] # first\r\nread = [\r\n'/a',\r\n]\r\n[hosts.a.thresholds]\r\ndisk_percent = 9\r\n[paths]\r\ndeny = ['/b']"), "db.1", "/k")
	f.Add([]byte("profile = 'restricted'\n[hosts]\nb = {port = 1}\na.key = '''\n/x'''\n[groups.g]\nsudo = true\n"), "n", "/a'\"b")
	f.Fuzz(func(t *testing.T, data []byte, name, key string) {
		edited := func(change func(*Draft) error, expect func(hosts map[string]Host, after *Config)) {
			text, after, err := redraft("/c.toml", bytes.Clone(data), change)
			if err != nil {
				return
			}
			want, _ := Parse("/c.toml", data)
			hosts := map[string]Host{}
			maps.Copy(hosts, want.Hosts)
			expect(hosts, after)
			same := maps.EqualFunc(hosts, after.Hosts, func(a, b Host) bool { return reflect.DeepEqual(a, b) })
			want.Hosts, want.Digest, want.lines = after.Hosts, after.Digest, after.lines
			if !same || !reflect.DeepEqual(want, after) {
				t.Errorf("%q became %q", data, text)
			}
		}
		edited(func(d *Draft) error { return d.AddHost(name, Host{Key: key}) }, func(hosts map[string]Host, after *Config) {
			hosts[name] = Host{Key: after.Hosts[name].Key}
		})
		edited(func(d *Draft) error { return d.RemoveHost("a") }, func(hosts map[string]Host, _ *Config) { delete(hosts, "a") })
		edited(func(d *Draft) error { return d.SetHost("a", Host{Port: 7}, "port") }, func(hosts map[string]Host, _ *Config) {
			a := hosts["a"]
			a.Port = 7
			hosts["a"] = a
		})
	})
}
