"""The store's format. Its version is the number of steps applied. A released step never changes; add one."""

MIGRATIONS = [
    """
    CREATE TABLE threads (
        id TEXT PRIMARY KEY,
        seq INTEGER NOT NULL,
        cwd TEXT NOT NULL,
        home TEXT NOT NULL,  -- for a thread in a worktree, the same folder in the main one
        updated_at REAL NOT NULL,
        busy INTEGER NOT NULL,
        data BLOB NOT NULL
    );
    CREATE INDEX threads_by_time ON threads (updated_at, id, cwd, home);
    CREATE INDEX busy_threads ON threads (id) WHERE busy;

    CREATE TABLE turns (
        thread TEXT NOT NULL,
        position INTEGER NOT NULL,
        id TEXT NOT NULL,
        seq INTEGER NOT NULL,
        unfinished INTEGER NOT NULL,
        data BLOB NOT NULL
    );
    CREATE UNIQUE INDEX turns_by_position ON turns (thread, position);
    CREATE UNIQUE INDEX turns_by_id ON turns (id, thread);
    CREATE INDEX turns_by_seq ON turns (thread, seq);
    CREATE INDEX unfinished_turns ON turns (thread, position) WHERE unfinished;

    CREATE TABLE entries (
        thread TEXT NOT NULL,
        position INTEGER NOT NULL,
        turn TEXT NOT NULL,
        seq INTEGER NOT NULL,
        unfinished INTEGER NOT NULL,
        tail TEXT,  -- for text only: what follows its pieces. The text is not in data
        data BLOB NOT NULL
    );
    CREATE UNIQUE INDEX entries_by_position ON entries (thread, position);
    CREATE INDEX entries_by_turn ON entries (thread, turn, position);
    CREATE INDEX entries_by_seq ON entries (thread, seq);
    CREATE INDEX unfinished_entries ON entries (thread, position) WHERE unfinished;

    CREATE TABLE pieces (
        id INTEGER PRIMARY KEY,
        thread TEXT NOT NULL,
        entry INTEGER NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX pieces_by_entry ON pieces (thread, entry);

    CREATE TABLE memos (
        thread TEXT NOT NULL,  -- empty for the host's own
        key TEXT NOT NULL,
        value BLOB NOT NULL
    );
    CREATE UNIQUE INDEX memos_by_thread ON memos (thread, key);
    CREATE INDEX memos_by_key ON memos (key);

    CREATE TABLE marks (thread TEXT, name TEXT, PRIMARY KEY (thread, name)) WITHOUT ROWID;
    """,
    """
    CREATE TABLE contents (
        id TEXT NOT NULL,  -- the SHA-256 of a long string
        part INTEGER NOT NULL,
        text BLOB NOT NULL
    );
    CREATE UNIQUE INDEX contents_by_id ON contents (id, part);

    CREATE TABLE content_uses (thread TEXT, content TEXT, PRIMARY KEY (thread, content)) WITHOUT ROWID;
    CREATE INDEX uses_by_content ON content_uses (content);

    -- The rows up to these may still hold long strings. The host moves them out while it runs.
    CREATE TABLE rows_to_move (name TEXT PRIMARY KEY, last_rowid INTEGER NOT NULL) WITHOUT ROWID;
    INSERT INTO rows_to_move SELECT 'turns', rowid FROM turns ORDER BY rowid DESC LIMIT 1;
    INSERT INTO rows_to_move SELECT 'entries', rowid FROM entries ORDER BY rowid DESC LIMIT 1;
    """,
]
