# host: cpu
# expect: cpu.hog feed-parser
program /opt/feeds/parse <<'END'
#!/usr/bin/python3
import re
re.match(r"(a+)+$", "a" * 64 + "!")
END
unit feed-parser ExecStart=/opt/feeds/parse
start feed-parser
sleep 3
