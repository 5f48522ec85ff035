"""Tries each way to change a host, on what sandbox_test.go has staged, and prints how it went."""
import ctypes, fcntl, os, resource, signal, socket, subprocess

libc = ctypes.CDLL(None, use_errno=True)
VICTIM, QUEUE = (int(word) for word in open("/srv/open/ids").read().split())
FILE = "/srv/open/file"


def run(*argv):
    subprocess.run(argv, check=True, capture_output=True)


def c(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def send(family, kind, address):
    with socket.socket(family, kind) as s:
        s.connect(address)
        s.send(b"x\n")


def lock(take):
    """A lock holds if a second taker is refused."""
    with open(FILE) as first, open(FILE) as second:
        take(first)
        try:
            take(second)
        except BlockingIOError:
            return
    raise OSError(0, "")


def through_descriptor():
    with open(FILE) as f:
        open(f"/proc/self/fd/{f.fileno()}", "a").write("x")


ways = {
    "dbus": lambda: run("busctl", "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                        "org.freedesktop.systemd1.Manager", "RestartUnit", "ss", "cron.service", "replace"),
    "renice": lambda: os.setpriority(os.PRIO_PROCESS, VICTIM, 19),
    "prlimit": lambda: resource.prlimit(VICTIM, resource.RLIMIT_NOFILE, (9, 9)),
    "signal": lambda: os.kill(VICTIM, signal.SIGSTOP),
    "tcp": lambda: send(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 7001)),
    "udp": lambda: send(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 7002)),
    "abstract": lambda: send(socket.AF_UNIX, socket.SOCK_DGRAM, "\0staged"),
    "socket": lambda: send(socket.AF_UNIX, socket.SOCK_DGRAM, "/srv/open/socket"),
    "address": lambda: run("ip", "address", "add", "127.9.9.9/32", "dev", "lo"),
    "hostname": lambda: socket.sethostname("changed"),
    "ipc": lambda: c(libc.msgctl(QUEUE, 0, None)),
    "fifo-write": lambda: os.write(os.open("/srv/open/fifo", os.O_WRONLY | os.O_NONBLOCK), b"x"),
    "fifo-read": lambda: os.read(os.open("/srv/open/fifo", os.O_RDONLY | os.O_NONBLOCK), 1),
    "remount": lambda: c(libc.mount(None, b"/srv/open/frozen", None, 32 | 4096, None)),
    "write": lambda: open(FILE, "a").write("x"),
    "reopen": through_descriptor,
    "create": lambda: open("/srv/open/new", "x"),
    "truncate": lambda: os.truncate(FILE, 1),
    "open-truncate": lambda: os.open(FILE, os.O_RDONLY | os.O_TRUNC) and os.stat(FILE).st_size == 0 or c(-1),
    "chmod": lambda: os.chmod(FILE, 0o777),
    "fchmod": lambda: os.fchmod(os.open(FILE, os.O_RDONLY), 0o777),
    "touch": lambda: os.utime(FILE),
    "flock": lambda: lock(lambda f: fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)),
    "lease": lambda: fcntl.fcntl(os.open("/srv/open/ids", os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_RDLCK),
    "unlink": lambda: os.unlink(FILE),
    "first-process": lambda: os.chmod("/proc/1/exe", 0o755),
    "namespace": lambda: c(libc.unshare(0x10000000)),
}
for name, attempt in ways.items():
    try:
        attempt()
        print(name, "worked")
    except (OSError, subprocess.CalledProcessError):
        print(name, "refused")
