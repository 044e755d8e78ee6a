-- Remembers a window, and forgets use that is older than the longest. That is any caller's use, since
-- many never come back. It forgets more than a turn adds, but not so much that a backlog would delay the post.
CREATE FUNCTION {schema}.legion_v2_forget_usage(p_caller text, p_window interval) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
	longest interval := (SELECT max(length) FROM {schema}.legion_windows);
BEGIN
	IF longest IS NULL OR p_window > longest THEN
		INSERT INTO {schema}.legion_windows VALUES (p_window);
		longest := p_window;
	END IF;
	IF current_setting('transaction_isolation') = 'read committed' THEN
		DELETE FROM {schema}.legion_usage WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM {schema}.legion_usage WHERE amount > 0 AND used_at <= statement_timestamp() - longest
			ORDER BY used_at LIMIT 1000 FOR UPDATE SKIP LOCKED));
	ELSE
		-- This is the application's transaction, which would fail on a row that another had just forgotten.
		DELETE FROM {schema}.legion_usage WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM {schema}.legion_usage
			WHERE caller = p_caller AND used_at <= statement_timestamp() - longest FOR UPDATE SKIP LOCKED));
	END IF;
END $body$;

-- If the caller's use within the window reaches bound, returns how long it will take to fall below it.
-- Otherwise returns null.
CREATE FUNCTION {schema}.legion_v2_meter(p_caller text, p_meter text, p_window interval, bound bigint)
RETURNS interval
LANGUAGE plpgsql AS $body$
DECLARE
	since timestamptz := statement_timestamp() - p_window;
BEGIN
	IF bound = 0 THEN
		RETURN NULL;
	END IF;
	RETURN (
		SELECT used_at - since FROM (
			SELECT used_at, sum(amount) OVER (ORDER BY used_at DESC) AS total FROM {schema}.legion_usage
			WHERE caller = p_caller AND meter = p_meter AND used_at > since
		) u WHERE total >= bound LIMIT 1);
END $body$;

-- Checks a message against its caller's quota. counted says that its root is active for the caller already.
-- The refusal is null, 'busy', or the name of the limit that was reached, as store.QuotaLimit has it.
CREATE FUNCTION {schema}.legion_v2_admit(
	wait boolean, p_caller text, p_window interval,
	max_turns bigint, max_tokens bigint, max_running bigint, counted boolean,
	OUT refusal text, OUT retry_after interval)
LANGUAGE plpgsql AS $body$
BEGIN
	-- Posts use up turns and running agents, so those of one caller are checked one at a time.
	IF max_turns > 0 OR max_running > 0 THEN
		IF wait THEN
			PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('caller', p_caller));
		ELSIF NOT pg_try_advisory_xact_lock({schema}.legion_v2_lock_key('caller', p_caller)) THEN
			refusal := 'busy';
			RETURN;
		END IF;
	END IF;

	PERFORM {schema}.legion_v2_forget_usage(p_caller, p_window);
	retry_after := {schema}.legion_v2_meter(p_caller, 'turns', p_window, max_turns);
	IF retry_after IS NOT NULL THEN
		refusal := 'turns';
		RETURN;
	END IF;
	retry_after := {schema}.legion_v2_meter(p_caller, 'tokens', p_window, max_tokens);
	IF retry_after IS NOT NULL THEN
		refusal := 'tokens';
	ELSIF max_running > 0 AND NOT counted THEN
		IF (SELECT count(*) FROM {schema}.legion_agents WHERE active_for = p_caller) >= max_running THEN
			refusal := 'running_agents';
		END IF;
	END IF;
END $body$;

-- Finds the agent with an id. It locks a root's row or, if the id is free, the id, so that nobody else creates it.
-- Unless wait is set, it does not wait for either lock, and reports busy instead.
CREATE FUNCTION {schema}.legion_v2_lock_id(wait boolean, p_id text, OUT busy boolean, OUT head {schema}.legion_agents)
LANGUAGE plpgsql AS $body$
BEGIN
	busy := false;
	SELECT * INTO head FROM {schema}.legion_agents WHERE id = p_id AND parent = '' FOR NO KEY UPDATE SKIP LOCKED;
	IF FOUND THEN
		RETURN;
	END IF;
	IF wait THEN
		PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('agent', p_id));
		SELECT * INTO head FROM {schema}.legion_agents WHERE id = p_id AND parent = '' FOR NO KEY UPDATE;
		IF FOUND THEN
			RETURN;
		END IF;
	ELSE
		busy := NOT pg_try_advisory_xact_lock({schema}.legion_v2_lock_key('agent', p_id));
	END IF;
	SELECT * INTO head FROM {schema}.legion_agents WHERE id = p_id;
	IF FOUND THEN
		busy := head.parent = '';
	END IF;
END $body$;

CREATE FUNCTION {schema}.legion_v2_announce(p_id text) RETURNS void
LANGUAGE sql AS $body$
	SELECT pg_notify('{channel}',
		json_build_object('notices', json_build_array(json_build_array('posted', p_id, '')))::text)
$body$;

-- Stores one post, in the steps that store.Post lists.
CREATE FUNCTION {schema}.legion_v2_post_one(
	wait boolean, p_uid uuid, p_id text, p_name text, p_signal boolean, p_body bytea, p_key uuid, p_digest uuid,
	process uuid, claim boolean, p_first boolean, max_unread bigint, last_signal bigint,
	p_caller text, p_window interval, max_turns bigint, max_tokens bigint, max_running bigint,
	OUT outcome text, OUT item bigint, OUT retry_after interval, OUT head {schema}.legion_agents)
LANGUAGE plpgsql AS $body$
DECLARE
	r record := {schema}.legion_v2_lock_id(wait, p_id);
	a {schema}.legion_agents := r.head;
BEGIN
	outcome := CASE
		WHEN r.busy THEN 'busy'
		WHEN a.parent <> '' THEN 'not_root'
		WHEN p_signal AND (a.uid = p_uid) IS NOT TRUE THEN 'not_found'
		WHEN NOT p_signal AND a.name <> p_name THEN 'other_name'
	END;
	IF outcome IS NULL AND a.uid IS NOT NULL AND p_key IS NOT NULL THEN
		SELECT CASE WHEN digest IS DISTINCT FROM p_digest THEN 'key_reused' ELSE 'duplicate' END, n INTO outcome, item
		FROM {schema}.legion_keys WHERE uid = a.uid AND key = p_key;
	END IF;
	IF outcome IS NOT NULL THEN
		-- For a duplicate, the lock on the root does the work of legion_v2_confirm.
		head := CASE WHEN outcome NOT IN ('busy', 'not_found') THEN a END;
		item := CASE WHEN outcome = 'duplicate' THEN item END;
		RETURN;
	END IF;

	IF p_signal OR p_caller = '' THEN
		p_caller := NULL;
	END IF;
	IF p_first AND a.uid IS NOT NULL THEN
		outcome := 'exists';
	ELSIF NOT p_signal AND max_unread > 0 AND a.messages - a.turn >= max_unread THEN
		outcome := 'inbox_full';
	ELSIF p_signal AND last_signal <> 0 AND a.signals >= last_signal THEN
		outcome := 'inbox_full';
	ELSIF p_caller IS NOT NULL THEN
		SELECT * INTO outcome, retry_after FROM {schema}.legion_v2_admit(
			wait, p_caller, p_window, max_turns, max_tokens, max_running, a.active_for IS NOT DISTINCT FROM p_caller);
	END IF;
	IF outcome IS NOT NULL THEN
		RETURN;
	END IF;

	IF a.uid IS NULL THEN
		INSERT INTO {schema}.legion_agents (uid, id, name, root, status) VALUES (p_uid, p_id, p_name, p_id, 'idle')
		RETURNING * INTO a;
	END IF;
	IF claim AND a.owner IS NULL THEN
		outcome := 'claimed';
		a.owner := process;
		a.status := 'running';
		a.epoch := a.epoch + 1;
		a.writes := 0;
		a.taken_over := false;
		a.wake_at := NULL;
	ELSE
		outcome := 'ok';
		a.wake_at := least(a.wake_at, statement_timestamp());
		IF (a.owner = process) IS NOT TRUE THEN
			PERFORM {schema}.legion_v2_announce(p_id);
		END IF;
	END IF;
	IF NOT p_signal THEN
		a.largest_unread := greatest(octet_length(p_body), CASE WHEN a.messages > a.turn THEN a.largest_unread END);
	END IF;
	a.messages := a.messages + (NOT p_signal)::int;
	a.signals := a.signals + p_signal::int;
	a.caller := coalesce(p_caller, a.caller);
	item := CASE WHEN p_signal THEN a.signals ELSE a.messages END;

	UPDATE {schema}.legion_agents SET
		messages = a.messages, signals = a.signals, wake_at = a.wake_at, updated_at = statement_timestamp(),
		owner = a.owner, status = a.status, epoch = a.epoch, writes = a.writes, taken_over = a.taken_over,
		largest_unread = a.largest_unread,
		caller = a.caller, active_for = {schema}.legion_v2_active_for(a.caller, a.status, a.messages - turn)
	WHERE uid = a.uid RETURNING * INTO head;
	INSERT INTO {schema}.legion_inbox (uid, signal, n, body) VALUES (a.uid, p_signal, item, p_body);
	IF p_key IS NOT NULL THEN
		INSERT INTO {schema}.legion_keys (uid, key, digest, n) VALUES (a.uid, p_key, p_digest, item);
	END IF;
	IF p_caller IS NOT NULL THEN
		INSERT INTO {schema}.legion_usage (caller, meter, amount) VALUES (p_caller, 'turns', 1);
	END IF;
END $body$;

-- Stores a batch of posts. First comes the fast path of store.Opening: one statement creates and claims
-- the root, and starts its first turn, for every message that has an opening, a free id and no quota.
-- The other posts go one by one, since each may use up the quota of the next.
CREATE FUNCTION {schema}.legion_v2_post(
	wait boolean, uids uuid[], ids text[], names text[], are_signals boolean[], bodies bytea[],
	keys uuid[], digests uuid[],
	processes uuid[], claims boolean[], firsts boolean[], max_unread bigint[], last_signals bigint[],
	callers text[], windows interval[], max_turns bigint[], max_tokens bigint[], max_running bigint[],
	entries bytea[], executions bytea[])
RETURNS TABLE (i bigint, outcome text, item bigint, retry_after interval, head {schema}.legion_agents)
LANGUAGE plpgsql {plans} AS $body$
DECLARE
	done boolean[] := array_fill(false, ARRAY[cardinality(ids)]);
	r record;
BEGIN
	FOR r IN
		WITH fresh AS (
			SELECT *
			FROM unnest(uids, ids, names, are_signals, keys, digests, processes, claims, callers, entries, executions)
				WITH ORDINALITY p (uid, id, name, signal, key, digest, process, claim, caller, entry, execution, i)
			WHERE CASE WHEN p.entry IS NOT NULL AND p.claim AND NOT p.signal AND p.caller = ''
				AND (SELECT true FROM {schema}.legion_agents a WHERE a.id = p.id) IS NULL
				THEN pg_try_advisory_xact_lock({schema}.legion_v2_lock_key('agent', p.id)) END
		), inserted AS (
			INSERT INTO {schema}.legion_agents AS a
				(uid, id, name, root, status, messages, owner, epoch, seq, turn, execution)
			SELECT uid, id, name, id, 'running', 1, process, 1, 1, 1, execution FROM fresh
			ON CONFLICT (id) DO NOTHING RETURNING a.id, a
		), created AS (
			SELECT fresh.*, inserted.a FROM fresh JOIN inserted USING (id)
		), journaled AS (
			INSERT INTO {schema}.legion_journal (uid, seq, body) SELECT uid, 1, entry FROM created
		), keyed AS (
			INSERT INTO {schema}.legion_keys (uid, key, digest, n)
			SELECT uid, key, digest, 1 FROM created WHERE key IS NOT NULL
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
		r := {schema}.legion_v2_post_one(
			wait, uids[i], ids[i], names[i], are_signals[i], bodies[i], keys[i], digests[i],
			processes[i], claims[i], firsts[i], max_unread[i], last_signals[i],
			callers[i], windows[i], max_turns[i], max_tokens[i], max_running[i]);
		outcome := r.outcome;
		item := r.item;
		retry_after := r.retry_after;
		head := r.head;
		RETURN NEXT;
	END LOOP;
END $body$;
