SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE FUNCTION public.legion_active_for(caller text, status text, unread bigint) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
	SELECT CASE WHEN status = 'running' OR status = 'idle' AND unread > 0 THEN caller END
$$;


CREATE FUNCTION public.legion_admit(wait boolean, p_caller text, p_window interval, max_turns bigint, max_tokens bigint, max_running bigint, counted boolean, OUT refusal text, OUT retry_after interval) RETURNS record
    LANGUAGE plpgsql
    AS $$
BEGIN
	-- Posts use up turns and running agents, so those of one caller take turns.
	IF max_turns > 0 OR max_running > 0 THEN
		IF wait THEN
			PERFORM pg_advisory_xact_lock("public".legion_lock_key('caller', p_caller));
		ELSIF NOT pg_try_advisory_xact_lock("public".legion_lock_key('caller', p_caller)) THEN
			refusal := 'busy';
			RETURN;
		END IF;
	END IF;

	retry_after := "public".legion_meter(p_caller, 'turns', p_window, max_turns);
	IF retry_after IS NOT NULL THEN
		refusal := 'turns';
		RETURN;
	END IF;
	retry_after := "public".legion_meter(p_caller, 'tokens', p_window, max_tokens);
	IF retry_after IS NOT NULL THEN
		refusal := 'tokens';
	ELSIF max_running > 0 AND NOT counted THEN
		IF (SELECT count(*) FROM "public".legion_agents WHERE active_for = p_caller) >= max_running THEN
			refusal := 'running';
		END IF;
	END IF;
END $$;


CREATE FUNCTION public.legion_announce(p_id text) RETURNS void
    LANGUAGE sql
    AS $$
	SELECT pg_notify('legion_246ea3669d4fdfb2', json_build_object('notices', json_build_array(json_build_array('posted', p_id, '')))::text)
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.legion_agents (
    uid uuid NOT NULL,
    seq bigint DEFAULT 0 NOT NULL,
    skip bigint DEFAULT 0 NOT NULL,
    turn bigint DEFAULT 0 NOT NULL,
    input_tokens bigint DEFAULT 0 NOT NULL,
    output_tokens bigint DEFAULT 0 NOT NULL,
    cached_tokens bigint DEFAULT 0 NOT NULL,
    messages bigint DEFAULT 0 NOT NULL,
    signals bigint DEFAULT 0 NOT NULL,
    signals_read bigint DEFAULT 0 NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    writes bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    updated_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    wake_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    requests integer DEFAULT 0 NOT NULL,
    in_doubt integer DEFAULT 0 NOT NULL,
    owner uuid,
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    parent text DEFAULT ''::text NOT NULL,
    root text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    caller text COLLATE pg_catalog."C",
    active_for text COLLATE pg_catalog."C",
    open_in text COLLATE pg_catalog."C",
    execution bytea,
    last_error bytea DEFAULT '\x'::bytea NOT NULL
)
WITH (fillfactor='40');


CREATE FUNCTION public.legion_claim(uids uuid[], processes uuid[], conditions text[]) RETURNS TABLE(i bigint, outcome text, head public.legion_agents)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	held boolean[];
	live uuid[];
BEGIN
	-- Lock first and judge in later statements, whose snapshots hold the latest owners and their processes.
	held := ARRAY(
		SELECT (SELECT true FROM "public".legion_agents a WHERE a.uid = c.uid AND a.parent = '' FOR NO KEY UPDATE SKIP LOCKED)
		FROM unnest(uids) c (uid));
	live := "public".legion_live();

	RETURN QUERY
	WITH judged AS (
		SELECT c.i, c.process, f.tid, f.old, CASE
			WHEN f.tid IS NULL THEN 'not_found'
			WHEN (f.old).parent <> '' THEN 'not_root'
			WHEN c.held IS NULL THEN 'busy'
			WHEN (f.old).owner = c.process THEN 'ok'
			WHEN (f.old).owner = ANY (live) THEN 'owned'
			WHEN CASE c.condition
				WHEN 'always' THEN true
				WHEN 'running' THEN (f.old).status = 'running'
				WHEN 'interrupted' THEN (f.old).status = 'running' AND ((f.old).wake_at > statement_timestamp()) IS NOT TRUE
				WHEN 'due' THEN (f.old).wake_at <= statement_timestamp()
			END THEN 'claimed'
			ELSE 'condition'
		END AS verdict
		FROM unnest(uids, processes, conditions, held) WITH ORDINALITY c (uid, process, condition, held, i)
		LEFT JOIN LATERAL (SELECT a.ctid AS tid, a AS old FROM "public".legion_agents a WHERE a.uid = c.uid OFFSET 0) f ON true
	), claimed AS (
		UPDATE "public".legion_agents a SET
			owner = j.process, status = 'running', epoch = a.epoch + 1, writes = 0, wake_at = NULL,
			attempts = a.attempts + (a.owner IS NOT NULL)::int, active_for = a.caller, updated_at = statement_timestamp()
		FROM judged j WHERE a.ctid = j.tid AND j.verdict = 'claimed'
		RETURNING j.i, j.verdict, a
	)
	SELECT * FROM claimed
	UNION ALL
	SELECT j.i, j.verdict, j.old FROM judged j WHERE j.verdict <> 'claimed';
END $$;


CREATE TABLE public.legion_deliveries (
    id uuid NOT NULL,
    n bigint NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    updated_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    due_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    started_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    owner uuid,
    agent_id text NOT NULL COLLATE pg_catalog."C",
    channel text NOT NULL COLLATE pg_catalog."C",
    status text DEFAULT 'pending'::text NOT NULL COLLATE pg_catalog."C",
    open_n bigint GENERATED ALWAYS AS (
CASE
    WHEN (status <> ALL (ARRAY['sent'::text, 'failed'::text, 'discarded'::text])) THEN n
    ELSE NULL::bigint
END) STORED,
    queue text[] GENERATED ALWAYS AS (
CASE
    WHEN (status <> ALL (ARRAY['sent'::text, 'failed'::text, 'discarded'::text])) THEN ARRAY[agent_id, channel]
    ELSE NULL::text[]
END) STORED,
    last_error bytea DEFAULT '\x'::bytea NOT NULL,
    body bytea NOT NULL
);


CREATE FUNCTION public.legion_claim_deliveries(process uuid, channels text[], agent_ids text[], working uuid[], max_count bigint) RETURNS SETOF public.legion_deliveries
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	live uuid[];
BEGIN
	-- Claims take turns: when an old delivery is retried, two could otherwise pick different rows of one queue.
	PERFORM pg_advisory_xact_lock("public".legion_lock_key('outbox', ''));
	live := "public".legion_live();
	RETURN QUERY
	UPDATE "public".legion_deliveries SET
		status = CASE WHEN status = 'pending' THEN 'send_attempt_started' ELSE 'unknown_after_send' END,
		attempts = attempts + (status = 'pending')::int,
		started_at = CASE WHEN status = 'pending' THEN statement_timestamp() ELSE started_at END,
		owner = process, version = version + 1, updated_at = statement_timestamp()
	WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM "public".legion_deliveries d
		WHERE open_n IS NOT NULL AND due_at <= statement_timestamp() AND channel = ANY (channels)
			AND (agent_ids IS NULL OR agent_id = ANY (agent_ids))
			AND (
				SELECT true FROM "public".legion_deliveries o WHERE o.queue = d.queue
					AND (o.n < d.n OR o.owner = ANY (live) AND (o.owner <> process OR o.id = ANY (working)))
				LIMIT 1
			) IS NULL
		ORDER BY open_n LIMIT max_count FOR NO KEY UPDATE SKIP LOCKED))
	RETURNING *;
END $$;


CREATE FUNCTION public.legion_commit(uids uuid[], from_seqs bigint[], statuses text[], seqs bigint[], skips bigint[], turns bigint[], executions bytea[], errors bytea[], inputs bigint[], outputs bigint[], cacheds bigint[], epochs bigint[], ns bigint[], seen_messages bigint[], seen_signals bigint[], signals_reads bigint[], progresses boolean[], releases boolean[], wakes timestamp with time zone[], entry_write bigint[], entry_uids uuid[], entry_seqs bigint[], entry_bodies bytea[], sub_write bigint[] DEFAULT NULL::bigint[], sub_ids text[] DEFAULT NULL::text[], sub_names text[] DEFAULT NULL::text[], sub_parents text[] DEFAULT NULL::text[], sub_uids uuid[] DEFAULT NULL::uuid[], sub_from_seqs bigint[] DEFAULT NULL::bigint[], sub_statuses text[] DEFAULT NULL::text[], sub_seqs bigint[] DEFAULT NULL::bigint[], sub_skips bigint[] DEFAULT NULL::bigint[], sub_turns bigint[] DEFAULT NULL::bigint[], sub_executions bytea[] DEFAULT NULL::bytea[], sub_errors bytea[] DEFAULT NULL::bytea[], sub_inputs bigint[] DEFAULT NULL::bigint[], sub_outputs bigint[] DEFAULT NULL::bigint[], sub_cacheds bigint[] DEFAULT NULL::bigint[], delivery_write bigint[] DEFAULT NULL::bigint[], delivery_ids uuid[] DEFAULT NULL::uuid[], delivery_channels text[] DEFAULT NULL::text[], delivery_bodies bytea[] DEFAULT NULL::bytea[], usage_write bigint[] DEFAULT NULL::bigint[], usage_callers text[] DEFAULT NULL::text[], usage_tokens bigint[] DEFAULT NULL::bigint[], needs_write bigint[] DEFAULT NULL::bigint[], needs_requests bigint[] DEFAULT NULL::bigint[], needs_in_doubt bigint[] DEFAULT NULL::bigint[]) RETURNS TABLE(i bigint, outcome text, message_count bigint, signal_count bigint)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	-- The root's id for each write that is applied, else null.
	roots text[] := array_fill(NULL::text, ARRAY[cardinality(uids)]);
	root_id text;
	consumed boolean;
	consumers bigint[];
BEGIN
	outcome := 'ok';
	-- A root that changed after this statement began has a ctid that the update
	-- cannot see. It is left alone, and reported as busy.
	FOR i, root_id, consumed, message_count, signal_count IN
		UPDATE "public".legion_agents a SET
			status = w.status, seq = seqs[w.i], skip = skips[w.i], turn = turns[w.i],
			execution = w.execution, last_error = w.error,
			input_tokens = inputs[w.i], output_tokens = outputs[w.i], cached_tokens = cacheds[w.i],
			writes = a.writes + 1, signals_read = signals_reads[w.i], updated_at = statement_timestamp(),
			attempts = CASE WHEN progresses[w.i] THEN 0 ELSE a.attempts END,
			owner = CASE WHEN NOT releases[w.i] THEN a.owner END,
			wake_at = CASE WHEN a.messages > seen_messages[w.i] OR a.signals > seen_signals[w.i] THEN a.wake_at ELSE w.wake END,
			active_for = "public".legion_active_for(a.caller, w.status, a.messages - turns[w.i])
		FROM (
			SELECT generate_series(1, cardinality(uids)) AS i,
				unnest(statuses) AS status, unnest(executions) AS execution, unnest(errors) AS error, unnest(wakes) AS wake
		) w, LATERAL (
			SELECT ctid, turn + signals_read AS items_read FROM "public".legion_agents
			WHERE uid = uids[w.i] AND epoch = epochs[w.i] AND writes = ns[w.i] - 1 AND seq = from_seqs[w.i]
				AND num_nonnulls(owner) = 1 -- IS NOT NULL would suit the index of owners.
			FOR NO KEY UPDATE SKIP LOCKED
		) prior
		WHERE a.ctid = prior.ctid
		RETURNING w.i, a.id, a.turn + a.signals_read <> prior.items_read, a.messages, a.signals
	LOOP
		roots[i] := root_id;
		IF consumed THEN
			consumers := consumers || i;
		END IF;
		RETURN NEXT;
	END LOOP;

	IF sub_write IS NOT NULL THEN
		PERFORM "public".legion_save_descendant(roots[s.write], uid, id, name, parent, from_seq,
			status, seq, skip, turn, execution, error, input, output, cached)
		FROM unnest(sub_write, sub_uids, sub_ids, sub_names, sub_parents, sub_from_seqs,
			sub_statuses, sub_seqs, sub_skips, sub_turns, sub_executions, sub_errors, sub_inputs, sub_outputs, sub_cacheds)
			s (write, uid, id, name, parent, from_seq, status, seq, skip, turn, execution, error, input, output, cached)
		WHERE roots[s.write] IS NOT NULL;
	END IF;

	INSERT INTO "public".legion_journal (uid, seq, body)
	SELECT entry_uids[e.k], entry_seqs[e.k], e.body
	FROM (SELECT generate_series(1, cardinality(entry_write)) AS k, unnest(entry_bodies) AS body) e
	WHERE roots[entry_write[e.k]] IS NOT NULL;

	IF consumers IS NOT NULL THEN
		DELETE FROM "public".legion_inbox WHERE ctid = ANY (ARRAY(
			SELECT x.ctid
			FROM unnest(consumers) c, LATERAL (VALUES (false, turns[c]), (true, signals_reads[c])) lane (signal, n), LATERAL (
				SELECT ctid FROM "public".legion_inbox WHERE uid = uids[c] AND signal = lane.signal AND n <= lane.n OFFSET 0) x));
	END IF;

	IF delivery_write IS NOT NULL THEN
		INSERT INTO "public".legion_deliveries (id, agent_id, channel, body)
		SELECT id, roots[d.write], channel, body
		FROM unnest(delivery_write, delivery_ids, delivery_channels, delivery_bodies) d (write, id, channel, body)
		WHERE roots[d.write] IS NOT NULL;
	END IF;

	IF usage_write IS NOT NULL THEN
		INSERT INTO "public".legion_usage (caller, meter, amount)
		SELECT caller, 'tokens', amount FROM unnest(usage_write, usage_callers, usage_tokens) u (write, caller, amount)
		WHERE roots[u.write] IS NOT NULL;
	END IF;

	FOR k IN 1 .. coalesce(cardinality(needs_write), 0) LOOP
		CONTINUE WHEN roots[needs_write[k]] IS NULL;
		UPDATE "public".legion_agents SET requests = needs_requests[k], in_doubt = needs_in_doubt[k] WHERE uid = uids[needs_write[k]];
	END LOOP;

	IF array_position(roots, NULL) IS NOT NULL THEN
		RETURN QUERY
		SELECT w::bigint, CASE
			WHEN (a.parent = '' AND a.epoch = epochs[w]) IS NOT TRUE THEN 'fenced'
			WHEN a.writes = ns[w] THEN 'ok'
			WHEN a.owner IS NULL OR a.writes <> ns[w] - 1 THEN 'fenced'
			WHEN a.seq <> from_seqs[w] THEN 'gap'
			ELSE 'busy'
		END, coalesce(a.messages, 0), coalesce(a.signals, 0)
		FROM unnest(array_positions(roots, NULL)) w
		LEFT JOIN LATERAL (SELECT * FROM "public".legion_agents WHERE uid = uids[w] OFFSET 0) a ON true;
	END IF;
END $$;


CREATE FUNCTION public.legion_commit_step(p_uid uuid, p_seq bigint, p_skip bigint, p_turn bigint, p_execution bytea, p_error bytea, p_input bigint, p_output bigint, p_cached bigint, p_epoch bigint, p_n bigint, seen_messages bigint, seen_signals bigint, p_signals_read bigint, progress boolean, p_body bytea, OUT message_count bigint, OUT signal_count bigint) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	items_read bigint;
BEGIN
	SELECT messages, signals, turn + signals_read INTO message_count, signal_count, items_read FROM "public".legion_agents
	WHERE uid = p_uid AND epoch = p_epoch AND writes = p_n - 1 AND seq = p_seq - 1 AND num_nonnulls(owner) = 1
	FOR NO KEY UPDATE SKIP LOCKED;
	IF NOT FOUND THEN
		RETURN;
	END IF;
	UPDATE "public".legion_agents SET
		seq = p_seq, skip = p_skip, turn = p_turn, execution = p_execution, last_error = p_error,
		input_tokens = p_input, output_tokens = p_output, cached_tokens = p_cached,
		writes = p_n, signals_read = p_signals_read, updated_at = statement_timestamp(),
		attempts = CASE WHEN progress THEN 0 ELSE attempts END,
		wake_at = CASE WHEN message_count > seen_messages OR signal_count > seen_signals THEN wake_at END
	WHERE uid = p_uid;
	INSERT INTO "public".legion_journal (uid, seq, body) VALUES (p_uid, p_seq, p_body);
	IF items_read <> p_turn + p_signals_read THEN
		DELETE FROM "public".legion_inbox WHERE uid = p_uid AND n <= CASE WHEN signal THEN p_signals_read ELSE p_turn END;
	END IF;
END $$;


CREATE FUNCTION public.legion_create(p_uid uuid, p_id text, p_name text, p_status text, p_seq bigint, p_skip bigint, p_turn bigint, p_execution bytea, p_error bytea, p_input bigint, p_output bigint, p_cached bigint, entries bytea[]) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	PERFORM pg_advisory_xact_lock("public".legion_lock_key('agent', p_id));
	INSERT INTO "public".legion_agents (uid, id, name, root, status, seq, skip, turn, messages,
		execution, last_error, input_tokens, output_tokens, cached_tokens)
	VALUES (p_uid, p_id, p_name, p_id, p_status, p_seq, p_skip, p_turn, p_turn, p_execution, p_error, p_input, p_output, p_cached)
	ON CONFLICT DO NOTHING;
	IF NOT FOUND THEN
		RETURN 'exists';
	END IF;
	INSERT INTO "public".legion_journal (uid, seq, body)
	SELECT p_uid, generate_series(1, cardinality(entries)), unnest(entries);
	RETURN 'ok';
END $$;


CREATE FUNCTION public.legion_delete(p_uid uuid, idle_since timestamp with time zone) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	a "public".legion_agents;
	family uuid[];
BEGIN
	SELECT * INTO a FROM "public".legion_agents WHERE uid = p_uid AND parent = '' FOR UPDATE;
	IF NOT FOUND THEN
		PERFORM FROM "public".legion_agents WHERE uid = p_uid;
		RETURN CASE WHEN FOUND THEN 'not_root' ELSE 'not_found' END;
	ELSIF a.owner = ANY ("public".legion_live()) THEN
		RETURN 'owned';
	ELSIF idle_since IS NOT NULL AND (
		a.status <> 'idle' OR a.updated_at >= idle_since OR a.messages > a.turn OR a.signals > a.signals_read
		OR (SELECT bool_or(status NOT IN ('sent', 'discarded')) FROM "public".legion_deliveries WHERE agent_id = a.id)
	) THEN
		RETURN 'condition';
	END IF;

	family := p_uid || ARRAY(SELECT uid FROM "public".legion_agents WHERE root = a.id AND parent <> '');
	DELETE FROM "public".legion_agents WHERE uid = ANY (family);
	DELETE FROM "public".legion_journal WHERE uid = ANY (family);
	DELETE FROM "public".legion_inbox WHERE uid = p_uid;
	DELETE FROM "public".legion_keys WHERE uid = p_uid;
	DELETE FROM "public".legion_deliveries WHERE agent_id = a.id;
	DELETE FROM "public".legion_results WHERE root = a.id;
	RETURN 'ok';
END $$;


CREATE FUNCTION public.legion_live() RETURNS uuid[]
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	RETURN ARRAY(SELECT id FROM "public".legion_processes);
END $$;


CREATE FUNCTION public.legion_load(ids text[], journals boolean[], max_messages bigint[]) RETURNS TABLE(i bigint, part text, item bigint, content bytea, head public.legion_agents)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	agent "public".legion_agents;
	member "public".legion_agents;
	k bigint := 0;
	p_id text;
BEGIN
	FOREACH p_id IN ARRAY ids LOOP
		k := k + 1;
		SELECT * INTO agent FROM "public".legion_agents WHERE id = p_id;
		CONTINUE WHEN NOT FOUND;

		FOR member IN
			SELECT (agent).* UNION ALL
			(SELECT * FROM "public".legion_agents WHERE journals[k] AND open_in = p_id ORDER BY uuid_send(uid))
		LOOP
			i := k;
			part := CASE WHEN member.uid = agent.uid THEN 'agent' ELSE 'descendant' END;
			head := member;
			RETURN NEXT;
			IF journals[k] AND member.seq > member.skip THEN
				RETURN QUERY SELECT k, 'entry', seq, body, NULL::"public".legion_agents FROM "public".legion_journal
				WHERE uid = member.uid AND seq > member.skip ORDER BY seq;
			END IF;
		END LOOP;

		IF max_messages[k] > 0 AND agent.messages > agent.turn THEN
			RETURN QUERY SELECT k, 'message', n, body, NULL::"public".legion_agents FROM "public".legion_inbox
			WHERE uid = agent.uid AND signal = false AND n > agent.turn ORDER BY n LIMIT max_messages[k];
		END IF;
		IF agent.signals > agent.signals_read THEN
			RETURN QUERY SELECT k, 'signal', n, body, NULL::"public".legion_agents FROM "public".legion_inbox
			WHERE uid = agent.uid AND signal = true AND n > agent.signals_read ORDER BY n;
		END IF;
	END LOOP;
END $$;


CREATE FUNCTION public.legion_lock_id(wait boolean, p_id text, OUT busy boolean, OUT head public.legion_agents) RETURNS record
    LANGUAGE plpgsql
    AS $$
BEGIN
	busy := false;
	SELECT * INTO head FROM "public".legion_agents WHERE id = p_id AND parent = '' FOR NO KEY UPDATE SKIP LOCKED;
	IF FOUND THEN
		RETURN;
	END IF;
	IF wait THEN
		PERFORM pg_advisory_xact_lock("public".legion_lock_key('agent', p_id));
		SELECT * INTO head FROM "public".legion_agents WHERE id = p_id AND parent = '' FOR NO KEY UPDATE;
		IF FOUND THEN
			RETURN;
		END IF;
	ELSE
		busy := NOT pg_try_advisory_xact_lock("public".legion_lock_key('agent', p_id));
	END IF;
	SELECT * INTO head FROM "public".legion_agents WHERE id = p_id;
	IF FOUND THEN
		busy := head.parent = '';
	END IF;
END $$;


CREATE FUNCTION public.legion_lock_key(kind text, name text) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
	SELECT hashtextextended((kind || ' ' || name) COLLATE "C", 2625215293924827058)
$$;


CREATE FUNCTION public.legion_meter(p_caller text, p_meter text, p_window interval, bound bigint) RETURNS interval
    LANGUAGE plpgsql
    AS $$
DECLARE
	since timestamptz := statement_timestamp() - p_window;
BEGIN
	DELETE FROM "public".legion_usage WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM "public".legion_usage
		WHERE caller = p_caller AND meter = p_meter AND used_at <= since FOR UPDATE SKIP LOCKED));
	IF bound = 0 THEN
		RETURN NULL;
	END IF;
	RETURN (
		SELECT used_at - since FROM (
			SELECT used_at, sum(amount) OVER (ORDER BY used_at DESC) AS total FROM "public".legion_usage
			WHERE caller = p_caller AND meter = p_meter AND used_at > since
		) u WHERE total >= bound LIMIT 1);
END $$;


CREATE FUNCTION public.legion_post(wait boolean, uids uuid[], ids text[], names text[], are_signals boolean[], bodies bytea[], keys uuid[], digests uuid[], processes uuid[], claims boolean[], max_unread bigint[], callers text[], windows interval[], max_turns bigint[], max_tokens bigint[], max_running bigint[], entries bytea[], executions bytea[]) RETURNS TABLE(i bigint, outcome text, item bigint, retry_after interval, head public.legion_agents)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	done boolean[] := array_fill(false, ARRAY[cardinality(ids)]);
	r record;
BEGIN
	FOR r IN
		WITH fresh AS (
			SELECT * FROM unnest(uids, ids, names, are_signals, keys, digests, processes, claims, callers, entries, executions)
				WITH ORDINALITY p (uid, id, name, signal, key, digest, process, claim, caller, entry, execution, i)
			WHERE CASE WHEN p.entry IS NOT NULL AND p.claim AND NOT p.signal AND p.caller = ''
				AND (SELECT true FROM "public".legion_agents a WHERE a.id = p.id) IS NULL
				THEN pg_try_advisory_xact_lock("public".legion_lock_key('agent', p.id)) END
		), inserted AS (
			INSERT INTO "public".legion_agents AS a (uid, id, name, root, status, messages, owner, epoch, seq, turn, execution)
			SELECT uid, id, name, id, 'running', 1, process, 1, 1, 1, execution FROM fresh
			ON CONFLICT (id) DO NOTHING RETURNING a.id, a
		), created AS (
			SELECT fresh.*, inserted.a FROM fresh JOIN inserted USING (id)
		), journaled AS (
			INSERT INTO "public".legion_journal (uid, seq, body) SELECT uid, 1, entry FROM created
		), keyed AS (
			INSERT INTO "public".legion_keys (uid, key, digest, n) SELECT uid, key, digest, 1 FROM created WHERE key IS NOT NULL
		)
		SELECT created.i, created.a FROM created
	LOOP
		i := r.i;
		outcome := 'claimed';
		item := 1;
		head := r.a;
		done[i] := true;
		RETURN NEXT;
	END LOOP;

	FOREACH i IN ARRAY array_positions(done, false) LOOP
		r := "public".legion_post_one(wait, uids[i], ids[i], names[i], are_signals[i], bodies[i], keys[i], digests[i],
			processes[i], claims[i], max_unread[i], callers[i], windows[i], max_turns[i], max_tokens[i], max_running[i]);
		outcome := r.outcome;
		item := r.item;
		retry_after := r.retry_after;
		head := r.head;
		RETURN NEXT;
	END LOOP;
END $$;


CREATE FUNCTION public.legion_post_one(wait boolean, p_uid uuid, p_id text, p_name text, p_signal boolean, p_body bytea, p_key uuid, p_digest uuid, process uuid, claim boolean, max_unread bigint, p_caller text, p_window interval, max_turns bigint, max_tokens bigint, max_running bigint, OUT outcome text, OUT item bigint, OUT retry_after interval, OUT head public.legion_agents) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
	r record := "public".legion_lock_id(wait, p_id);
	a "public".legion_agents := r.head;
BEGIN
	outcome := CASE
		WHEN r.busy THEN 'busy'
		WHEN a.parent <> '' THEN 'not_root'
		WHEN p_signal AND (a.uid = p_uid) IS NOT TRUE THEN 'not_found'
		WHEN NOT p_signal AND a.name <> p_name THEN 'other_name'
	END;
	IF outcome IS NULL AND a.uid IS NOT NULL AND p_key IS NOT NULL THEN
		SELECT CASE WHEN digest IS DISTINCT FROM p_digest THEN 'key_reused' ELSE 'duplicate' END, n INTO outcome, item
		FROM "public".legion_keys WHERE uid = a.uid AND key = p_key;
	END IF;
	IF outcome IS NOT NULL THEN
		head := CASE WHEN outcome NOT IN ('busy', 'not_found') THEN a END;
		item := CASE WHEN outcome = 'duplicate' THEN item END;
		RETURN;
	END IF;

	IF p_signal OR p_caller = '' THEN
		p_caller := NULL;
	END IF;
	IF NOT p_signal AND max_unread > 0 AND a.messages - a.turn >= max_unread THEN
		outcome := 'inbox_full';
	ELSIF p_caller IS NOT NULL THEN
		SELECT * INTO outcome, retry_after FROM "public".legion_admit(
			wait, p_caller, p_window, max_turns, max_tokens, max_running, a.active_for IS NOT DISTINCT FROM p_caller);
	END IF;
	IF outcome IS NOT NULL THEN
		RETURN;
	END IF;

	IF a.uid IS NULL THEN
		INSERT INTO "public".legion_agents (uid, id, name, root, status) VALUES (p_uid, p_id, p_name, p_id, 'idle')
		RETURNING * INTO a;
	END IF;
	IF claim AND a.owner IS NULL THEN
		outcome := 'claimed';
		a.owner := process;
		a.status := 'running';
		a.epoch := a.epoch + 1;
		a.writes := 0;
		a.wake_at := NULL;
	ELSE
		outcome := 'ok';
		a.wake_at := least(a.wake_at, statement_timestamp());
		IF (a.owner = process) IS NOT TRUE THEN
			PERFORM "public".legion_announce(p_id);
		END IF;
	END IF;
	a.messages := a.messages + (NOT p_signal)::int;
	a.signals := a.signals + p_signal::int;
	a.caller := coalesce(p_caller, a.caller);
	item := CASE WHEN p_signal THEN a.signals ELSE a.messages END;

	UPDATE "public".legion_agents SET
		messages = a.messages, signals = a.signals, wake_at = a.wake_at, updated_at = statement_timestamp(),
		owner = a.owner, status = a.status, epoch = a.epoch, writes = a.writes,
		caller = a.caller, active_for = "public".legion_active_for(a.caller, a.status, a.messages - turn)
	WHERE uid = a.uid RETURNING * INTO head;
	INSERT INTO "public".legion_inbox (uid, signal, n, body) VALUES (a.uid, p_signal, item, p_body);
	IF p_key IS NOT NULL THEN
		INSERT INTO "public".legion_keys (uid, key, digest, n) VALUES (a.uid, p_key, p_digest, item);
	END IF;
	IF p_caller IS NOT NULL THEN
		INSERT INTO "public".legion_usage (caller, meter, amount) VALUES (p_caller, 'turns', 1);
	END IF;
END $$;


CREATE TABLE public.legion_processes (
    id uuid NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    lease interval NOT NULL,
    started_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    lock_key bigint
);


CREATE FUNCTION public.legion_reap(self uuid, suspects uuid[], final boolean) RETURNS TABLE(dead boolean, process public.legion_processes)
    LANGUAGE plpgsql
    AS $$
DECLARE
	up_since timestamptz := "public".legion_up_since();
	held bigint[];
BEGIN
	FOR process IN SELECT * FROM "public".legion_processes WHERE id <> self ORDER BY id LOOP
		-- A restart cost it its lock and its renewals, through no fault of its own.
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
			DELETE FROM "public".legion_processes WHERE id = process.id AND expires_at = process.expires_at;
			CONTINUE WHEN NOT FOUND;
		END IF;
		RETURN NEXT;
	END LOOP;
END $$;


CREATE FUNCTION public.legion_refuse_end() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	RAISE EXCEPTION 'a tool must not commit its transaction: return, and it is committed with the result';
END $$;


CREATE FUNCTION public.legion_renew(p_id uuid, p_host text, p_pid bigint, p_lease interval, locks boolean) RETURNS SETOF public.legion_processes
    LANGUAGE plpgsql
    AS $$
BEGIN
	PERFORM "public".legion_up_since();
	INSERT INTO "public".legion_processes (id, host, pid, lease, started_at, expires_at, lock_key)
	SELECT p_id, p_host, p_pid, p_lease, t, t + p_lease, CASE WHEN locks THEN "public".legion_lock_key('process', p_id::text) END
	FROM clock_timestamp() t
	ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at;
	RETURN QUERY SELECT * FROM "public".legion_processes ORDER BY id;
END $$;


CREATE FUNCTION public.legion_save_descendant(p_root text, p_uid uuid, new_id text, new_name text, new_parent text, from_seq bigint, p_status text, p_seq bigint, p_skip bigint, p_turn bigint, p_execution bytea, p_error bytea, p_input bigint, p_output bigint, p_cached bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
	p_open_in text := CASE WHEN p_execution IS NOT NULL OR p_status = 'waiting' THEN p_root END;
	a record;
BEGIN
	IF new_parent <> '' THEN
		IF NOT pg_try_advisory_xact_lock("public".legion_lock_key('agent', new_id)) THEN
			RAISE lock_not_available USING MESSAGE = format('agent %s is being created', new_id);
		END IF;
		INSERT INTO "public".legion_agents (uid, id, name, parent, root, status)
		VALUES (p_uid, new_id, new_name, new_parent, p_root, p_status);
	END IF;

	SELECT root, parent, seq INTO a FROM "public".legion_agents WHERE uid = p_uid;
	IF (a.root = p_root AND a.parent <> '') IS NOT TRUE THEN
		RAISE no_data_found USING MESSAGE = format('%s is not a descendant of %s', p_uid, p_root);
	ELSIF a.seq <> from_seq THEN
		RAISE data_exception USING MESSAGE = format('the journal of %s ends at %s, not at %s', p_uid, a.seq, from_seq);
	END IF;
	UPDATE "public".legion_agents SET
		status = p_status, seq = p_seq, skip = p_skip, turn = p_turn, execution = p_execution, last_error = p_error,
		input_tokens = p_input, output_tokens = p_output, cached_tokens = p_cached,
		open_in = p_open_in, updated_at = statement_timestamp()
	WHERE uid = p_uid;
END $$;


CREATE FUNCTION public.legion_up_since() RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
BEGIN
	INSERT INTO "public".legion_uptime (since) VALUES (clock_timestamp()) ON CONFLICT DO NOTHING;
	RETURN (SELECT greatest(since, pg_postmaster_start_time()) FROM "public".legion_uptime);
END $$;


CREATE FUNCTION public.legion_update_delivery(p_id uuid, p_version bigint, p_status text, delay interval, p_attempts bigint, p_error bytea) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	UPDATE "public".legion_deliveries SET
		status = p_status, due_at = statement_timestamp() + delay, attempts = p_attempts, last_error = p_error,
		owner = NULL, version = version + 1, updated_at = statement_timestamp()
	WHERE id = p_id AND version = p_version;
	IF FOUND THEN
		RETURN 'ok';
	END IF;
	PERFORM FROM "public".legion_deliveries WHERE id = p_id;
	RETURN CASE WHEN FOUND THEN 'fenced' ELSE 'not_found' END;
END $$;


ALTER TABLE public.legion_deliveries ALTER COLUMN n ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.legion_deliveries_n_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE public.legion_inbox (
    uid uuid NOT NULL,
    n bigint NOT NULL,
    signal boolean NOT NULL,
    body bytea NOT NULL
);


CREATE TABLE public.legion_journal (
    uid uuid NOT NULL,
    seq bigint NOT NULL,
    body bytea NOT NULL
);


CREATE TABLE public.legion_keys (
    uid uuid NOT NULL,
    key uuid NOT NULL,
    digest uuid,
    n bigint NOT NULL
);


CREATE TABLE public.legion_results (
    key text NOT NULL COLLATE pg_catalog."C",
    root text NOT NULL COLLATE pg_catalog."C",
    output bytea
);


CREATE TABLE public.legion_schema (
    version integer NOT NULL
);


CREATE UNLOGGED TABLE public.legion_uptime (
    one boolean DEFAULT true NOT NULL,
    since timestamp with time zone NOT NULL
);


CREATE TABLE public.legion_usage (
    used_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    amount bigint NOT NULL,
    caller text NOT NULL COLLATE pg_catalog."C",
    meter text NOT NULL COLLATE pg_catalog."C"
);


INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 28, 18, 9, 0, 0, 0, 9, 0, 0, 9, 3, '2026-12-25 14:38:25.907823+00', '2026-12-25 14:38:25.933787+00', NULL, 0, 0, 0, NULL, 'idle', 'idle', '', 'idle', 'idle', NULL, NULL, NULL, NULL, '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8a8e-73e2-9586-43e1eacfe6c1', 4, 0, 1, 0, 0, 0, 1, 0, 0, 1, 3, '2026-12-25 14:38:25.934457+00', '2026-12-25 14:38:25.937271+00', NULL, 0, 0, 0, 'bd0b7819-c5b0-4c2e-ad2d-d92d9fffcce2', 'in-tool', 'in-tool', '', 'in-tool', 'running', NULL, NULL, NULL, '\x7b227475726e223a312c227068617365223a22746f6f6c73222c22697465726174696f6e223a322c2272657472696573223a307d', '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', 6, 0, 1, 0, 0, 0, 1, 0, 0, 1, 4, '2026-12-25 14:38:25.937986+00', '2026-12-25 14:38:25.956318+00', NULL, 0, 0, 0, 'bd0b7819-c5b0-4c2e-ad2d-d92d9fffcce2', 'in-snippet', 'in-snippet', '', 'in-snippet', 'running', NULL, NULL, NULL, '\x7b227475726e223a312c227068617365223a22746f6f6c73222c22697465726174696f6e223a312c2272657472696573223a307d', '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8aa0-7001-ae8c-70be2f860527', 2, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, '2026-12-25 14:38:25.952708+00', '2026-12-25 14:38:25.956318+00', NULL, 0, 0, 0, NULL, 'helper-01a2ada3-8aa0-7001-ae8c-70be2f860527', 'helper', 'in-snippet', 'in-snippet', 'running', NULL, NULL, 'in-snippet', '\x7b227475726e223a312c227068617365223a22746f6f6c73222c22697465726174696f6e223a312c2272657472696573223a307d', '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8aa5-7643-a662-12425da71f4d', 3, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, '2026-12-25 14:38:25.95775+00', '2026-12-25 14:38:25.958764+00', NULL, 0, 0, 0, 'bd0b7819-c5b0-4c2e-ad2d-d92d9fffcce2', 'in-payment', 'in-payment', '', 'in-payment', 'running', NULL, NULL, NULL, '\x7b227475726e223a312c227068617365223a22746f6f6c73222c22697465726174696f6e223a312c2272657472696573223a307d', '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', 3, 0, 1, 0, 0, 0, 2, 0, 0, 2, 1, '2026-12-25 14:38:25.965699+00', '2026-12-25 14:38:25.982668+00', NULL, 0, 1, 0, NULL, 'approval', 'approval', '', 'approval', 'waiting', NULL, NULL, NULL, '\x7b227475726e223a312c227068617365223a2277616974696e67222c22697465726174696f6e223a312c2272657472696573223a307d', '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', 5, 0, 1, 0, 0, 0, 1, 0, 0, 1, 2, '2026-12-25 14:38:25.95949+00', '2026-12-25 14:38:25.961502+00', NULL, 0, 0, 0, 'bd0b7819-c5b0-4c2e-ad2d-d92d9fffcce2', 'background', 'background', '', 'background', 'running', NULL, NULL, NULL, NULL, '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8ab1-74b6-bc4c-0ab04910b3ea', 4, 0, 1, 0, 0, 0, 1, 0, 0, 1, 2, '2026-12-25 14:38:25.969675+00', '2026-12-25 14:38:25.971301+00', NULL, 0, 1, 1, NULL, 'doubt', 'doubt', '', 'doubt', 'waiting', NULL, NULL, NULL, '\x7b227475726e223a312c227068617365223a2277616974696e67222c22697465726174696f6e223a312c2272657472696573223a307d', '\x');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8ab3-7e67-a169-54ca1bcc3503', 2, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, '2026-12-25 14:38:25.972324+00', '2026-12-25 14:38:25.973225+00', NULL, 0, 0, 0, NULL, 'failed', 'failed', '', 'failed', 'failed', NULL, NULL, NULL, '\x7b227475726e223a312c227068617365223a226661696c6564222c22697465726174696f6e223a302c2272657472696573223a307d', '\x6e6f2073756368206d6f64656c');
INSERT INTO public.legion_agents (uid, seq, skip, turn, input_tokens, output_tokens, cached_tokens, messages, signals, signals_read, epoch, writes, created_at, updated_at, wake_at, attempts, requests, in_doubt, owner, id, name, parent, root, status, caller, active_for, open_in, execution, last_error) VALUES ('01a2ada3-8ab5-7b98-927f-1a4c992eabcb', 3, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, '2026-12-25 14:38:25.974127+00', '2026-12-25 14:38:25.975042+00', NULL, 0, 0, 0, NULL, 'unsent', 'unsent', '', 'unsent', 'idle', NULL, NULL, NULL, NULL, '\x');


INSERT INTO public.legion_deliveries (id, n, version, created_at, updated_at, due_at, started_at, attempts, owner, agent_id, channel, status, last_error, body) OVERRIDING SYSTEM VALUE VALUES ('8a256cc1-cae5-5107-be66-caee342f2874', 1, 2, '2026-12-25 14:38:25.975042+00', '2026-12-25 14:38:25.980374+00', '2026-12-25 14:38:30.980374+00', '2026-12-25 14:38:25.97714+00', 1, NULL, 'unsent', 'inbox', 'pending', '\x74686520726563656976657220697320646f776e', '\x7b226964223a2238613235366363312d636165352d353130372d626536362d636165653334326632383734222c2274797065223a227265706c79222c226167656e745f6964223a22756e73656e74222c227475726e223a312c22726573756c74223a226e657773222c2270656e64696e67223a5b5d7d');


INSERT INTO public.legion_inbox (uid, n, signal, body) VALUES ('01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', 2, false, '\x7b22636f6e74656e74223a22616e6420616e6f74686572207468696e67227d');


INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 1, '\x7475726e5f737461727465642031373938323039353035383934207b227475726e223a312c22636f6e74656e74223a226669727374227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393132207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 3, '\x7475726e5f656e6465642031373938323039353035393132207b227475726e223a312c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 4, '\x7475726e5f737461727465642031373938323039353035393138207b227475726e223a322c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 5, '\x6d6f64656c5f7265706c6965642031373938323039353035393139207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 6, '\x7475726e5f656e6465642031373938323039353035393139207b227475726e223a322c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 7, '\x7475726e5f737461727465642031373938323039353035393231207b227475726e223a332c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 8, '\x6d6f64656c5f7265706c6965642031373938323039353035393231207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 9, '\x7475726e5f656e6465642031373938323039353035393231207b227475726e223a332c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 10, '\x7475726e5f737461727465642031373938323039353035393232207b227475726e223a342c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 11, '\x6d6f64656c5f7265706c6965642031373938323039353035393233207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 12, '\x7475726e5f656e6465642031373938323039353035393233207b227475726e223a342c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 13, '\x7475726e5f737461727465642031373938323039353035393234207b227475726e223a352c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 14, '\x6d6f64656c5f7265706c6965642031373938323039353035393235207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 15, '\x7475726e5f656e6465642031373938323039353035393235207b227475726e223a352c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 16, '\x7475726e5f737461727465642031373938323039353035393236207b227475726e223a362c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 17, '\x6d6f64656c5f7265706c6965642031373938323039353035393236207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 18, '\x7475726e5f656e6465642031373938323039353035393236207b227475726e223a362c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 19, '\x7475726e5f737461727465642031373938323039353035393238207b227475726e223a372c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 20, '\x6d6f64656c5f7265706c6965642031373938323039353035393238207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 21, '\x7475726e5f656e6465642031373938323039353035393238207b227475726e223a372c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 22, '\x7475726e5f737461727465642031373938323039353035393330207b227475726e223a382c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 23, '\x6d6f64656c5f7265706c6965642031373938323039353035393331207b2274657874223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 24, '\x7475726e5f656e6465642031373938323039353035393331207b227475726e223a382c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e6f746564227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 25, '\x7475726e5f737461727465642031373938323039353035393332207b227475726e223a392c22636f6e74656e74223a22616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20616e6420736f206f6e20227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 26, '\x73756d6d6172697a65642031373938323039353035393333207b2274657874223a225448452047495354222c227468726f756768223a362c22736b6970223a31387d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 27, '\x6d6f64656c5f7265706c6965642031373938323039353035393333207b2274657874223a22492068617665207468652067697374227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', 28, '\x7475726e5f656e6465642031373938323039353035393333207b227475726e223a392c226f7574636f6d65223a227265706c696564222c22726573756c74223a22492068617665207468652067697374227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a8e-73e2-9586-43e1eacfe6c1', 1, '\x7475726e5f737461727465642031373938323039353035393334207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a8e-73e2-9586-43e1eacfe6c1', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393335207b2263616c6c73223a5b7b2263616c6c223a22312e31222c226964223a2263616c6c5f315f31222c226e616d65223a2266696e6973686564222c22617267756d656e7473223a227b7d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a8e-73e2-9586-43e1eacfe6c1', 3, '\x63616c6c5f656e6465642031373938323039353035393336207b2263616c6c223a22312e31222c2276616c7565223a2266696e697368656420646f6e65227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a8e-73e2-9586-43e1eacfe6c1', 4, '\x6d6f64656c5f7265706c6965642031373938323039353035393337207b2263616c6c73223a5b7b2263616c6c223a22312e32222c226964223a2263616c6c5f315f32222c226e616d65223a22736c6f77222c22617267756d656e7473223a227b7d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', 1, '\x7475726e5f737461727465642031373938323039353035393337207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393338207b2263616c6c73223a5b7b2263616c6c223a22312e31222c226964223a2263616c6c5f315f31222c226e616d65223a2272756e5f636f6465222c22617267756d656e7473223a227b5c22636f64655c223a5c22636f6e7374206669727374203d20617761697420746f6f6c732e66696e697368656428292c2064696365203d204d6174682e72616e646f6d28293b5c5c6e72657475726e205b66697273742c20617761697420746f6f6c732e68656c706572287b7461736b3a205c5c5c22726f6c6c205c5c5c22202b20646963657d295d2e6a6f696e285c5c5c222c205c5c5c22293b5c222c5c2266696e616c5c223a747275657d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', 3, '\x63616c6c5f6d6164652031373938323039353035393530207b2263616c6c223a22312e312e31222c22736e6970706574223a22312e31222c22746f6f6c223a2266696e6973686564222c22617267756d656e7473223a7b7d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', 4, '\x63616c6c5f656e6465642031373938323039353035393531207b2263616c6c223a22312e312e31222c2276616c7565223a2266696e697368656420646f6e65227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', 5, '\x63616c6c5f6d6164652031373938323039353035393532207b2263616c6c223a22312e312e32222c22736e6970706574223a22312e31222c22746f6f6c223a2268656c706572222c22617267756d656e7473223a7b227461736b223a22726f6c6c20302e3131373539393739303032363430343533227d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', 6, '\x6368696c645f737461727465642031373938323039353035393532207b2263616c6c223a22312e312e32222c226167656e745f6964223a2268656c7065722d30316132616461332d386161302d373030312d616538632d373062653266383630353237227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa0-7001-ae8c-70be2f860527', 1, '\x7475726e5f737461727465642031373938323039353035393532207b227475726e223a312c22636f6e74656e74223a22726f6c6c20302e3131373539393739303032363430343533227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa0-7001-ae8c-70be2f860527', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393536207b2263616c6c73223a5b7b2263616c6c223a22312e31222c226964223a2263616c6c5f315f31222c226e616d65223a22696e6e6572222c22617267756d656e7473223a227b7d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa5-7643-a662-12425da71f4d', 1, '\x7475726e5f737461727465642031373938323039353035393537207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa5-7643-a662-12425da71f4d', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393538207b2263616c6c73223a5b7b2263616c6c223a22312e31222c226964223a2263616c6c5f315f31222c226e616d65223a2277697265222c22617267756d656e7473223a227b7d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa5-7643-a662-12425da71f4d', 3, '\x63616c6c5f737461727465642031373938323039353035393538207b2263616c6c223a22312e31222c22646561646c696e65223a22323032362d31322d32355431343a33393a32352e3935385a227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', 1, '\x7475726e5f737461727465642031373938323039353035393539207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393630207b2263616c6c73223a5b7b2263616c6c223a22312e31222c226964223a2263616c6c5f315f31222c226e616d65223a227265706f7274222c22617267756d656e7473223a227b7d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', 3, '\x7461736b5f737461727465642031373938323039353035393630207b2263616c6c223a22312e31222c22746f6f6c223a227265706f7274227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', 4, '\x6d6f64656c5f7265706c6965642031373938323039353035393630207b2274657874223a227b5c227461736b5f69645c223a5c22312e315c222c5c227374617475735c223a5c22737461727465645c227d227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', 5, '\x7475726e5f656e6465642031373938323039353035393630207b227475726e223a312c226f7574636f6d65223a227265706c696564222c22726573756c74223a227b5c227461736b5f69645c223a5c22312e315c222c5c227374617475735c223a5c22737461727465645c227d227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', 1, '\x7475726e5f737461727465642031373938323039353035393634207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393637207b2263616c6c73223a5b7b2263616c6c223a22312e31222c226964223a2263616c6c5f315f31222c226e616d65223a22706179222c22617267756d656e7473223a227b7d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', 3, '\x776169745f737461727465642031373938323039353035393637207b2263616c6c223a22312e31222c2272657175657374223a227265715f383464653739386130653863222c226b696e64223a22617070726f76616c222c22746f6f6c223a22706179227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab1-74b6-bc4c-0ab04910b3ea', 1, '\x7475726e5f737461727465642031373938323039353035393639207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab1-74b6-bc4c-0ab04910b3ea', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393730207b2263616c6c73223a5b7b2263616c6c223a22312e31222c226964223a2263616c6c5f315f31222c226e616d65223a22636861726765222c22617267756d656e7473223a227b7d227d5d7d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab1-74b6-bc4c-0ab04910b3ea', 3, '\x63616c6c5f737461727465642031373938323039353035393730207b2263616c6c223a22312e31222c22646561646c696e65223a22323032362d31322d32355431343a33393a32352e39375a227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab1-74b6-bc4c-0ab04910b3ea', 4, '\x776169745f737461727465642031373938323039353035393731207b2263616c6c223a22312e31222c2272657175657374223a227265715f316336313434626430353563222c226b696e64223a22696e5f646f756274222c22746f6f6c223a22636861726765222c22726561736f6e223a22636f6e6e656374696f6e207265736574227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab3-7e67-a169-54ca1bcc3503', 1, '\x7475726e5f737461727465642031373938323039353035393732207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab3-7e67-a169-54ca1bcc3503', 2, '\x7475726e5f6661696c65642031373938323039353035393733207b227475726e223a312c226572726f72223a226e6f2073756368206d6f64656c227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab5-7b98-927f-1a4c992eabcb', 1, '\x7475726e5f737461727465642031373938323039353035393733207b227475726e223a312c22636f6e74656e74223a22676f227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab5-7b98-927f-1a4c992eabcb', 2, '\x6d6f64656c5f7265706c6965642031373938323039353035393734207b2274657874223a226e657773227d');
INSERT INTO public.legion_journal (uid, seq, body) VALUES ('01a2ada3-8ab5-7b98-927f-1a4c992eabcb', 3, '\x7475726e5f656e6465642031373938323039353035393734207b227475726e223a312c226f7574636f6d65223a227265706c696564222c22726573756c74223a226e657773227d');


INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '45666066-d5f5-8d4c-9f28-61d619a25062', '1c6d8c4e-5803-843d-bf42-32a176651522', 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a7b-75de-86d0-7ef90192c5c3', NULL, 2);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a80-72c2-9afe-d122f1e418f3', NULL, 3);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a82-72f3-96ad-d648635dd2af', NULL, 4);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a84-710d-9c1b-2eca03ae935a', NULL, 5);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a85-7bed-b0c4-806114d60ea4', NULL, 6);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a87-7724-9941-a6fc518f7f91', NULL, 7);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a89-7cdb-b8e6-2c84dce7cd1a', NULL, 8);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a66-7b04-9d94-f172cb69b528', '01a2ada3-8a8b-7cea-bb08-0ed54d2a661f', NULL, 9);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a8e-73e2-9586-43e1eacfe6c1', '01a2ada3-8a8e-73e2-9586-43e1eacfe6c1', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8a91-7a87-925a-96126daab3e2', '01a2ada3-8a91-7a87-925a-96126daab3e2', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8aa5-7643-a662-12425da71f4d', '01a2ada3-8aa5-7643-a662-12425da71f4d', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', '01a2ada3-8aa7-743e-a300-cd0b24a3dcdb', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', '01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8ab1-74b6-bc4c-0ab04910b3ea', '01a2ada3-8ab1-74b6-bc4c-0ab04910b3ea', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8ab3-7e67-a169-54ca1bcc3503', '01a2ada3-8ab3-7e67-a169-54ca1bcc3503', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8ab5-7b98-927f-1a4c992eabcb', '01a2ada3-8ab5-7b98-927f-1a4c992eabcb', NULL, 1);
INSERT INTO public.legion_keys (uid, key, digest, n) VALUES ('01a2ada3-8aac-7e2d-9e0c-8f8afa01e473', '01a2ada3-8ab8-761a-b769-3f843d59abc8', NULL, 2);


INSERT INTO public.legion_processes (id, host, pid, lease, started_at, expires_at, lock_key) VALUES ('bd0b7819-c5b0-4c2e-ad2d-d92d9fffcce2', 'fixture', 9475, '00:00:05', '2026-12-25 14:38:25.892547+00', '2026-12-25 14:38:30.8941+00', 8603095154533656604);


INSERT INTO public.legion_schema (version) VALUES (1);


INSERT INTO public.legion_uptime (one, since) VALUES (true, '2026-12-25 14:38:25.89118+00');


SELECT pg_catalog.setval('public.legion_deliveries_n_seq', 1, true);


ALTER TABLE ONLY public.legion_agents
    ADD CONSTRAINT legion_agents_id_key UNIQUE (id);


ALTER TABLE ONLY public.legion_agents
    ADD CONSTRAINT legion_agents_pkey PRIMARY KEY (uid);


ALTER TABLE ONLY public.legion_deliveries
    ADD CONSTRAINT legion_deliveries_n_key UNIQUE (n);


ALTER TABLE ONLY public.legion_deliveries
    ADD CONSTRAINT legion_deliveries_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.legion_inbox
    ADD CONSTRAINT legion_inbox_pkey PRIMARY KEY (uid, signal, n);


ALTER TABLE ONLY public.legion_journal
    ADD CONSTRAINT legion_journal_pkey PRIMARY KEY (uid, seq);


ALTER TABLE ONLY public.legion_keys
    ADD CONSTRAINT legion_keys_pkey PRIMARY KEY (uid, key);


ALTER TABLE ONLY public.legion_processes
    ADD CONSTRAINT legion_processes_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.legion_results
    ADD CONSTRAINT legion_results_pkey PRIMARY KEY (key);


ALTER TABLE ONLY public.legion_uptime
    ADD CONSTRAINT legion_uptime_pkey PRIMARY KEY (one);


CREATE INDEX legion_agents_active ON public.legion_agents USING btree (active_for) WHERE (active_for IS NOT NULL);


CREATE INDEX legion_agents_asking ON public.legion_agents USING btree (uuid_send(uid)) WHERE (requests > 0);


CREATE INDEX legion_agents_open ON public.legion_agents USING btree (open_in) WHERE (open_in IS NOT NULL);


CREATE INDEX legion_agents_owner ON public.legion_agents USING btree (owner) WHERE (owner IS NOT NULL);


CREATE INDEX legion_agents_root ON public.legion_agents USING btree (root, uuid_send(uid)) WHERE (parent <> ''::text);


CREATE INDEX legion_agents_status ON public.legion_agents USING btree (status, uuid_send(uid)) WHERE ((parent = ''::text) AND (status <> 'idle'::text));


CREATE INDEX legion_agents_wake ON public.legion_agents USING btree (wake_at) WHERE (wake_at IS NOT NULL);


CREATE INDEX legion_deliveries_agent ON public.legion_deliveries USING btree (agent_id, n);


CREATE INDEX legion_deliveries_open ON public.legion_deliveries USING btree (open_n) WHERE (open_n IS NOT NULL);


CREATE INDEX legion_deliveries_queue ON public.legion_deliveries USING btree (queue, n) WHERE (queue IS NOT NULL);


CREATE INDEX legion_deliveries_unsent ON public.legion_deliveries USING btree (status, n) WHERE (status <> 'sent'::text);


CREATE INDEX legion_results_root ON public.legion_results USING btree (root);


CREATE INDEX legion_usage_caller ON public.legion_usage USING btree (caller, meter, used_at);


