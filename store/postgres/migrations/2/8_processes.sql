-- Returns when the server last came up. A crash or a failover empties legion_uptime, which is
-- unlogged, so after one the answer is the time of the first call.
CREATE FUNCTION {schema}.legion_v2_up_since() RETURNS timestamptz
LANGUAGE plpgsql AS $body$
BEGIN
	INSERT INTO {schema}.legion_uptime (since) VALUES (clock_timestamp()) ON CONFLICT DO NOTHING;
	RETURN (SELECT greatest(since, pg_postmaster_start_time()) FROM {schema}.legion_uptime);
END $body$;

-- Registers a process or extends its lease, and returns all processes.
CREATE FUNCTION {schema}.legion_v2_renew(p_id uuid, p_host text, p_pid bigint, p_lease interval, locks boolean)
RETURNS SETOF {schema}.legion_processes
LANGUAGE plpgsql AS $body$
BEGIN
	PERFORM {schema}.legion_v2_up_since();
	INSERT INTO {schema}.legion_processes (id, host, pid, lease, started_at, expires_at, lock_key)
	SELECT p_id, p_host, p_pid, p_lease, t, t + p_lease,
		CASE WHEN locks THEN {schema}.legion_v2_lock_key('process', p_id::text) END
	FROM clock_timestamp() t
	ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at;
	-- An upgrade locks legion_processes, so it has either ended by now or will see this lease.
	IF (SELECT version FROM {schema}.legion_schema) <> 2 THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'the schema is no longer at version 2';
	END IF;
	RETURN QUERY SELECT * FROM {schema}.legion_processes ORDER BY id;
END $body$;

-- Unregisters the other processes whose lease has ended, and returns them as dead.
-- Also returns those of the suspects whose lock is free; null suspects means all processes.
-- If final is set, those are unregistered and returned as dead too.
CREATE FUNCTION {schema}.legion_v2_reap(self uuid, suspects uuid[], final boolean)
RETURNS TABLE (dead boolean, process {schema}.legion_processes)
LANGUAGE plpgsql AS $body$
DECLARE
	up_since timestamptz := {schema}.legion_v2_up_since();
	held bigint[];
BEGIN
	FOR process IN SELECT * FROM {schema}.legion_processes WHERE id <> self ORDER BY id LOOP
		-- A restart of the server cost the process its lock and its renewals, so it gets the length of a lease.
		CONTINUE WHEN process.started_at < up_since AND statement_timestamp() < up_since + process.lease;

		dead := process.expires_at <= statement_timestamp();
		IF NOT dead THEN
			CONTINUE WHEN process.lock_key IS NULL OR process.id <> ALL (suspects);
			held := coalesce(held, ARRAY(
				SELECT classid::bigint << 32 | objid::bigint FROM pg_locks
				WHERE locktype = 'advisory' AND objsubid = 1
					AND database = (SELECT oid FROM pg_database WHERE datname = current_database())));
			CONTINUE WHEN process.lock_key = ANY (held);
			dead := final;
		END IF;
		IF dead THEN
			-- It may have renewed just now, or a peer may have reaped it.
			DELETE FROM {schema}.legion_processes WHERE id = process.id AND expires_at = process.expires_at;
			CONTINUE WHEN NOT FOUND;
		END IF;
		RETURN NEXT;
	END LOOP;
END $body$;
