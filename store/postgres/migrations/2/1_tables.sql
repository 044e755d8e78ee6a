-- Version 2 changes the tables here, and defines every function anew in the files that follow.
-- migrate.go runs them in one transaction, once no process of version 1 is alive. It then
-- gives each new table and function the owner and the grants of the old ones.
--
-- A column with a constant default is added without rewriting its table.

-- The rows of version 1 are unpriced.
ALTER TABLE {schema}.legion_agents
	ADD COLUMN cache_write_tokens bigint NOT NULL DEFAULT 0,
	ADD COLUMN reasoning_tokens   bigint NOT NULL DEFAULT 0,
	ADD COLUMN cost_nano_usd      bigint NOT NULL DEFAULT 0,
	ADD COLUMN priced             boolean NOT NULL DEFAULT false;
