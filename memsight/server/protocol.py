"""The constants of both protocols. A change to one, other than an addition, raises its version."""

from struct import Struct

# The shim's protocol.
SHIM_VERSION = 2
MAGIC = b"\x7fMSW"
CLIENT_HELLO = Struct("<4sI")  # magic, version
SERVER_HELLO = Struct("<4sII")  # magic, version, milliseconds for a query or 0
SAT, UNSAT, UNKNOWN, REFUSED, TEXT, DISPUTED, COUNTS, VERIFYING, WARNING = range(9)
DETAILS, NEEDED, VERBATIM, START = 3, 4, 5, 6  # kinds of request; parsers/wire/requests.py has the first two
REPLY = Struct("<II")  # size of the rest, status
CELL = Struct("<IIB")  # array's node, index, byte
COUNT_NAME_SIZE = 48
COUNT = Struct(f"<{COUNT_NAME_SIZE}sQQ")  # name, what to add to it, the least that it is now
# The names of counts. The first two go on with a space and a solver, the third with a space and a finding.
SOLVER_QUERIES, SOLVER_TIME, VERIFICATION = "queries", "time", "verification"
TIME_BY = "spent"
BY_CLOCK, PEAK_MEGABYTES = "clock", "megabytes"

# The text protocol's optional first line is this, the version, a space and a JSON object.
HEADER = b"memsight/"
VERSION = 1
LONGEST_HEADER = 1 << 16
BUSY = "the server has as many clients as --max-clients allows"
