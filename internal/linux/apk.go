package linux

import "strings"

// ParseApkInstalled reads apk's database, and notes the owners of the wanted paths on the way.
func ParseApkInstalled(data []byte, wanted map[string]bool) ([]Package, Owners) {
	var packages []Package
	var dir string
	owners := Owners{}
	for line := range strings.Lines(string(data)) {
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		if field == "P" {
			packages, dir = append(packages, Package{Name: value}), "/"
		}
		if len(packages) == 0 {
			continue
		}
		switch p := &packages[len(packages)-1]; field {
		case "V":
			p.Version = value
		case "A":
			p.Arch = value
		case "T":
			p.Summary = value
		case "f": // f: files could not be written; s: a script failed
			if strings.ContainsAny(value, "fs") {
				p.State = "broken"
			}
		case "F":
			dir = strings.TrimSuffix("/"+value, "/") + "/"
		case "R":
			if len(wanted) > 0 && wanted[dir+value] {
				owners[dir+value] = append(owners[dir+value], p.Name)
			}
		}
	}
	return packages, owners
}

// ParseApkList reads "apk list": "NAME-VERSION-rRELEASE ARCH {ORIGIN} (LICENCE) [STATE]".
func ParseApkList(data []byte) []Offer {
	var offers []Offer
	for line := range strings.Lines(string(data)) {
		var f [3]string
		splitInto(f[:], line)
		release := max(strings.LastIndex(f[0], "-r"), 0)
		if version := strings.LastIndexByte(f[0][:release], '-'); version > 0 && strings.HasPrefix(f[2], "{") {
			offers = append(offers, Offer{Name: f[0][:version], Version: f[0][version+1:], Arch: f[1]})
		}
	}
	return offers
}
