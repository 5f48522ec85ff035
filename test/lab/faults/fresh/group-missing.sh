# host: edge
# expect: unit.user scanners
useradd --system docscan
unit docscan User=docscan Group=scanners 'ExecStart=/bin/sleep infinity'
fails docscan
