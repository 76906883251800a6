"""How much intake reads and keeps. docs/input.md says what happens past each limit."""

KB = 1024
MB = 1024 * KB

#: A log within all of these is kept whole; a larger one is sieved.
WHOLE_BYTES = 1 * MB
WHOLE_LINES = 50_000
WHOLE_BANNERS = 100

#: The longest lines that Jittor prints, its link commands, have tens of thousands of characters.
LINE_CHARACTERS = 64 * KB

UNPACKED_BYTES = 1024 * MB
NOTEBOOK_BYTES = 64 * MB
NOTEBOOK_VALUES = 1_000_000

#: The sieve reads this much at a time, and sees this far to either side of what it finds.
BLOCK_BYTES = 256 * KB
REACH_BYTES = 64 * KB

HEAD_LINES = 100
TAIL_LINES = 150
#: What the excerpts of one kind (failure, warning, phrase) may add up to. A long line counts once for
#: each LINE_WEIGHT bytes.
EXCERPT_LINES = 3000
LINE_WEIGHT = 256
#: Banners kept for their own sake. The last one before each excerpt is kept besides.
BANNERS = 8
#: Excerpts for lines that differ only in names and paths.
EXCERPTS_PER_FAMILY = 3
#: An anchor is given up as noise after this many unlike lines for each line of its allowance.
JUDGED_PER_LINE = 20
#: The last lines that sound like a failure are kept, and the last traceback, whatever was spent before.
LAST_FAILURES = 8
REMEMBERED_LINES = 50_000

PICTURE_BYTES = 10 * MB
PICTURE_PIXELS = 25_000_000
PICTURE_SIDE = 16_000
PICTURE_SECONDS = 120
#: Each waiting picture holds one of a server's threads, so this must stay well under their number.
PICTURES_WAITING = 2
