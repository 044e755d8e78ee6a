-- Reports that a root meets the condition of a claim.
CREATE FUNCTION {schema}.legion_v2_meets(condition text, status text, wake_at timestamptz) RETURNS boolean
LANGUAGE sql STABLE AS $body$
	SELECT CASE condition
		WHEN 'always' THEN true
		WHEN 'running' THEN status = 'running'
		WHEN 'interrupted' THEN status = 'running' AND (wake_at > statement_timestamp()) IS NOT TRUE
		WHEN 'due' THEN wake_at <= statement_timestamp()
	END
$body$;

CREATE FUNCTION {schema}.legion_v2_claim(uids uuid[], processes uuid[], conditions text[])
RETURNS TABLE (i bigint, outcome text, head {schema}.legion_agents)
LANGUAGE plpgsql {plans} AS $body$
DECLARE
	held boolean[];
	live uuid[];
BEGIN
	-- Lock the roots first, and decide in later statements. Each statement has a new
	-- snapshot, so those see the latest owners and the processes that they belong to.
	-- The locks also do the work of legion_v2_confirm, for a claim that is sent again.
	held := ARRAY(
		SELECT (
			SELECT true FROM {schema}.legion_agents a WHERE a.uid = c.uid AND a.parent = ''
			FOR NO KEY UPDATE SKIP LOCKED)
		FROM unnest(uids) c (uid));
	live := {schema}.legion_v2_live();

	RETURN QUERY
	WITH judged AS (
		SELECT c.i, c.process, f.tid, f.old, CASE
			WHEN f.tid IS NULL THEN 'not_found'
			WHEN (f.old).parent <> '' THEN 'not_root'
			WHEN c.held IS NULL THEN 'busy'
			WHEN (f.old).owner = c.process THEN 'ok'
			WHEN (f.old).owner = ANY (live) THEN 'owned'
			WHEN {schema}.legion_v2_meets(c.condition, (f.old).status, (f.old).wake_at) THEN 'claimed'
			ELSE 'condition'
		END AS verdict
		FROM unnest(uids, processes, conditions, held) WITH ORDINALITY c (uid, process, condition, held, i)
		LEFT JOIN LATERAL (
			SELECT a.ctid AS tid, a AS old FROM {schema}.legion_agents a WHERE a.uid = c.uid OFFSET 0
		) f ON true
	), claimed AS (
		UPDATE {schema}.legion_agents a SET
			owner = j.process, status = 'running', epoch = a.epoch + 1, writes = 0, wake_at = NULL,
			attempts = a.attempts + (a.owner IS NOT NULL)::int, taken_over = a.owner IS NOT NULL,
			active_for = a.caller, updated_at = statement_timestamp()
		FROM judged j WHERE a.ctid = j.tid AND j.verdict = 'claimed'
		RETURNING j.i, j.verdict, a
	)
	SELECT * FROM claimed
	UNION ALL
	SELECT j.i, j.verdict, j.old FROM judged j WHERE j.verdict <> 'claimed';
END $body$;

-- Is legion_v2_claim for a batch in which a claim has a bound on its tenant's running roots.
-- The claims go one by one, since each may take the place of the next.
CREATE FUNCTION {schema}.legion_v2_claim_within(uids uuid[], processes uuid[], conditions text[], bounds bigint[])
RETURNS TABLE (i bigint, outcome text, head {schema}.legion_agents)
LANGUAGE plpgsql {plans} AS $body$
BEGIN
	FOR k IN 1 .. cardinality(uids) LOOP
		i := k;
		outcome := NULL;
		SELECT * INTO head FROM {schema}.legion_agents
		WHERE uid = uids[k] AND parent = '' FOR NO KEY UPDATE SKIP LOCKED;
		IF NOT FOUND THEN
			-- The row may be free by the time of the next statement, which must not then claim it unchecked.
			SELECT * INTO head FROM {schema}.legion_agents WHERE uid = uids[k];
			outcome := CASE WHEN NOT FOUND THEN 'not_found' WHEN head.parent <> '' THEN 'not_root' ELSE 'busy' END;
		ELSIF bounds[k] > 0 AND head.tenant <> '' AND head.owner IS DISTINCT FROM processes[k] THEN
			outcome := CASE
				WHEN head.owner = ANY ({schema}.legion_v2_live()) THEN 'owned'
				WHEN {schema}.legion_v2_meets(conditions[k], head.status, head.wake_at) IS NOT TRUE THEN 'condition'
				ELSE {schema}.legion_v2_take_place(head.tenant, bounds[k])
			END;
		END IF;
		IF outcome IS NULL THEN
			SELECT c.outcome INTO outcome FROM {schema}.legion_v2_claim(uids[k:k], processes[k:k], conditions[k:k]) c;
			SELECT * INTO head FROM {schema}.legion_agents WHERE uid = uids[k];
		ELSIF outcome = 'tenant_full' AND (head.wake_at <= statement_timestamp()) IS NOT TRUE THEN
			UPDATE {schema}.legion_agents SET wake_at = updated_at WHERE uid = uids[k] RETURNING * INTO head;
		END IF;
		RETURN NEXT;
	END LOOP;
END $body$;
