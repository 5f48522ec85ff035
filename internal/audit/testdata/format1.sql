-- A log of format 1, as the sqlite3 program dumps it. Never regenerate it: logs like this one exist.
PRAGMA application_id=1096110915;
PRAGMA user_version=1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE records (seq INTEGER PRIMARY KEY, line TEXT NOT NULL) STRICT;
INSERT INTO records VALUES(1,'{"v":1,"seq":1,"prev":"0000000000000000000000000000000000000000000000000000000000000000","time":"2027-01-02T14:02:11Z","kind":"config","user":"ops","door":"cli","source":"/etc/auscult/config.toml","digest":"d1","hash":"a1f6fc7ddb15d22fc1995565178d37c517690ca9ac4a021f50ed0965bc1d9d08"}');
INSERT INTO records VALUES(2,'{"v":1,"seq":2,"prev":"a1f6fc7ddb15d22fc1995565178d37c517690ca9ac4a021f50ed0965bc1d9d08","time":"2027-01-02T14:02:11.001Z","kind":"attempt","call":"5f0c1d2e3a4b6978","user":"ops","client":"editor 1.2","door":"mcp","tool":"file_read","host":"web1","args":[{"name":"path","value":"/etc/os-release"}],"decision":"allow","rule":"profile standard","hash":"2ba3421baf49504b96d7c72ff51e22aed37ffda1eadac0dc3a350a140fb2837a"}');
INSERT INTO records VALUES(3,'{"v":1,"seq":3,"prev":"2ba3421baf49504b96d7c72ff51e22aed37ffda1eadac0dc3a350a140fb2837a","time":"2027-01-02T14:02:11.002Z","kind":"outcome","call":"5f0c1d2e3a4b6978","user":"ops","client":"editor 1.2","door":"mcp","tool":"file_read","host":"web1","identity":"ops@web1","sudo":true,"paths":["/usr/lib/os-release"],"decision":"allow","rule":"profile standard","programs":["head"],"status":"ok","duration_ns":300000,"excerpt":"PRETTY_NAME=\"Debian GNU/Linux 12 (bookworm)\"\\nNAME=\"Debian GNU/Linux\"\\nVERSION_ID=\"12\"","output_hash":"0000000000000000000000000000000000000000000000000000000000000000","redactions":1,"hash":"a33d2f714fc047f623a3de9a644d542a0d707f6a62e62a4338dd8a4838af321c"}');
INSERT INTO records VALUES(4,'{"v":1,"seq":4,"prev":"a33d2f714fc047f623a3de9a644d542a0d707f6a62e62a4338dd8a4838af321c","time":"2027-01-02T14:02:12Z","kind":"attempt","tool":"é…","decision":"invalid","clipped":["tool"],"spooled":true,"hash":"18e9e9d494992caae45ea3655c585a4b065f972a157fb2b5c92780940a0dbfa3"}');
CREATE TABLE head (seq INTEGER NOT NULL, hash TEXT NOT NULL) STRICT;
INSERT INTO head VALUES(4,'18e9e9d494992caae45ea3655c585a4b065f972a157fb2b5c92780940a0dbfa3');
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO marks VALUES('config /etc/auscult/config.toml','d1');
CREATE TRIGGER no_update BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER no_replace BEFORE INSERT ON records WHEN new.seq <= (SELECT max(seq) FROM records) BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
COMMIT;
