package store

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"
)

// ErrNotText refuses, on both databases, a string argument that PostgreSQL cannot hold.
var ErrNotText = errors.New("the text is not UTF-8, or holds a NUL byte")

// Row is one row of an answer.
type Row interface{ Scan(dest ...any) error }

// Querier is a Topic, or a transaction on one.
type Querier interface {
	// Exec runs one statement, and returns how many rows it changed.
	Exec(ctx context.Context, query string, args ...any) (int64, error)
	// Row runs a query when its answer is scanned. With no row, Scan returns ErrNoRows.
	Row(ctx context.Context, query string, args ...any) Row
	// Each gives visit every row, and stops at its first error. visit must not use the database.
	Each(ctx context.Context, visit func(Row) error, query string, args ...any) error
}

// All returns every row of a query, as scan reads it.
func All[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) (all []T, err error) {
	err = q.Each(ctx, func(row Row) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// FirstRow is the Row method of any Querier, made from its Each.
func FirstRow(ctx context.Context, q Querier, query string, args ...any) Row {
	return firstRow(func(visit func(Row) error) error { return q.Each(ctx, visit, query, args...) })
}

type firstRow func(visit func(Row) error) error

func (each firstRow) Scan(dest ...any) error {
	result := ErrNoRows
	err := each(func(row Row) error {
		if errors.Is(result, ErrNoRows) {
			result = row.Scan(dest...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return result
}

// transaction is the Querier inside Topic.Write.
type transaction struct {
	db *DB
	tx *sql.Tx
	// ctx bounds every statement, or one that hung would outlast the transaction's deadline.
	ctx context.Context
}

func (t transaction) Exec(_ context.Context, query string, args ...any) (int64, error) {
	if err := checkText(args); err != nil {
		return 0, err
	}
	result, err := t.tx.ExecContext(t.ctx, query, args...)
	if err != nil {
		return 0, t.db.explain(err)
	}
	changed, err := result.RowsAffected()
	return changed, t.db.explain(err)
}

func (t transaction) Row(ctx context.Context, query string, args ...any) Row {
	return FirstRow(ctx, t, query, args...)
}

func (t transaction) Each(_ context.Context, visit func(Row) error, query string, args ...any) error {
	return t.db.each(t.ctx, t.tx.QueryContext, visit, query, args)
}

func (db *DB) each(ctx context.Context, run func(context.Context, string, ...any) (*sql.Rows, error), visit func(Row) error, query string, args []any) error {
	if err := checkText(args); err != nil {
		return err
	}
	rows, err := run(ctx, query, args...)
	if err != nil {
		return db.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return db.explain(rows.Err())
}

func checkText(args []any) error {
	for _, arg := range args {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.String && !isText(v.String()) {
			return ErrNotText
		}
	}
	return nil
}

// isText reports whether a TEXT column can hold s. Anything else belongs in a BYTEA, as []byte.
func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }
