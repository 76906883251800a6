"""The tables, as a chain of migrations.

A released step never changes. A new format appends a step, raises `file.FORMAT`, and adds a stored
database to tests/store/formats (see tools/sample_database.py). A scan does not migrate, so the query
in `labels.py` must work on every format. Times are ISO 8601 in UTC, and all text is redacted.
"""

from collections.abc import Callable

from sqlite_utils import Database

from jtriage.store import derived_schema

_FORMAT_1 = """
CREATE TABLE reports (
    id TEXT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,  -- what makes it the same report again: its normalised link, or a digest
    origin TEXT NOT NULL,      -- discourse, github, file or share
    url TEXT,
    title TEXT NOT NULL,
    state TEXT,                -- open, closed or solved
    created TEXT,
    revision TEXT NOT NULL,    -- as its source listed it; while that is the same, it is not read again
    facts TEXT NOT NULL        -- JSON: what a file of reports said of it
);
CREATE TABLE posts (
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    number INTEGER NOT NULL,
    author TEXT NOT NULL,      -- a pseudonym
    text TEXT NOT NULL,
    digest TEXT NOT NULL,      -- of the text before redaction, to notice an edit
    url TEXT,
    created TEXT,
    accepted INTEGER NOT NULL,
    PRIMARY KEY (report, number)
);
CREATE TABLE cursors (source TEXT PRIMARY KEY, position TEXT NOT NULL);

-- A cache. Here and below, `post` is the first post of one person in the report.
CREATE TABLE diagnoses (
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    post INTEGER NOT NULL,
    inputs TEXT NOT NULL,      -- a digest of the text, the rules and the labels that it was made from
    result TEXT NOT NULL,      -- JSON
    PRIMARY KEY (report, post)
);

CREATE TABLE labels (
    subject TEXT PRIMARY KEY,  -- a case's id, or a name made from the log's digest
    cause TEXT NOT NULL,
    note TEXT NOT NULL,
    report TEXT,               -- may be a bundled one, so no foreign key
    log TEXT,
    created TEXT NOT NULL
);
CREATE TABLE labelled_failures (
    fingerprint TEXT NOT NULL,
    subject TEXT NOT NULL REFERENCES labels ON DELETE CASCADE ON UPDATE CASCADE,
    PRIMARY KEY (fingerprint, subject)
);

CREATE TABLE shares (
    id TEXT PRIMARY KEY,       -- the secret in the link
    report TEXT NOT NULL UNIQUE REFERENCES reports ON DELETE CASCADE,
    delete_hash TEXT NOT NULL,
    expires TEXT NOT NULL
);
CREATE INDEX shares_by_expiry ON shares (expires);
CREATE TABLE feedback (
    id TEXT PRIMARY KEY,       -- random, so that importing an export twice adds nothing
    cause TEXT NOT NULL,
    helped INTEGER NOT NULL,
    report TEXT REFERENCES reports ON DELETE CASCADE
);
CREATE INDEX feedback_by_report ON feedback (report);

CREATE TABLE disputes (
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    post INTEGER NOT NULL,
    cause TEXT NOT NULL,
    reason TEXT NOT NULL,      -- disputed or fix-failed
    note TEXT NOT NULL,
    created TEXT NOT NULL,
    settled INTEGER NOT NULL,
    PRIMARY KEY (report, post, cause, reason)
);
CREATE TABLE decisions (
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    post INTEGER NOT NULL,
    cause TEXT NOT NULL,       -- the answer that was judged
    action TEXT NOT NULL,      -- confirm, correct or withdraw
    corrected_to TEXT,
    note TEXT NOT NULL,
    created TEXT NOT NULL,
    PRIMARY KEY (report, post, cause)
);
CREATE TABLE muted_rules (cause TEXT PRIMARY KEY, note TEXT NOT NULL, created TEXT NOT NULL);

-- The bot's. A `site` is a forum's or a repository's address; `thread` and `post` are its numbers.
CREATE TABLE bot_inbox (
    thread INTEGER NOT NULL,
    post INTEGER NOT NULL,
    is_new INTEGER NOT NULL,   -- the post was created, not changed
    PRIMARY KEY (thread, post, is_new)
);
CREATE TABLE bot_watches (
    site TEXT NOT NULL,
    thread INTEGER NOT NULL,
    active TEXT NOT NULL,      -- when it last had news
    first INTEGER,             -- posts from this number on may be answered,
    since TEXT,                -- and so may those from this time on
    stirred INTEGER NOT NULL,  -- it has news that was not dealt with yet
    checked TEXT,
    revision TEXT NOT NULL,    -- a digest of what was read then
    failures INTEGER NOT NULL, -- in a row
    PRIMARY KEY (site, thread)
);
-- No foreign key to reports: forgetting a reply would let it be sent again.
CREATE TABLE bot_replies (
    id TEXT PRIMARY KEY,       -- also in the text, by which the reply is found on the forum
    site TEXT NOT NULL,
    thread INTEGER NOT NULL,
    post INTEGER NOT NULL,     -- the one that is answered
    url TEXT NOT NULL,         -- of that post
    author TEXT NOT NULL,      -- a pseudonym
    case_id TEXT NOT NULL,
    created TEXT NOT NULL,
    kind TEXT NOT NULL,        -- answer, request or retraction
    causes TEXT NOT NULL,      -- separated by spaces
    text TEXT NOT NULL,
    gist TEXT NOT NULL,        -- a digest of the text without its links
    source TEXT NOT NULL,      -- a digest of the posts that it was made from
    state TEXT NOT NULL,       -- draft, sending, held, sent, rejected, dropped or refused
    approved INTEGER NOT NULL,
    note TEXT NOT NULL,        -- why it was dropped or refused
    attempted TEXT,            -- when it last was, or may have been, posted
    remote INTEGER             -- the forum's id of the reply; a draft that has one is an edit
);
CREATE INDEX bot_replies_by_thread ON bot_replies (site, thread);
"""

_FORMAT_2 = """
ALTER TABLE labelled_failures RENAME TO labelled_fingerprints;
CREATE TABLE labelled_failures (
    fingerprint TEXT NOT NULL,
    subject TEXT NOT NULL REFERENCES labels ON DELETE CASCADE ON UPDATE CASCADE,
    occurrence TEXT NOT NULL,  -- digests that tell the labelled log from others; empty if from format 1
    spreads INTEGER NOT NULL,  -- it may answer other logs that have no confident answer
    PRIMARY KEY (fingerprint, subject, occurrence)
);
CREATE INDEX labelled_failures_by_subject ON labelled_failures (subject);
CREATE INDEX labels_by_report ON labels (report);
INSERT INTO labelled_failures SELECT fingerprint, subject, '', 1 FROM labelled_fingerprints;
DROP TABLE labelled_fingerprints;
DELETE FROM diagnoses;
"""

_FORMAT_3 = """
-- What maintainers did, so that it can be seen and undone.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    created TEXT NOT NULL,
    action TEXT NOT NULL,
    details TEXT NOT NULL,     -- JSON: what it is described by, but no text of a log
    undone TEXT                -- when
);
CREATE TABLE changed_items (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,        -- a table's name, or rule
    report TEXT REFERENCES reports ON DELETE CASCADE,  -- so that it is erased with a share
    old TEXT,                  -- JSON; null where it did not exist
    new TEXT,
    PRIMARY KEY (change, number)
);
CREATE INDEX changed_items_by_report ON changed_items (report);
CREATE TABLE ended_sign_ins (id TEXT PRIMARY KEY, expires TEXT NOT NULL);
"""


def _create_format_1(db: Database) -> None:
    db.executescript(_FORMAT_1)


def _bind_labels_to_occurrences(db: Database) -> None:
    db.executescript(_FORMAT_2)


def _keep_history_and_derived_data(db: Database) -> None:
    db.executescript(_FORMAT_3 + derived_schema.SCRIPT)


#: Step n takes a database from format n to n + 1.
MIGRATIONS: tuple[Callable[[Database], None], ...] = (
    _create_format_1,
    _bind_labels_to_occurrences,
    _keep_history_and_derived_data,
)
