-- The oldest open delivery of a queue always has leads set. One that was added while all those
-- ahead of it were being changed has it too. So a claim still checks that the one it takes is the oldest.
--
-- A queue is selected with BETWEEN. With =, the planner would drop the queue from the ORDER BY,
-- and might then walk the index of n.

CREATE FUNCTION {schema}.legion_v2_add_delivery(p_id uuid, p_agent_id text, p_channel text, p_body bytea)
RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
	p_queue text[] := ARRAY[p_agent_id, p_channel];
BEGIN
	-- The lock keeps an earlier delivery open until this one is committed, so whoever closes that will see this.
	PERFORM FROM {schema}.legion_deliveries WHERE queue BETWEEN p_queue AND p_queue
	ORDER BY queue DESC, n DESC LIMIT 1 FOR SHARE SKIP LOCKED;
	INSERT INTO {schema}.legion_deliveries (id, agent_id, channel, body, leads)
	VALUES (p_id, p_agent_id, p_channel, p_body, NOT FOUND);
END $body$;

-- Returns the number of a queue's oldest open delivery.
CREATE FUNCTION {schema}.legion_v2_oldest_in(p_queue text[]) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
BEGIN
	RETURN (
		SELECT n FROM {schema}.legion_deliveries WHERE queue BETWEEN p_queue AND p_queue ORDER BY queue, n LIMIT 1);
END $body$;

-- Reports that a delivery is the oldest of a queue on which nobody is working.
CREATE FUNCTION {schema}.legion_v2_may_claim(
	p_n bigint, p_queue text[], live uuid[], process uuid, working uuid[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $body$
BEGIN
	PERFORM FROM {schema}.legion_deliveries
	WHERE ARRAY[agent_id, channel] = p_queue AND owner = ANY (live) AND (owner <> process OR id = ANY (working));
	RETURN NOT FOUND AND p_n = {schema}.legion_v2_oldest_in(p_queue);
END $body$;

CREATE FUNCTION {schema}.legion_v2_claim_deliveries(
	process uuid, channels text[], agent_ids text[], working uuid[], max_count bigint)
RETURNS SETOF {schema}.legion_deliveries
LANGUAGE plpgsql {plans} AS $body$
DECLARE
	live uuid[];
	found_ns bigint[];
BEGIN
	channels := ARRAY(SELECT DISTINCT c FROM unnest(channels) c ORDER BY c);
	-- The claims of one channel run one at a time. When an old delivery
	-- is retried, two could otherwise pick different rows of one queue.
	PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('outbox', c)) FROM unnest(channels) c;
	live := {schema}.legion_v2_live();

	IF agent_ids IS NULL THEN
		found_ns := ARRAY(
			SELECT d.n FROM unnest(channels) c, LATERAL (
				SELECT n FROM {schema}.legion_deliveries
				WHERE leads AND channel = c AND due_at <= statement_timestamp()
					-- The first case only saves a call for each delivery that is being sent.
					AND CASE WHEN owner = ANY (live) AND (owner <> process OR id = ANY (working)) THEN false
						ELSE {schema}.legion_v2_may_claim(n, queue, live, process, working) END
				ORDER BY due_at, n LIMIT max_count
			) d);
	ELSE
		found_ns := ARRAY(
			SELECT {schema}.legion_v2_oldest_in(ARRAY[a, c]) FROM unnest(agent_ids) a, unnest(channels) c);
	END IF;
	IF cardinality(found_ns) = 0 THEN
		RETURN;
	END IF;

	-- An update may have come in between, so this statement checks again.
	RETURN QUERY
	UPDATE {schema}.legion_deliveries SET
		status = CASE WHEN status = 'pending' THEN 'send_attempt_started' ELSE 'unknown_after_send' END,
		attempts = attempts + (status = 'pending')::int,
		started_at = CASE WHEN status = 'pending' THEN statement_timestamp() ELSE started_at END,
		owner = process, version = version + 1, updated_at = statement_timestamp()
	WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM {schema}.legion_deliveries
		WHERE n = ANY (found_ns) AND CASE WHEN leads AND due_at <= statement_timestamp()
			THEN {schema}.legion_v2_may_claim(n, queue, live, process, working) END
		ORDER BY due_at, n LIMIT max_count FOR NO KEY UPDATE SKIP LOCKED))
	RETURNING *;
END $body$;

CREATE FUNCTION {schema}.legion_v2_update_delivery(
	p_id uuid, p_version bigint, p_status text, delay interval, p_attempts bigint, p_error bytea) RETURNS text
LANGUAGE plpgsql {plans} AS $body$
DECLARE
	p_queue text[];
	first_two bigint[];
BEGIN
	-- One agent's updates run one at a time. Otherwise two that close deliveries could each pass the lead to the other.
	SELECT ARRAY[agent_id, channel] INTO p_queue FROM {schema}.legion_deliveries WHERE id = p_id;
	PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('deliveries', p_queue[1]));

	UPDATE {schema}.legion_deliveries SET
		status = p_status, due_at = statement_timestamp() + delay, attempts = p_attempts, last_error = p_error,
		leads = leads AND p_status NOT IN ('sent', 'failed', 'discarded'),
		owner = NULL, version = version + 1, updated_at = statement_timestamp()
	WHERE id = p_id AND version = p_version;
	IF NOT FOUND THEN
		PERFORM {schema}.legion_v2_confirm();
		PERFORM FROM {schema}.legion_deliveries WHERE id = p_id;
		RETURN CASE WHEN FOUND THEN 'fenced' ELSE 'not_found' END;
	END IF;

	-- The second was the leader, if an older delivery has just been opened again.
	first_two := ARRAY(
		SELECT n FROM {schema}.legion_deliveries WHERE queue BETWEEN p_queue AND p_queue ORDER BY queue, n LIMIT 2);
	IF cardinality(first_two) > 0 THEN
		UPDATE {schema}.legion_deliveries SET leads = (n = first_two[1])
		WHERE n = ANY (first_two) AND leads <> (n = first_two[1]);
	END IF;
	RETURN 'ok';
END $body$;
