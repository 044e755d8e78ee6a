-- Returns when the server last came up. A crash or a failover empties legion_uptime, which is
-- unlogged, so after one the answer is the time of the first call.
CREATE FUNCTION {schema}.legion_v2_up_since() RETURNS timestamptz
LANGUAGE plpgsql AS $body$
BEGIN
	INSERT INTO {schema}.legion_uptime (since) VALUES (clock_timestamp()) ON CONFLICT DO NOTHING;
	RETURN (SELECT greatest(since, pg_postmaster_start_time()) FROM {schema}.legion_uptime);
END $body$;

-- Does what store.KeyRegistry asks of a process that is about to be registered. keys.go reads its refusals.
CREATE FUNCTION {schema}.legion_v2_admit_keys(p_writes text, p_reads text[]) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
	refusal json;
BEGIN
	-- A process with no keys changes nothing here, and so need not wait for another of its kind.
	IF cardinality(p_reads) = 0 THEN
		PERFORM pg_advisory_xact_lock_shared({schema}.legion_v2_lock_key('keys', ''));
	ELSE
		PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('keys', ''));
	END IF;
	refusal := coalesce(
		(SELECT json_build_object('Key', id) FROM {schema}.legion_encryption_keys WHERE id <> ALL (p_reads) LIMIT 1),
		(SELECT json_build_object('Key', p_writes, 'Peer', json_build_object('ID', id, 'Host', host, 'PID', pid))
		FROM {schema}.legion_processes WHERE p_writes <> '' AND p_writes <> ALL (reads_keys) LIMIT 1));
	IF refusal IS NOT NULL THEN
		RAISE SQLSTATE 'LG001' USING MESSAGE = 'a process lacks an encryption key', DETAIL = refusal;
	END IF;
	IF cardinality(p_reads) = 0 THEN
		RETURN;
	END IF;
	UPDATE {schema}.legion_encryption_keys SET used_until = clock_timestamp()
	WHERE used_until IS NULL AND id NOT IN (SELECT writes_key FROM {schema}.legion_processes);
	INSERT INTO {schema}.legion_encryption_keys AS k (id) SELECT p_writes WHERE p_writes <> ''
	ON CONFLICT (id) DO UPDATE SET used_until = NULL WHERE k.used_until IS NOT NULL;
END $body$;

-- Registers a process or extends its lease. Unless definitions is null, it records those too, and drops the
-- records of the processes that have been gone for longer than kept.
-- Returns all processes, each beside the time at which this one last recorded its definitions.
CREATE FUNCTION {schema}.legion_v2_renew(
	p_id uuid, p_host text, p_pid bigint, p_lease interval, locks boolean, definitions bytea, kept interval,
	p_writes text, all_reads text)
RETURNS TABLE (previous timestamptz, process {schema}.legion_processes)
LANGUAGE plpgsql AS $body$
DECLARE
	t timestamptz;
	p_reads text[] := string_to_array(all_reads, ' ');
BEGIN
	PERFORM {schema}.legion_v2_admit_keys(p_writes, p_reads);
	PERFORM {schema}.legion_v2_up_since();
	t := clock_timestamp();
	INSERT INTO {schema}.legion_processes
		(id, host, pid, lease, started_at, expires_at, lock_key, writes_key, reads_keys)
	VALUES (p_id, p_host, p_pid, p_lease, t, t + p_lease,
		CASE WHEN locks THEN {schema}.legion_v2_lock_key('process', p_id::text) END, p_writes, p_reads)
	ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at;
	-- An upgrade locks legion_processes, so it has either ended by now or will see this lease.
	IF (SELECT version FROM {schema}.legion_schema) <> 2 THEN
		RAISE object_not_in_prerequisite_state USING MESSAGE = 'the schema is no longer at version 2';
	END IF;

	previous := (SELECT d.renewed_at FROM {schema}.legion_definitions d WHERE d.process = p_id);
	IF definitions IS NOT NULL THEN
		-- Keeping the stored body, if it is the same, spares a large one from being written again.
		INSERT INTO {schema}.legion_definitions AS d VALUES (p_id, t, definitions)
		ON CONFLICT ON CONSTRAINT legion_definitions_pkey DO UPDATE SET
			renewed_at = t, body = CASE WHEN d.body = definitions THEN d.body ELSE definitions END;
		DELETE FROM {schema}.legion_definitions WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM {schema}.legion_definitions d
			WHERE d.renewed_at <= t - kept AND d.process <> ALL ({schema}.legion_v2_live())
			FOR UPDATE SKIP LOCKED));
	END IF;
	RETURN QUERY SELECT previous, p FROM {schema}.legion_processes p ORDER BY p.id;
END $body$;

-- Records that a process was reaped, and forgets all but the latest deaths.
CREATE FUNCTION {schema}.legion_v2_record_death(p {schema}.legion_processes, kept bigint) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
	INSERT INTO {schema}.legion_deaths
	VALUES (p.id, p.host, p.pid, p.lease, p.started_at, p.expires_at, clock_timestamp())
	ON CONFLICT (id) DO UPDATE SET
		started_at = excluded.started_at, expires_at = excluded.expires_at, reaped_at = excluded.reaped_at;
	DELETE FROM {schema}.legion_deaths WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM {schema}.legion_deaths
		WHERE id NOT IN (SELECT id FROM {schema}.legion_deaths ORDER BY reaped_at DESC LIMIT kept)
		FOR UPDATE SKIP LOCKED));
END $body$;

-- Unregisters the other processes whose lease has ended, and returns them as dead.
-- Also returns those of the suspects whose lock is free; null suspects means all processes.
-- If final is set, those are unregistered and returned as dead too.
CREATE FUNCTION {schema}.legion_v2_reap(self uuid, suspects uuid[], final boolean, deaths_kept bigint)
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
			PERFORM {schema}.legion_v2_record_death(process, deaths_kept);
		END IF;
		RETURN NEXT;
	END LOOP;
END $body$;
