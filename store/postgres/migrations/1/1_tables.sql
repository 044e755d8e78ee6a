-- A plan that was cached while a table was tiny must suit it when it is large.
-- So the functions forbid sequential scans, and each query is written to fit
-- only one index. That is why lists are ordered by uuid_send(uid): the primary
-- key cannot give that order, and so never tempts the planner.

CREATE TABLE {schema}.legion_schema (version int NOT NULL);
INSERT INTO {schema}.legion_schema VALUES (0);

-- The usual commit changes no column that an index names, and the spare room
-- keeps the new row on its page, so it is a heap-only update. Agents created
-- together tend to commit together, so a page has room for all its rows twice.
CREATE TABLE {schema}.legion_agents (
	uid           uuid PRIMARY KEY,
	seq           bigint NOT NULL DEFAULT 0,
	skip          bigint NOT NULL DEFAULT 0,
	turn          bigint NOT NULL DEFAULT 0,
	input_tokens  bigint NOT NULL DEFAULT 0,
	output_tokens bigint NOT NULL DEFAULT 0,
	cached_tokens bigint NOT NULL DEFAULT 0,
	messages      bigint NOT NULL DEFAULT 0,
	signals       bigint NOT NULL DEFAULT 0,
	signals_read  bigint NOT NULL DEFAULT 0,
	epoch         bigint NOT NULL DEFAULT 0,
	writes        bigint NOT NULL DEFAULT 0,
	created_at    timestamptz NOT NULL DEFAULT statement_timestamp(),
	updated_at    timestamptz NOT NULL DEFAULT statement_timestamp(),
	wake_at       timestamptz,
	attempts      int NOT NULL DEFAULT 0,
	requests      int NOT NULL DEFAULT 0,
	in_doubt      int NOT NULL DEFAULT 0,
	owner         uuid,
	id            text COLLATE "C" NOT NULL UNIQUE,
	name          text NOT NULL,
	parent        text NOT NULL DEFAULT '',
	root          text COLLATE "C" NOT NULL,
	status        text COLLATE "C" NOT NULL,
	-- The caller of the latest message that had one, and the same while the root counts against its quota.
	caller        text COLLATE "C",
	active_for    text COLLATE "C",
	-- A descendant's root, while the descendant is open.
	open_in       text COLLATE "C",
	execution     bytea,
	last_error    bytea NOT NULL DEFAULT ''
) WITH (fillfactor = 40);

CREATE INDEX legion_agents_status ON {schema}.legion_agents (status, uuid_send(uid)) WHERE parent = '' AND status <> 'idle';
CREATE INDEX legion_agents_owner ON {schema}.legion_agents (owner) WHERE owner IS NOT NULL;
CREATE INDEX legion_agents_wake ON {schema}.legion_agents (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX legion_agents_root ON {schema}.legion_agents (root, uuid_send(uid)) WHERE parent <> '';
CREATE INDEX legion_agents_open ON {schema}.legion_agents (open_in) WHERE open_in IS NOT NULL;
CREATE INDEX legion_agents_active ON {schema}.legion_agents (active_for) WHERE active_for IS NOT NULL;
CREATE INDEX legion_agents_asking ON {schema}.legion_agents (uuid_send(uid)) WHERE requests > 0;

CREATE TABLE {schema}.legion_journal (
	uid  uuid,
	seq  bigint,
	body bytea NOT NULL,
	PRIMARY KEY (uid, seq)
);

-- Unconsumed items only.
CREATE TABLE {schema}.legion_inbox (
	uid    uuid,
	n      bigint,
	signal boolean,
	body   bytea NOT NULL,
	PRIMARY KEY (uid, signal, n)
);

CREATE TABLE {schema}.legion_keys (
	uid    uuid,
	key    uuid,
	digest uuid,
	n      bigint NOT NULL,
	PRIMARY KEY (uid, key)
);

CREATE TABLE {schema}.legion_usage (
	used_at timestamptz NOT NULL DEFAULT statement_timestamp(),
	amount  bigint NOT NULL,
	caller  text COLLATE "C" NOT NULL,
	meter   text COLLATE "C" NOT NULL -- turns or tokens
);
CREATE INDEX legion_usage_caller ON {schema}.legion_usage (caller, meter, used_at);

CREATE TABLE {schema}.legion_deliveries (
	id         uuid PRIMARY KEY,
	n          bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
	version    bigint NOT NULL DEFAULT 0,
	created_at timestamptz NOT NULL DEFAULT statement_timestamp(),
	updated_at timestamptz NOT NULL DEFAULT statement_timestamp(),
	due_at     timestamptz NOT NULL DEFAULT statement_timestamp(),
	started_at timestamptz,
	attempts   int NOT NULL DEFAULT 0,
	owner      uuid,
	agent_id   text COLLATE "C" NOT NULL,
	channel    text COLLATE "C" NOT NULL,
	status     text COLLATE "C" NOT NULL DEFAULT 'pending',
	-- These two are null unless the delivery is open.
	open_n     bigint GENERATED ALWAYS AS (CASE WHEN status NOT IN ('sent', 'failed', 'discarded') THEN n END) STORED,
	queue      text[] GENERATED ALWAYS AS (CASE WHEN status NOT IN ('sent', 'failed', 'discarded') THEN ARRAY[agent_id, channel] END) STORED,
	last_error bytea NOT NULL DEFAULT '',
	body       bytea NOT NULL
);
CREATE INDEX legion_deliveries_agent ON {schema}.legion_deliveries (agent_id, n);
CREATE INDEX legion_deliveries_unsent ON {schema}.legion_deliveries (status, n) WHERE status <> 'sent';
CREATE INDEX legion_deliveries_open ON {schema}.legion_deliveries (open_n) WHERE open_n IS NOT NULL;
CREATE INDEX legion_deliveries_queue ON {schema}.legion_deliveries (queue, n) WHERE queue IS NOT NULL;

CREATE TABLE {schema}.legion_processes (
	id         uuid PRIMARY KEY,
	host       text NOT NULL,
	pid        bigint NOT NULL,
	lease      interval NOT NULL,
	started_at timestamptz NOT NULL,
	expires_at timestamptz NOT NULL,
	-- The advisory lock that the process holds, or null behind a pooler.
	lock_key   bigint
);

-- One row, which says since when the server has been up. A crash or a failover
-- need not change pg_postmaster_start_time(), but it empties an unlogged table.
CREATE UNLOGGED TABLE {schema}.legion_uptime (
	one   boolean PRIMARY KEY DEFAULT true,
	since timestamptz NOT NULL
);

-- What exactly-once tools returned. The output is null only inside the tool's transaction.
CREATE TABLE {schema}.legion_results (
	key    text COLLATE "C" PRIMARY KEY,
	root   text COLLATE "C" NOT NULL,
	output bytea
);
CREATE INDEX legion_results_root ON {schema}.legion_results (root);
