"""The tables of format 3 that hold nothing of their own: `kb/derived` fills them from the others.

Triggers note what a write makes stale, keep the counts, and erase what came from a deleted report. So no
writer has to know of these tables. A `thread` is the id of a stored report, a bundled one or a labelled log.
"""

_TABLES = """
CREATE TABLE stale (
    thread TEXT PRIMARY KEY,
    urgent INTEGER NOT NULL    -- its own rows changed, and not only a rule or another log's label
);
CREATE INDEX stale_by_urgency ON stale (urgent);
CREATE TABLE derived_under (
    name TEXT PRIMARY KEY,     -- one of the user's rules, or empty for all else that an answer rests on
    state TEXT NOT NULL        -- JSON
);

DROP TABLE diagnoses;
CREATE TABLE diagnoses (       -- by the rules alone
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    text_digest TEXT NOT NULL,
    scan TEXT NOT NULL,        -- JSON
    mended TEXT NOT NULL       -- words that the text shows only once it is repaired
);
CREATE INDEX diagnoses_by_report ON diagnoses (report);
CREATE TABLE cases (
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    id TEXT NOT NULL,
    post INTEGER NOT NULL,
    content TEXT NOT NULL      -- JSON, with labels and decisions applied
);
CREATE INDEX cases_by_report ON cases (report);
CREATE INDEX cases_by_id ON cases (id);
CREATE TABLE case_failures (
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    case_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    place TEXT NOT NULL,       -- the first digest of its occurrence
    unanswered INTEGER NOT NULL -- so another log's label may spread to it
);
CREATE INDEX case_failures_by_report ON case_failures (report);
CREATE INDEX case_failures_by_fingerprint ON case_failures (fingerprint, place, unanswered);

CREATE TABLE queue_entries (
    report TEXT NOT NULL REFERENCES reports ON DELETE CASCADE,
    case_id TEXT NOT NULL,
    section TEXT NOT NULL,
    key TEXT NOT NULL,         -- of its row
    author TEXT NOT NULL,
    seen TEXT NOT NULL,        -- empty if unknown
    release TEXT NOT NULL,
    pressing INTEGER NOT NULL, -- a row with such an entry comes before the others
    symptom TEXT
);
CREATE INDEX queue_entries_by_report ON queue_entries (report);
CREATE INDEX queue_entries_by_time ON queue_entries (section, seen, key, author, pressing);
CREATE INDEX queue_entries_by_row ON queue_entries (section, key, seen, case_id, release);
CREATE INDEX queue_entries_by_author ON queue_entries (section, key, author);
CREATE INDEX queue_entries_by_symptom ON queue_entries (symptom) WHERE symptom IS NOT NULL;
CREATE TABLE queue_rows (      -- of all time
    section TEXT NOT NULL,
    key TEXT NOT NULL,
    cases INTEGER NOT NULL,
    people INTEGER NOT NULL,
    pressing INTEGER NOT NULL,
    seen TEXT NOT NULL,
    PRIMARY KEY (section, key)
) WITHOUT ROWID;
CREATE INDEX queue_rows_in_order ON queue_rows (section, pressing > 0, people, seen, key);
CREATE TABLE symptoms (
    id TEXT PRIMARY KEY,
    words TEXT NOT NULL,       -- JSON
    leader TEXT                -- null from when its leader is deleted until another is chosen
) WITHOUT ROWID;
CREATE INDEX symptoms_by_leader ON symptoms (leader);
CREATE TABLE symptom_words (word TEXT NOT NULL, symptom TEXT NOT NULL, PRIMARY KEY (word, symptom))
    WITHOUT ROWID;

CREATE TABLE listings (        -- the user's reports as people look them up; never a share
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL,
    twin INTEGER NOT NULL,     -- it is shown as part of a bundled report
    cause TEXT NOT NULL,       -- empty if unknown, like the date
    date TEXT NOT NULL,
    reported INTEGER NOT NULL, -- and not induced
    content TEXT NOT NULL,     -- JSON, without the log
    text_digest TEXT NOT NULL
);
CREATE INDEX listings_by_thread ON listings (thread);
CREATE INDEX listings_by_cause ON listings (twin, cause, reported, date, id);
CREATE TABLE listing_counts (  -- twins left out
    cause TEXT PRIMARY KEY,
    reports INTEGER NOT NULL
) WITHOUT ROWID;
CREATE VIRTUAL TABLE listing_words USING fts5 (
    heading, body, tokenize = ascii, detail = column, columnsize = 0
);
-- It has a row while the text index may still hold the words of a listing that is gone.
CREATE TABLE words_to_erase (due INTEGER PRIMARY KEY);
CREATE TABLE listing_changes (
    serial INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    token TEXT NOT NULL DEFAULT (hex(randomblob(8)))  -- tells this database's past from a restored copy's
);
CREATE INDEX listing_changes_by_id ON listing_changes (id);

CREATE TABLE sightings (       -- a person met a cause; shares count too
    thread TEXT NOT NULL,
    cause TEXT NOT NULL,
    release TEXT NOT NULL,
    person TEXT NOT NULL
);
CREATE INDEX sightings_by_thread ON sightings (thread);
CREATE INDEX sightings_by_cause ON sightings (cause, release, person);
CREATE TABLE people_counts (
    cause TEXT NOT NULL,
    release TEXT NOT NULL,
    people INTEGER NOT NULL,
    PRIMARY KEY (cause, release)
) WITHOUT ROWID;

CREATE INDEX open_disputes ON disputes (report) WHERE NOT settled;
CREATE INDEX feedback_by_cause ON feedback (cause, helped);
"""

_MARK = "INSERT INTO stale VALUES ({thread}, 1) ON CONFLICT (thread) DO UPDATE SET urgent = 1;"
#: `forum-12~5+2` is a label in the thread `forum-12`.
_THREAD_OF_LABEL = "substr({row}.subject, 1, instr(replace({row}.subject, '+', '~') || '~', '~') - 1)"
_MARK_REACHED = """
    INSERT INTO stale SELECT report, 0 FROM case_failures WHERE fingerprint = {row}.fingerprint AND (
        {row}.occurrence = '' OR instr({row}.occurrence, place) OR unanswered AND ({row}.spreads
        OR EXISTS (SELECT 1 FROM labelled_failures WHERE fingerprint = {row}.fingerprint AND spreads))
    ) ON CONFLICT DO NOTHING;
"""
_IS_ONLY_ENTRY = """NOT EXISTS (SELECT 1 FROM queue_entries INDEXED BY queue_entries_by_author
    WHERE (section, key, author) = ({row}.section, {row}.key, {row}.author) AND rowid != {row}.rowid)"""
_ENTER_ROW = f"""
    INSERT INTO queue_rows VALUES (new.section, new.key, 1, 1, new.pressing, new.seen)
    ON CONFLICT (section, key) DO UPDATE
    SET cases = cases + 1, people = people + ({_IS_ONLY_ENTRY.format(row="new")}),
        pressing = pressing + new.pressing, seen = max(seen, new.seen);
"""
_LEAVE_ROW = f"""
    DELETE FROM queue_rows WHERE (section, key, cases) = (old.section, old.key, 1);
    UPDATE queue_rows
    SET cases = cases - 1, people = people - ({_IS_ONLY_ENTRY.format(row="old")}),
        pressing = pressing - old.pressing,
        seen = (SELECT max(seen) FROM queue_entries WHERE section = old.section AND key = old.key)
    WHERE section = old.section AND key = old.key;
"""
_COUNT_LISTING = """
    INSERT INTO listing_counts SELECT new.cause, 1 WHERE NOT new.twin
    ON CONFLICT (cause) DO UPDATE SET reports = reports + 1;
    INSERT INTO listing_changes (id) VALUES (new.id);
"""
_UNCOUNT_LISTING = """
    UPDATE listing_counts SET reports = reports - 1 WHERE cause = old.cause AND NOT old.twin;
    DELETE FROM listing_counts WHERE (cause, reports) = (old.cause, 0);
"""
_TRIGGERS = f"""
CREATE TRIGGER report_erased AFTER DELETE ON reports BEGIN
    DELETE FROM listings WHERE thread = old.id;
    DELETE FROM sightings WHERE thread = old.id;
END;
CREATE TRIGGER labelled_log_erased AFTER DELETE ON labels WHEN old.report IS NULL BEGIN
    DELETE FROM listings WHERE id = old.subject;
END;
CREATE TRIGGER label_reworded AFTER UPDATE OF cause, log, created ON labels BEGIN
    UPDATE labelled_failures SET spreads = spreads WHERE subject = new.subject;
END;

CREATE TRIGGER entry_added AFTER INSERT ON queue_entries BEGIN {_ENTER_ROW} END;
CREATE TRIGGER entry_moved AFTER UPDATE OF key ON queue_entries BEGIN {_LEAVE_ROW} {_ENTER_ROW} END;
CREATE TRIGGER entry_removed AFTER DELETE ON queue_entries BEGIN
    {_LEAVE_ROW}
    DELETE FROM symptoms
    WHERE id = old.symptom AND NOT EXISTS (SELECT 1 FROM queue_entries WHERE symptom = old.symptom);
END;
CREATE TRIGGER symptom_removed AFTER DELETE ON symptoms BEGIN
    DELETE FROM symptom_words WHERE symptom = old.id AND word IN (SELECT value FROM json_each(old.words));
    UPDATE symptoms SET leader = NULL WHERE leader = old.id;
END;

CREATE TRIGGER listing_added AFTER INSERT ON listings BEGIN {_COUNT_LISTING} END;
CREATE TRIGGER listing_changed AFTER UPDATE ON listings BEGIN {_UNCOUNT_LISTING} {_COUNT_LISTING} END;
CREATE TRIGGER listing_removed AFTER DELETE ON listings BEGIN
    {_UNCOUNT_LISTING}
    INSERT INTO listing_changes (id) VALUES (old.id);
    DELETE FROM listing_words WHERE rowid = old.number;
    INSERT INTO words_to_erase VALUES (1) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER sighting_added BEFORE INSERT ON sightings
WHEN NOT EXISTS (SELECT 1 FROM sightings
    WHERE (cause, release, person) = (new.cause, new.release, new.person))
BEGIN
    INSERT INTO people_counts VALUES (new.cause, new.release, 1)
    ON CONFLICT (cause, release) DO UPDATE SET people = people + 1;
END;
CREATE TRIGGER sighting_removed AFTER DELETE ON sightings
WHEN NOT EXISTS (SELECT 1 FROM sightings
    WHERE (cause, release, person) = (old.cause, old.release, old.person))
BEGIN
    UPDATE people_counts SET people = people - 1 WHERE (cause, release) = (old.cause, old.release);
    DELETE FROM people_counts WHERE (cause, release, people) = (old.cause, old.release, 0);
END;
"""


def _on_any_write(table: str, body: str) -> str:
    """`{row}` in the body is the row as it was, and as it is."""
    old, new = body.format(row="old"), body.format(row="new")
    return "".join(
        f"CREATE TRIGGER {table}_{event.lower()} AFTER {event} ON {table} BEGIN {statements} END;\n"
        for event, statements in (("INSERT", new), ("UPDATE", old + new), ("DELETE", old))
    )


SCRIPT = "".join(
    (
        _TABLES,
        _TRIGGERS,
        _on_any_write("reports", _MARK.format(thread="{row}.id")),
        _on_any_write("posts", _MARK.format(thread="{row}.report")),
        _on_any_write("decisions", _MARK.format(thread="{row}.report")),
        _on_any_write("labels", _MARK.format(thread=_THREAD_OF_LABEL)),
        _on_any_write("labelled_failures", _MARK_REACHED),
        "INSERT INTO stale SELECT id, 0 FROM reports ORDER BY created;",
    )
)
