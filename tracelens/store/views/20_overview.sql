CREATE OR REPLACE VIEW overview AS
WITH per_episode AS (
    SELECT
        model,
        count(*) AS episodes,
        count(outage) AS outages,
        count(*) FILTER (outage IS NULL AND success IS NULL) AS unknown_outcomes,
        count(*) FILTER (outage IS NULL AND success IS NOT NULL) AS scored,
        count(*) FILTER (outage IS NULL AND success) AS successes,
        coalesce(sum(step_count) FILTER (outage IS NULL), 0)::BIGINT AS steps
    FROM episodes
    GROUP BY model
), per_failure AS (
    SELECT
        model,
        count(*) AS failures,
        count(*) FILTER (counted) AS agent,
        count(*) FILTER (counted AND silent) AS silent,
        count(*) FILTER (blame = 'environment') AS environment,
        count(*) FILTER (blame = 'unknown') AS unknown
    FROM counted_failures
    GROUP BY model
)
SELECT
    e.model,
    coalesce(starts_with(e.model, 'scripted-'), false) AS scripted,
    episodes, outages, unknown_outcomes, scored, successes,
    successes / nullif(scored, 0) AS success_rate,
    steps,
    coalesce(failures, 0) AS failures,
    coalesce(agent, 0) AS agent_failures,
    coalesce(silent, 0) AS silent_failures,
    coalesce(environment, 0) AS environment_failures,
    coalesce(unknown, 0) AS unknown_failures,
    coalesce(agent, 0) / nullif(steps, 0) AS failure_rate
FROM per_episode e
LEFT JOIN per_failure f ON e.model IS NOT DISTINCT FROM f.model
ORDER BY e.model;

COMMENT ON VIEW overview IS 'Per model: episodes = outages + unknown_outcomes + scored. failures is every failed step; failure_rate is agent_failures per step, both without outages.';
