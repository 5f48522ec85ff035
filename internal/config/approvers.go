package config

import "path/filepath"

// HostApprovers is the host's list of approvers, which must belong to root.
const HostApprovers = "/etc/auscult/approvers"

// ApproverFiles is where the user's approver key and their own list of approvers are, whichever configuration is in use.
func ApproverFiles() (key, list string, err error) {
	dir, err := userDir("XDG_CONFIG_HOME", ".config")
	return filepath.Join(dir, "approver_key"), filepath.Join(dir, "approvers"), err
}
