# host: jobs
# expect: unit.failed|unit.dependency schema-upgrade loyalty_tier
# so: crm-web
program /opt/crm/migrate <<'END'
#!/bin/sh
echo "Applying 0047_add_tier..."
echo 'ERROR:  column "loyalty_tier" of relation "customers" already exists' >&2
echo "Rolled back."
exit 3
END
unit schema-upgrade Type=oneshot RemainAfterExit=yes ExecStart=/opt/crm/migrate
unit crm-api '[Unit]' Requires=schema-upgrade.service After=schema-upgrade.service '[Service]' 'ExecStart=/bin/sleep infinity'
unit crm-web '[Unit]' Requires=crm-api.service After=crm-api.service '[Service]' 'ExecStart=/bin/sleep infinity' '[Install]' WantedBy=multi-user.target
systemctl enable crm-web 2>/dev/null
start crm-web
await failed schema-upgrade
