-- Reads a batch of agents. The function is STABLE, so all of its queries see the same snapshot.
-- Each head is followed by its entries.
CREATE FUNCTION {schema}.legion_v2_load(
	ids text[], journals boolean[], afters bigint[], short_throughs bigint[], max_messages bigint[])
RETURNS TABLE (i bigint, part text, item bigint, content bytea, head {schema}.legion_agents)
LANGUAGE plpgsql STABLE {plans} AS $body$
DECLARE
	agent {schema}.legion_agents;
	member {schema}.legion_agents;
	k bigint := 0;
	p_id text;
	p_after bigint;
	short_through bigint;
BEGIN
	FOREACH p_id IN ARRAY ids LOOP
		k := k + 1;
		SELECT * INTO agent FROM {schema}.legion_agents WHERE id = p_id;
		CONTINUE WHEN NOT FOUND;

		FOR member IN
			SELECT (agent).* UNION ALL
			(SELECT * FROM {schema}.legion_agents WHERE journals[k] AND open_in = p_id ORDER BY uuid_send(uid))
		LOOP
			i := k;
			part := CASE WHEN member.uid = agent.uid THEN 'agent' ELSE 'descendant' END;
			head := member;
			RETURN NEXT;
			p_after := greatest(member.skip, CASE WHEN part = 'agent' THEN afters[k] END);
			short_through := CASE WHEN part = 'agent' THEN short_throughs[k] END;
			IF journals[k] AND member.seq > p_after THEN
				RETURN QUERY
				SELECT k, 'entry', seq, coalesce(CASE WHEN seq <= short_through THEN short END, body),
					NULL::{schema}.legion_agents
				FROM {schema}.legion_journal WHERE uid = member.uid AND seq > p_after ORDER BY seq;
			END IF;
		END LOOP;

		IF max_messages[k] > 0 AND agent.messages > agent.turn THEN
			RETURN QUERY SELECT k, 'message', n, body, NULL::{schema}.legion_agents FROM {schema}.legion_inbox
			WHERE uid = agent.uid AND signal = false
				AND n > greatest(agent.turn, CASE WHEN NOT journals[k] THEN afters[k] END)
			ORDER BY n LIMIT max_messages[k];
		END IF;
		IF agent.signals > agent.signals_read THEN
			RETURN QUERY SELECT k, 'signal', n, body, NULL::{schema}.legion_agents FROM {schema}.legion_inbox
			WHERE uid = agent.uid AND signal = true AND n > agent.signals_read ORDER BY n;
		END IF;
	END LOOP;
END $body$;

-- Reads a store.Range. The loop fetches a few rows ahead, but a large body lies
-- outside its row, and is read only when it is sent. A bound of zero is none.
CREATE FUNCTION {schema}.legion_v2_entries(p_uid uuid, p_after bigint, max_count bigint, max_bytes bigint)
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE {plans} AS $body$
DECLARE
	entry bytea;
	size bigint := 0;
BEGIN
	FOR entry IN
		SELECT body FROM {schema}.legion_journal WHERE uid = p_uid AND seq > p_after
		ORDER BY seq LIMIT nullif(max_count, 0)
	LOOP
		RETURN NEXT entry;
		size := size + octet_length(entry);
		EXIT WHEN max_bytes > 0 AND size >= max_bytes;
	END LOOP;
END $body$;

-- p_terms has the fields of rootTerms in tenant.go.
CREATE FUNCTION {schema}.legion_v2_create(
	p_uid uuid, p_id text, p_name text, p_status text, p_seq bigint, p_skip bigint, p_turn bigint,
	p_execution bytea, p_error bytea, p_input bigint, p_output bigint, p_cached bigint,
	p_cache_write bigint, p_reasoning bigint, p_cost bigint, p_priced boolean, entries bytea[], p_terms text,
	p_lineage bigint)
RETURNS text
LANGUAGE plpgsql {plans} AS $body$
DECLARE
	terms jsonb := p_terms;
BEGIN
	PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('agent', p_id));
	INSERT INTO {schema}.legion_agents (uid, id, name, root, status, seq, skip, turn, messages,
		execution, last_error, input_tokens, output_tokens, cached_tokens,
		cache_write_tokens, reasoning_tokens, cost_nano_usd, priced, tenant, user_name, labels, lineage)
	VALUES (p_uid, p_id, p_name, p_id, p_status, p_seq, p_skip, p_turn, p_turn, p_execution, p_error,
		p_input, p_output, p_cached, p_cache_write, p_reasoning, p_cost, p_priced,
		terms ->> 'tenant', terms ->> 'user', terms ->> 'labels', nullif(p_lineage, 0))
	ON CONFLICT DO NOTHING;
	IF NOT FOUND THEN
		PERFORM {schema}.legion_v2_confirm();
		RETURN 'exists';
	END IF;
	INSERT INTO {schema}.legion_journal (uid, seq, body)
	SELECT p_uid, generate_series(1, cardinality(entries)), unnest(entries);
	PERFORM {schema}.legion_v2_tag(p_uid, terms -> 'tags');
	RETURN 'ok';
END $body$;

CREATE FUNCTION {schema}.legion_v2_delete(p_uid uuid, idle_since timestamptz) RETURNS text
LANGUAGE plpgsql {plans} AS $body$
DECLARE
	a {schema}.legion_agents;
	family uuid[];
BEGIN
	SELECT * INTO a FROM {schema}.legion_agents WHERE uid = p_uid AND parent = '' FOR UPDATE;
	IF NOT FOUND THEN
		PERFORM {schema}.legion_v2_confirm();
		PERFORM FROM {schema}.legion_agents WHERE uid = p_uid;
		RETURN CASE WHEN FOUND THEN 'not_root' ELSE 'not_found' END;
	ELSIF a.owner = ANY ({schema}.legion_v2_live()) THEN
		RETURN 'owned';
	ELSIF idle_since IS NOT NULL AND (
		a.status <> 'idle' OR a.updated_at >= idle_since OR a.messages > a.turn OR a.signals > a.signals_read
		OR (SELECT bool_or(status NOT IN ('sent', 'discarded')) FROM {schema}.legion_deliveries WHERE agent_id = a.id)
	) THEN
		RETURN 'condition';
	END IF;

	family := p_uid || ARRAY(SELECT uid FROM {schema}.legion_agents WHERE root = a.id AND parent <> '');
	DELETE FROM {schema}.legion_agents WHERE uid = ANY (family);
	DELETE FROM {schema}.legion_journal WHERE uid = ANY (family);
	DELETE FROM {schema}.legion_inbox WHERE uid = p_uid;
	DELETE FROM {schema}.legion_keys WHERE uid = p_uid;
	DELETE FROM {schema}.legion_tags WHERE uuid_send(tagged) = uuid_send(p_uid);
	PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('deliveries', a.id));
	DELETE FROM {schema}.legion_deliveries WHERE agent_id = a.id;
	DELETE FROM {schema}.legion_results WHERE root = a.id;
	RETURN 'ok';
END $body$;
