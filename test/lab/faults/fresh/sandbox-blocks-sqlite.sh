# host: jobs
# expect: unit.sandbox ProtectSystem
mkdir -p /var/lib/bookmarks
program /opt/bookmarks/serve <<'END'
#!/usr/bin/python3
import sqlite3, time
open("/var/lib/bookmarks/.migrating", "w").close()
sqlite3.connect("/var/lib/bookmarks/links.db").execute("create table if not exists links(url)")
time.sleep(1e6)
END
unit bookmarks ExecStart=/opt/bookmarks/serve ProtectSystem=strict ReadWritePaths=/var/log
fails bookmarks
