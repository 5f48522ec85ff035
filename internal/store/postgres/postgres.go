// Package postgres puts a store in PostgreSQL. It is apart so that only auscult-server links the driver.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/auscult/auscult/internal/store"
)

// mostConnections is the most that one process opens.
const mostConnections = 8

// session holds whatever the database's defaults are. A writer that waited for its turn must see what the
// last one wrote; a machine that died in a transaction must not keep the turn; and a commit must be synced.
const session = `SET default_transaction_isolation = 'read committed';
SET idle_in_transaction_session_timeout = '5s';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// Open does not connect. url is as for libpq, whose PG* variables and password file apply too.
func Open(url string) (*store.DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The driver's error quotes the URL, and can miss the password in a malformed one.
		return nil, errors.New("the PostgreSQL URL is malformed, or names a file that cannot be read; write it as postgres://USER:PASSWORD@HOST/DATABASE?sslmode=verify-full, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = store.Patience / 2
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "auscult-server"
	}
	return store.New(store.Driver{
		Name:   fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), config.Database),
		Shared: true,
		Open: func(context.Context) (*sql.DB, error) {
			pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
				_, err := conn.Exec(ctx, session)
				return err
			}))
			pool.SetMaxOpenConns(mostConnections)
			pool.SetMaxIdleConns(mostConnections)
			pool.SetConnMaxLifetime(time.Hour)
			return pool, nil
		},
	}), nil
}
