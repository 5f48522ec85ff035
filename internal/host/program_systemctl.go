package host

import (
	"strconv"

	"github.com/auscult/auscult/internal/linux"
)

// Manager is one systemd: the system's, which is the zero value, or a user's.
type Manager struct {
	user, become bool
	uid, gid     int
}

// UserManager is the systemd of one account. Only that account, or root, can ask it.
func UserManager(account linux.Account, self Self) Manager {
	return Manager{user: true, become: self.UID != account.ID, uid: account.ID, gid: account.GID}
}

// ListUnits lists the units in memory, of one type or of all, for linux.ParseUnitList.
// Nothing here asks for JSON, which RHEL 8's systemd lacks.
func (m Manager) ListUnits(unitType string) Command {
	args := []string{"list-units", "--all", "--plain", "--full"}
	if unitType != "" {
		args = append(args, "--type="+unitType)
	}
	return m.systemctl(Facts, args...)
}

// ListUnitFiles lists the units that are installed, for linux.ParseUnitFiles.
func (m Manager) ListUnitFiles(unitType string) Command {
	args := []string{"list-unit-files", "--no-legend", "--full"}
	if unitType != "" {
		args = append(args, "--type="+unitType)
	}
	return m.systemctl(Facts, args...)
}

// ShowUnits prints the states of units.
func (m Manager) ShowUnits(units ...string) Command {
	return m.systemctl(Facts, append([]string{"show", "--property=" + linux.UnitProperties, "--"}, units...)...)
}

// ShowUnitSettings prints what units run, and where.
func (m Manager) ShowUnitSettings(units ...string) Command {
	return m.systemctl(Text, append([]string{"show", "--property=" + linux.UnitSettingProperties, "--"}, units...)...)
}

// ShowUnitInFull prints both in one run.
func (m Manager) ShowUnitInFull(unit string) Command {
	return m.systemctl(Text, "show", "--property="+linux.UnitProperties+","+linux.UnitSettingProperties, "--", unit)
}

// systemctl reaches a user's manager through its socket. --machine=USER@ would start a unit and open
// a login session, and runuser the latter.
func (m Manager) systemctl(output Output, args ...string) Command {
	args = append([]string{"--no-pager"}, args...)
	if !m.user {
		return command(output, "systemctl", args...)
	}
	return m.run(output, append([]string{"systemctl", "--user"}, args...)...)
}

// run starts a program, after any NAME=value, as the manager's user.
func (m Manager) run(output Output, args ...string) Command {
	uid := strconv.Itoa(m.uid)
	args = append([]string{"XDG_RUNTIME_DIR=/run/user/" + uid}, args...)
	if !m.become {
		return command(output, "env", args...)
	}
	become := []string{"--reuid=" + uid, "--regid=" + strconv.Itoa(m.gid), "--clear-groups", "--no-new-privs", "env"}
	return command(output, "setpriv", append(become, args...)...)
}
