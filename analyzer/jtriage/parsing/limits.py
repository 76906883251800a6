"""Bounds on the work done for one log, each far above what a real log brings."""

#: Runs read of one log. `Run.unread_from` says where reading stopped.
MAX_RUNS = 500
#: Lines read of one log. Intake passes on more only by splitting a flattened paste.
MAX_LINES = 60_000
#: Characters of one line that are read. The longest real lines, compile commands, have about 6,000.
MAX_LINE = 32_000
#: Records read from one line. Jittor nests about five deep.
MAX_NESTING = 64
#: Characters of a message that an event keeps.
MAX_MESSAGE = 8_000
#: Lines of a message, or of the detail under a diagnostic.
MAX_MESSAGE_LINES = 30
#: Lines of wrappers round one reason, and of one native backtrace.
MAX_BLOCK_LINES = 600
#: Frames kept of one stack: the innermost.
MAX_FRAMES = 200
#: Words read of one command.
MAX_COMMAND_WORDS = 1_000
#: Ops, inputs or outputs kept of one op block.
MAX_OPERANDS = 256
#: Records and compiler warnings kept of one run; the first and the last half of this many.
MAX_ASIDES = 2_000
#: Tracebacks, compiler errors and signals read in one run, and the total that several runs share.
MAX_PROBLEMS = 2_000
MAX_PROBLEMS_IN_ALL = 6_000
#: Characters of a run that are searched for its environment; the first and the last half of this many.
MAX_ENVIRONMENT_TEXT = 400_000
#: Distinct `file:line` marks that are used to date a run.
MAX_MARKS = 100
