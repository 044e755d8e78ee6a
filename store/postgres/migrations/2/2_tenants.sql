-- Lets a root be found by each tag of a JSON array, which may be null.
CREATE FUNCTION {schema}.legion_v2_tag(p_uid uuid, tags jsonb) RETURNS void
LANGUAGE sql AS $body$
	INSERT INTO {schema}.legion_tags (tagged, tag) SELECT p_uid, jsonb_array_elements_text(tags) ON CONFLICT DO NOTHING
$body$;

-- Counts the roots of a tenant that live processes own.
CREATE FUNCTION {schema}.legion_v2_running(p_tenant text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
	live uuid[] := {schema}.legion_v2_live();
BEGIN
	RETURN (
		SELECT count(*) FROM {schema}.legion_agents
		WHERE CASE WHEN owner IS NOT NULL THEN tenant END = p_tenant
			AND CASE WHEN owner IS NOT NULL THEN tenant END <> ''
			AND CASE WHEN owner = ANY (live) THEN true END);
END $body$;

-- Returns null if a tenant has a place for one more running root, which is then kept for this transaction.
-- Otherwise returns 'tenant_full', or 'busy' if another transaction is taking the tenant's places.
CREATE FUNCTION {schema}.legion_v2_take_place(p_tenant text, bound bigint) RETURNS text
LANGUAGE plpgsql AS $body$
BEGIN
	IF NOT pg_try_advisory_xact_lock({schema}.legion_v2_lock_key('tenant', p_tenant)) THEN
		RETURN 'busy';
	END IF;
	RETURN CASE WHEN {schema}.legion_v2_running(p_tenant) >= bound THEN 'tenant_full' END;
END $body$;

-- Reports that a post may not claim a root, since its tenant has no place or others have waited longer.
CREATE FUNCTION {schema}.legion_v2_must_queue(p_uid uuid, p_tenant text, bound bigint) RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
	IF (bound > 0 AND p_tenant <> '') IS NOT TRUE THEN
		RETURN false;
	END IF;
	PERFORM FROM {schema}.legion_agents
	WHERE tenant = p_tenant AND wake_at AT TIME ZONE 'UTC' <= statement_timestamp() AT TIME ZONE 'UTC'
		AND owner IS NULL AND uid <> p_uid
	ORDER BY wake_at AT TIME ZONE 'UTC' LIMIT 1;
	IF FOUND THEN
		RETURN true;
	END IF;
	RETURN {schema}.legion_v2_take_place(p_tenant, bound) IS NOT NULL;
END $body$;

-- Reads a store.TenantRange. It takes one step through the index for each tenant, however long its line is.
CREATE FUNCTION {schema}.legion_v2_due_tenants(from_first boolean, p_after text, max_count bigint)
RETURNS TABLE (name text, running bigint)
LANGUAGE plpgsql STABLE {plans} AS $body$
DECLARE
	t timestamp := statement_timestamp() AT TIME ZONE 'UTC';
	-- No name lies between another and that one followed by the lowest character.
	least_name text := CASE WHEN from_first THEN '' ELSE p_after || chr(1) END;
BEGIN
	FOR k IN 1 .. max_count LOOP
		SELECT tenant INTO name FROM {schema}.legion_agents
		WHERE tenant >= least_name AND wake_at AT TIME ZONE 'UTC' <= t ORDER BY tenant LIMIT 1;
		EXIT WHEN NOT FOUND;
		running := {schema}.legion_v2_running(name);
		RETURN NEXT;
		least_name := name || chr(1);
	END LOOP;
END $body$;

-- terms has the new identity and its tags, as rootTerms in tenant.go does.
CREATE FUNCTION {schema}.legion_v2_assign(p_uid uuid, p_terms text) RETURNS text
LANGUAGE plpgsql {plans} AS $body$
DECLARE
	terms jsonb := p_terms;
	a {schema}.legion_agents;
BEGIN
	-- The lock also does the work of legion_v2_confirm, for an assignment that is sent again.
	SELECT * INTO a FROM {schema}.legion_agents WHERE uid = p_uid FOR NO KEY UPDATE;
	IF NOT FOUND THEN
		RETURN 'not_found';
	ELSIF a.parent <> '' THEN
		RETURN 'not_root';
	ELSIF a.tenant = terms ->> 'tenant' AND a.user_name = terms ->> 'user' THEN
		RETURN 'ok';
	ELSIF a.tenant <> '' OR a.user_name <> '' THEN
		RETURN 'other_identity';
	ELSIF a.owner = ANY ({schema}.legion_v2_live()) THEN
		RETURN 'owned';
	END IF;
	UPDATE {schema}.legion_agents SET tenant = terms ->> 'tenant', user_name = terms ->> 'user' WHERE uid = p_uid;
	PERFORM {schema}.legion_v2_tag(p_uid, terms -> 'tags');
	RETURN 'ok';
END $body$;
