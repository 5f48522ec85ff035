package servercli

import (
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/store"
	"github.com/auscult/auscult/internal/store/postgres"
)

// auditPlace reads the configuration only if no database was named, so that a broken one cannot hide the log.
func (a *app) auditPlace() (db *store.DB, dir string, err error) {
	o, err := a.options()
	if err != nil {
		return nil, "", err
	}
	url := o.Flags.Database
	if url == "" {
		c, err := config.Load(o.ConfigFile)
		if err != nil {
			return nil, "", err
		}
		url = c.Server.Database
	}
	if url == "" {
		return store.SQLite(o.StateDir), o.StateDir, nil
	}
	db, err = postgres.Open(url)
	return db, o.StateDir, err
}
