-- The advisory lock that stands for something with no row to lock.
CREATE FUNCTION {schema}.legion_v2_lock_key(kind text, name text) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $body$
	SELECT hashtextextended((kind || ' ' || name) COLLATE "C", {salt})
$body$;

CREATE FUNCTION {schema}.legion_v2_active_for(caller text, status text, unread bigint) RETURNS text
LANGUAGE sql IMMUTABLE AS $body$
	SELECT CASE WHEN status = 'running' OR status = 'idle' AND unread > 0 THEN caller END
$body$;

-- The processes that are registered.
CREATE FUNCTION {schema}.legion_v2_live() RETURNS uuid[]
LANGUAGE plpgsql STABLE {plans} AS $body$
BEGIN
	RETURN ARRAY(SELECT id FROM {schema}.legion_processes);
END $body$;

-- A tool's transaction holds a cursor on this, which COMMIT would have to run.
CREATE FUNCTION {schema}.legion_v2_refuse_end() RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
	RAISE EXCEPTION 'a tool must not commit its transaction: return, and it is committed with the result';
END $body$;
