"""The constants of both protocols. Later releases may add to them, but not change them."""

from struct import Struct

VERSION = 1

# The shim's protocol.
MAGIC = b"\x7fMSW"
CLIENT_HELLO = Struct("<4sI")  # magic, version
SERVER_HELLO = Struct("<4sII")  # magic, version, milliseconds for a query or 0
SAT, UNSAT, UNKNOWN, REFUSED, TEXT = range(5)
REPLY = Struct("<II")  # size of the rest, status
CELL = Struct("<IIB")  # array's node, index, byte

# The text protocol's optional first line is this, the version, a space and a JSON object.
HEADER = b"memsight/"
LONGEST_HEADER = 1 << 16
BUSY = "the server has as many clients as --max-clients allows"
