# host: access
# expect: path.permission /srv/tenants
useradd --system statements
mkdir -p /srv/tenants/acme/templates
echo '<html>' >/srv/tenants/acme/templates/base.html
chown -R statements /srv/tenants/acme
chmod 750 /srv/tenants
unit statements User=statements 'ExecStart=/bin/cat /srv/tenants/acme/templates/base.html'
fails statements
