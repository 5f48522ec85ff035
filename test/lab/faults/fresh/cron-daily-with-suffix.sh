# host: access
# expect: cron.ignored /etc/cron.daily/dump-ldap.sh
program /etc/cron.daily/dump-ldap.sh <<'END'
#!/bin/sh
slapcat >/var/backups/ldap.ldif
END
