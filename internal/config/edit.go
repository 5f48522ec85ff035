package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Draft is a configuration file being edited. Only the lines of the settings that change are touched.
type Draft struct {
	// Was is the configuration before the edit.
	Was *Config

	text    []byte
	newline string
}

// Edit changes a file, or creates it. Readers see the old content or the new, which is always valid.
func Edit(file string, change func(*Draft) error) (c *Config, err error) {
	err = swap(file, func() (text []byte, err error) {
		text, c, err = draft(file, change)
		return text, err
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Preview is Edit without the writing.
func Preview(file string, change func(*Draft) error) (*Config, error) {
	_, c, err := draft(file, change)
	return c, err
}

func draft(file string, change func(*Draft) error) ([]byte, *Config, error) {
	data, err := readOrBegin(file)
	if err != nil {
		return nil, nil, err
	}
	return redraft(file, data, change)
}

func redraft(file string, data []byte, change func(*Draft) error) ([]byte, *Config, error) {
	was, err := Parse(file, data)
	d := &Draft{Was: was, newline: "\n"}
	if err == nil {
		d.text, err = Text(data)
	}
	if err != nil {
		return nil, nil, err
	}
	if bytes.Contains(d.text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(d.text) > 0 && !bytes.HasSuffix(d.text, []byte("\n")) {
		d.text = append(d.text, d.newline...)
	}
	if err := change(d); err != nil {
		return nil, nil, err
	}
	c, err := Parse(file, d.text)
	if err != nil {
		return nil, nil, fmt.Errorf("nothing was changed, because the result would be wrong: %w", err)
	}
	return d.text, c, nil
}

// AddHost appends a host's table.
func (d *Draft) AddHost(name string, h Host) error {
	if _, exists := d.Was.Hosts[name]; exists {
		return fmt.Errorf("%s is in the inventory already; remove it first", name)
	}
	var wrong error
	d.Was.checkMember(name, h, func(key string, err error) {
		if err != nil && wrong == nil {
			wrong = fmt.Errorf("%s: %w", key, err)
		}
	})
	if wrong != nil {
		return wrong
	}
	if strings.ContainsAny(name, ".@:+") {
		name = `"` + name + `"`
	}
	lines, err := d.settings(h)
	d.text = append(d.text, d.newline+"[hosts."+name+"]"+d.newline+lines...)
	return err
}

func (d *Draft) settings(h Host) (string, error) {
	text, err := toml.Marshal(h)
	return strings.ReplaceAll(string(text), "\n", d.newline), err
}

// RemoveHost deletes a host's settings. Comments on lines of their own stay.
func (d *Draft) RemoveHost(name string) error {
	if _, exists := d.Was.Hosts[name]; !exists {
		return fmt.Errorf("%s is not in the inventory", name)
	}
	if !d.remove("hosts", name) {
		return errInline(name)
	}
	return nil
}

// SetHost replaces the named keys of a host with those that h sets, and adds the host if need be.
func (d *Draft) SetHost(name string, h Host, keys ...string) error {
	if _, exists := d.Was.Hosts[name]; !exists {
		return d.AddHost(name, h)
	}
	for _, key := range keys {
		d.remove("hosts", name, key)
	}
	lines, err := d.settings(h)
	for _, s := range d.statements() {
		if s.table && slices.Equal(s.path, []string{"hosts", name}) {
			d.text = slices.Insert(d.text, s.end, []byte(lines)...)
			return err
		}
	}
	return errInline(name)
}

func errInline(name string) error {
	return fmt.Errorf("%s is not written as a [hosts.%[1]s] table, so edit it by hand", name)
}

func (d *Draft) remove(prefix ...string) (found bool) {
	for _, s := range slices.Backward(d.statements()) {
		if len(s.path) < len(prefix) || !slices.Equal(s.path[:len(prefix)], prefix) {
			continue
		}
		// A table takes along the blank line that set it apart.
		if s.table && bytes.HasSuffix(d.text[:s.start], []byte(d.newline+d.newline)) {
			s.start -= len(d.newline)
		}
		d.text, found = slices.Delete(d.text, s.start, s.end), true
	}
	return found
}

// statement is a table's header or a setting, as whole lines.
type statement struct {
	path       []string
	table      bool
	start, end int
}

func (d *Draft) statements() []statement {
	var all []statement
	var table []string
	p := unstable.Parser{KeepComments: true}
	for p.Reset(d.text); p.NextExpression(); {
		e := p.Expression()
		s, at := statement{table: e.Kind == unstable.Table}, int(e.Raw.Offset)
		if e.Kind != unstable.Comment {
			for parts := e.Key(); parts.Next(); {
				s.path, at = append(s.path, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
			}
			if s.table {
				table = s.path
			} else {
				s.path = slices.Concat(table, s.path)
			}
		}
		s.start = bytes.LastIndexByte(d.text[:at], '\n') + 1
		all = append(all, s)
	}
	// Each ends with the last line that is not blank before the next.
	for i := range all {
		end := len(d.text)
		if i+1 < len(all) {
			end = all[i+1].start
		}
		last := len(bytes.TrimRight(d.text[:end], " \t\r\n"))
		all[i].end = last + bytes.IndexByte(d.text[last:], '\n') + 1
	}
	return all
}
