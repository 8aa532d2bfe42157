CREATE OR REPLACE VIEW counted_failures AS
SELECT *, blame = 'agent' AND episode_key NOT IN (SELECT episode_key FROM episodes WHERE outage IS NOT NULL) AS counted
FROM failures;

COMMENT ON VIEW counted_failures IS 'Every row of failures, with counted: true when it counts against the model, that is, the agent is to blame and the episode had no outage.';
