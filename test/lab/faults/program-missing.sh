# host: start
# expect: unit.program /opt/search/bin/searchd exist
unit search ExecStart=/opt/search/bin/searchd
fails search
