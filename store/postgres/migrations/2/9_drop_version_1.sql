-- A program of version 1 reads the version only when it starts. Without these functions, one that
-- was frozen or idle during the upgrade meets what looks like an outage, and changes nothing.
-- So none of these names may ever be used again.
DROP FUNCTION
	{schema}.legion_lock_key,
	{schema}.legion_active_for,
	{schema}.legion_live,
	{schema}.legion_refuse_end,
	{schema}.legion_meter,
	{schema}.legion_admit,
	{schema}.legion_lock_id,
	{schema}.legion_announce,
	{schema}.legion_post_one,
	{schema}.legion_post,
	{schema}.legion_claim,
	{schema}.legion_save_descendant,
	{schema}.legion_commit,
	{schema}.legion_commit_step,
	{schema}.legion_load,
	{schema}.legion_create,
	{schema}.legion_delete,
	{schema}.legion_claim_deliveries,
	{schema}.legion_update_delivery,
	{schema}.legion_up_since,
	{schema}.legion_renew,
	{schema}.legion_reap;
