# host: growth
# expect: memory.oom_kill ledger-export
unit ledger-export 'ExecStart=/usr/bin/python3 -c "rows = [str(n) * 40 for n in range(10**7)]"'
mkdir /etc/systemd/system/ledger-export.service.d
printf '[Service]\nMemoryMax=40M\nMemorySwapMax=0\n' >/etc/systemd/system/ledger-export.service.d/90-budget.conf
fails ledger-export
