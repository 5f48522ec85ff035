# host: first
# expect: unit.failed ledger.service schema
program /opt/ledger/run <<'END'
#!/usr/bin/python3
print("ledger starting", flush=True)
raise RuntimeError("schema version 7 is newer than this build")
END
unit ledger ExecStart=/opt/ledger/run
fails ledger
