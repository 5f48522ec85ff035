"""distributions.py DIR COUNT SEED: installs COUNT distributions with random versions, requirements and markers."""
import glob, os, random, sys

site, = glob.glob(sys.argv[1] + "/lib/*/site-packages")
count = int(sys.argv[2])
random.seed(sys.argv[3])
pick = random.choice


def release():
    return pick(["", "", "", "", "1!"]) + ".".join(pick("012") for _ in range(pick([2, 2, 3])))


def version():
    return release() + pick(["", "", "", "a1", "b2", "rc1", "-RC.2"]) + pick(["", "", "", ".post1", "-2"]) + pick(["", "", "", ".dev3"])


def clause():
    op = pick(["==", "!=", "~=", "<", "<=", ">", ">=", ">="])
    # pip 23 departs from PEP 440 on a prefix that is longer than the release, and on "~=" with an unusual spelling.
    if op in ("==", "!=") and pick([0, 1]):
        return op + pick(["1.*", "0.2.*", "1!1.*", version() + "+cpu"])
    return op + pick(["", " "]) + (release() if op == "~=" else pick([release, version])())


def marker(depth=0):
    if depth < 2 and pick([0, 0, 1]):
        return pick(["(%s %s %s)", "%s %s %s"]) % (marker(depth + 1), pick(["and", "or"]), marker(depth + 1))
    return pick([
        'python_version < "3.9"', "python_version>='3.8'", '"3.10" < python_version', 'python_full_version ~= "3.11.0"',
        'python_version in "2.7 3.11"', 'sys_platform == "win32"', 'sys_platform != "darwin"', '"linux" not in sys_platform',
        'os_name=="posix"', 'platform_machine == "x86_64"', 'platform_python_implementation != "PyPy"', 'extra == "test"',
        'implementation_name == "cpython"', 'platform_system == "Linux"', '"SMP" in platform_version', 'python_version == "3.*"',
    ])


def requirement():
    clauses = ",".join(clause() for _ in range(pick([0, 1, 1, 1, 2])))
    name = pick(["pkg-%d", "Pkg_%d", "pkg.%d"]) % random.randrange(count * 11 // 10) + pick(["", "", "[fast]"])
    return name + (clauses and pick(["%s", " (%s)"]) % clauses) + pick(["", " ; " + marker()])


for n in range(count):
    v = version() + pick(["", "", "", "+cpu"])
    folder = "%s/pkg_%d-1.dist-info" % (site, n)
    os.mkdir(folder)
    lines = ["Metadata-Version: 2.1", "Name: pkg_%d" % n, "Version: " + v, "License: two", "        Name: lines"]
    lines += ["Requires-Dist: " + requirement() for _ in range(random.randrange(8))]
    lines += ["", "Requires-Dist: only-in-the-description"] + ["A line of the description."] * 200
    with open(folder + "/METADATA", "w", newline=pick(["\n", "\r\n"])) as f:
        f.write("\n".join(lines))
