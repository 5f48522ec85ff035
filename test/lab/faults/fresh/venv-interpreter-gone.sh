# host: edge
# expect: unit.program /opt/rostering/venv/bin/python3
# An upgrade removed the Python that a virtual environment links to.
mkdir -p /opt/rostering/venv/bin
ln -s /usr/bin/python3.9 /opt/rostering/venv/bin/python3
program /opt/rostering/venv/bin/gunicorn <<'END'
#!/opt/rostering/venv/bin/python3
print("serving")
END
unit rostering 'ExecStart=/opt/rostering/venv/bin/gunicorn -w 4 rostering.wsgi'
fails rostering
