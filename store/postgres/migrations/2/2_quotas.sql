-- A quota is a JSON object here, with the fields of quotaTerms in quota.go.

-- Adds to what an account has used. A row is shared by the uses of one date, but nobody waits for it.
CREATE FUNCTION {schema}.legion_v2_add_use(
	p_caller text, p_tenant text, p_agent text, p_model text, grain interval,
	p_calls bigint, p_input bigint, p_output bigint, p_cost bigint, p_unpriced bigint) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
	p_at timestamptz := statement_timestamp();
BEGIN
	IF grain > '0' THEN
		p_at := date_bin(grain, p_at, 'epoch') + grain;
		UPDATE {schema}.legion_usage SET
			model_calls = model_calls + p_calls,
			input_tokens = input_tokens + p_input, output_tokens = output_tokens + p_output,
			cost_nano_usd = cost_nano_usd + p_cost, unpriced_tokens = unpriced_tokens + p_unpriced
		WHERE ctid = (
			SELECT ctid FROM {schema}.legion_usage
			WHERE caller = p_caller AND tenant = p_tenant AND used_at = p_at AND agent = p_agent AND model = p_model
			LIMIT 1 FOR UPDATE SKIP LOCKED);
		IF FOUND THEN
			RETURN;
		END IF;
	END IF;
	INSERT INTO {schema}.legion_usage (caller, tenant, used_at, agent, model,
		model_calls, input_tokens, output_tokens, cost_nano_usd, unpriced_tokens)
	VALUES (p_caller, p_tenant, p_at, p_agent, p_model, p_calls, p_input, p_output, p_cost, p_unpriced);
END $body$;

-- Remembers a caller's window, and forgets use that is older than the longest. That is any caller's use, since
-- many never come back. For a tenant's quota it forgets the old use of any tenant.
-- It forgets more than a turn adds, but not so much that a backlog would delay the post.
CREATE FUNCTION {schema}.legion_v2_forget_usage(quota jsonb) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
	p_caller text := quota ->> 'caller';
	kept interval := (quota ->> 'kept')::bigint * interval '1 microsecond';
	longest interval;
	-- Otherwise this is the application's transaction, which would fail on a row that another had just forgotten.
	sees_latest boolean := current_setting('transaction_isolation') = 'read committed';
BEGIN
	IF p_caller = '' THEN
		DELETE FROM {schema}.legion_usage WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM {schema}.legion_usage
			WHERE sees_latest AND turns >= 0 AND length(tenant) > 0 AND used_at <= statement_timestamp() - kept
			ORDER BY used_at LIMIT 1000 FOR UPDATE SKIP LOCKED));
		RETURN;
	END IF;
	longest := (SELECT max(length) FROM {schema}.legion_windows);
	IF longest IS NULL OR kept > longest THEN
		INSERT INTO {schema}.legion_windows VALUES (kept);
		longest := kept;
	END IF;
	IF sees_latest THEN
		DELETE FROM {schema}.legion_usage WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM {schema}.legion_usage
			WHERE turns >= 0 AND length(tenant) = 0 AND used_at <= statement_timestamp() - longest
			ORDER BY used_at LIMIT 1000 FOR UPDATE SKIP LOCKED));
	ELSE
		DELETE FROM {schema}.legion_usage WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM {schema}.legion_usage
			WHERE caller = p_caller AND tenant = '' AND used_at <= statement_timestamp() - longest
			FOR UPDATE SKIP LOCKED));
	END IF;
END $body$;

-- If an account's use within its window reaches a bound, returns the name of that limit, as store.QuotaLimit
-- has it, and how long it will take to fall below it. Otherwise both are null.
CREATE FUNCTION {schema}.legion_v2_meter(quota jsonb, OUT refusal text, OUT retry_after interval)
LANGUAGE plpgsql STABLE {plans} AS $body$
DECLARE
	p_caller text := quota ->> 'caller';
	p_tenant text := quota ->> 'tenant';
	since timestamptz := statement_timestamp() - (quota ->> 'window')::bigint * interval '1 microsecond';
	bound bigint;
BEGIN
	FOREACH refusal IN ARRAY ARRAY['turns', 'tokens', 'spend'] LOOP
		bound := quota ->> refusal;
		CONTINUE WHEN bound = 0;
		SELECT used_at - since INTO retry_after FROM (
			SELECT used_at, sum(CASE refusal
				WHEN 'turns' THEN turns
				WHEN 'tokens' THEN input_tokens + output_tokens
				ELSE cost_nano_usd
			END) OVER (ORDER BY used_at DESC) AS total
			FROM {schema}.legion_usage WHERE caller = p_caller AND tenant = p_tenant AND used_at > since
		) u WHERE total >= bound LIMIT 1;
		IF FOUND THEN
			RETURN;
		END IF;
	END LOOP;
	refusal := NULL;
END $body$;

-- Returns a store.Balance.
CREATE FUNCTION {schema}.legion_v2_balance(quota jsonb, OUT calls bigint, OUT spent bigint, OUT retry_after interval)
LANGUAGE plpgsql STABLE {plans} AS $body$
DECLARE
	p_caller text := quota ->> 'caller';
	p_tenant text := quota ->> 'tenant';
	since timestamptz := statement_timestamp() - (quota ->> 'window')::bigint * interval '1 microsecond';
BEGIN
	SELECT coalesce(sum(model_calls), 0), coalesce(sum(cost_nano_usd), 0) INTO calls, spent
	FROM {schema}.legion_usage WHERE caller = p_caller AND tenant = p_tenant AND used_at > since;
	retry_after := '0';
	IF spent >= (quota ->> 'spend')::bigint THEN
		retry_after := ({schema}.legion_v2_meter(quota || '{"turns": 0, "tokens": 0}')).retry_after;
	END IF;
END $body$;

-- Checks a message against a quota. counted_for is the caller for whom its root is active already, if any.
-- The refusal is null, 'busy', or the name of the limit that was reached.
CREATE FUNCTION {schema}.legion_v2_admit(
	wait boolean, quota jsonb, counted_for text, OUT refusal text, OUT retry_after interval)
LANGUAGE plpgsql AS $body$
DECLARE
	p_caller text := quota ->> 'caller';
	max_running bigint := quota ->> 'running_agents';
BEGIN
	-- Posts use up turns and running agents, so those of one caller are checked one at a time.
	IF (quota ->> 'turns')::bigint > 0 OR max_running > 0 THEN
		IF wait THEN
			PERFORM pg_advisory_xact_lock({schema}.legion_v2_lock_key('caller', p_caller));
		ELSIF NOT pg_try_advisory_xact_lock({schema}.legion_v2_lock_key('caller', p_caller)) THEN
			refusal := 'busy';
			RETURN;
		END IF;
	END IF;
	PERFORM {schema}.legion_v2_forget_usage(quota);
	SELECT * INTO refusal, retry_after FROM {schema}.legion_v2_meter(quota);
	IF refusal IS NULL AND max_running > 0 AND counted_for IS DISTINCT FROM p_caller THEN
		IF (SELECT count(*) FROM {schema}.legion_agents WHERE active_for = p_caller) >= max_running THEN
			refusal := 'running_agents';
		END IF;
	END IF;
END $body$;

CREATE FUNCTION {schema}.legion_v2_delete_usage(p_tenant text) RETURNS text
LANGUAGE plpgsql {plans} AS $body$
BEGIN
	PERFORM {schema}.legion_v2_confirm();
	DELETE FROM {schema}.legion_usage WHERE caller = '' AND tenant = p_tenant;
	RETURN 'ok';
END $body$;
