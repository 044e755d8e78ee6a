-- Times are microseconds since 1970, UUIDs are 16 bytes, and NULL stands for the zero of either.

-- One row for each agent. A step in the middle of a turn changes no indexed column.
CREATE TABLE legion_agents (
	-- Stands for the agent in other tables, since it is shorter than uid.
	ref           INTEGER PRIMARY KEY,
	uid           BLOB NOT NULL,
	id            TEXT NOT NULL,
	name          TEXT NOT NULL,
	parent        TEXT NOT NULL,
	root          TEXT NOT NULL,
	created_at    INTEGER NOT NULL,

	status        TEXT NOT NULL,
	owner         BLOB,
	wake_at       INTEGER,
	-- A descendant that has an execution or is waiting.
	open          INTEGER NOT NULL,
	-- The caller whose quota of running agents this root counts against.
	active_for    TEXT,
	requests      INTEGER NOT NULL,
	in_doubt      INTEGER NOT NULL,

	updated_at    INTEGER NOT NULL,
	epoch         INTEGER NOT NULL,
	writes        INTEGER NOT NULL,
	attempts      INTEGER NOT NULL,
	messages      INTEGER NOT NULL,
	signals       INTEGER NOT NULL,
	signals_read  INTEGER NOT NULL,
	seq           INTEGER NOT NULL,
	skip          INTEGER NOT NULL,
	turn          INTEGER NOT NULL,
	input_tokens  INTEGER NOT NULL,
	output_tokens INTEGER NOT NULL,
	cached_tokens INTEGER NOT NULL,
	caller        TEXT NOT NULL,
	execution     BLOB,
	last_error    BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX legion_agents_uid ON legion_agents (uid);
CREATE UNIQUE INDEX legion_agents_id ON legion_agents (id);
CREATE INDEX legion_agents_status ON legion_agents (status, uid) WHERE parent = '' AND status <> 'idle';
CREATE INDEX legion_agents_owner ON legion_agents (owner, uid) WHERE owner IS NOT NULL;
CREATE INDEX legion_agents_wake ON legion_agents (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX legion_agents_root ON legion_agents (root, uid) WHERE parent <> '';
CREATE INDEX legion_agents_open ON legion_agents (root, uid) WHERE open;
CREATE INDEX legion_agents_active ON legion_agents (active_for) WHERE active_for IS NOT NULL;
CREATE INDEX legion_agents_asking ON legion_agents (uid, requests, in_doubt) WHERE requests > 0;

-- Rows lie in order of arrival, so pages fill up and a batch shares them.
-- WITHOUT ROWID would give any entry over a quarter of a page an overflow page to itself.
CREATE TABLE legion_journal (
	agent INTEGER NOT NULL,
	seq   INTEGER NOT NULL,
	body  BLOB
) STRICT;
CREATE UNIQUE INDEX legion_journal_seq ON legion_journal (agent, seq);

-- Only the items that are not yet consumed. Lane 0 is messages, and 1 is signals.
CREATE TABLE legion_inbox (
	agent INTEGER NOT NULL,
	lane  INTEGER NOT NULL,
	n     INTEGER NOT NULL,
	body  BLOB
) STRICT;
CREATE UNIQUE INDEX legion_inbox_n ON legion_inbox (agent, lane, n);

CREATE TABLE legion_keys (
	agent  INTEGER NOT NULL,
	key    BLOB NOT NULL,
	digest BLOB NOT NULL,
	n      INTEGER NOT NULL,
	PRIMARY KEY (agent, key)
) STRICT, WITHOUT ROWID;

-- What each caller has used, of the meters 'turns' and 'tokens'.
CREATE TABLE legion_usage (
	caller  TEXT NOT NULL,
	meter   TEXT NOT NULL,
	used_at INTEGER NOT NULL,
	amount  INTEGER NOT NULL,
	PRIMARY KEY (caller, meter, used_at)
) STRICT, WITHOUT ROWID;

CREATE TABLE legion_deliveries (
	n          INTEGER PRIMARY KEY AUTOINCREMENT,
	id         BLOB NOT NULL,
	agent_id   TEXT NOT NULL,
	channel    TEXT NOT NULL,
	status     TEXT NOT NULL,
	version    INTEGER NOT NULL DEFAULT 0,
	owner      BLOB,
	attempts   INTEGER NOT NULL DEFAULT 0,
	started_at INTEGER,
	due_at     INTEGER NOT NULL,
	created_at INTEGER NOT NULL,
	updated_at INTEGER NOT NULL,
	last_error BLOB,
	body       BLOB
) STRICT;
CREATE UNIQUE INDEX legion_deliveries_id ON legion_deliveries (id);
CREATE INDEX legion_deliveries_agent ON legion_deliveries (agent_id);
CREATE INDEX legion_deliveries_status ON legion_deliveries (status);
CREATE INDEX legion_deliveries_open ON legion_deliveries (agent_id, channel) WHERE status <> 'sent' AND status <> 'failed' AND status <> 'discarded';

CREATE TABLE legion_processes (
	id         BLOB PRIMARY KEY,
	host       TEXT NOT NULL,
	pid        INTEGER NOT NULL,
	lease_ns   INTEGER NOT NULL,
	started_at INTEGER NOT NULL,
	expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
