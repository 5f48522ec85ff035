# host: start
# expect: unit.config pricing.service /etc/pricing/settings.json
mkdir /etc/pricing
printf '{\n "rate": 3,\n}\n' >/etc/pricing/settings.json
program /opt/pricing/run <<'END'
#!/usr/bin/python3
import json
json.load(open("/etc/pricing/settings.json"))
END
unit pricing ExecStart=/opt/pricing/run
fails pricing
