CREATE OR REPLACE VIEW scored_episodes AS
SELECT
    episode_key, model, env, task_id,
    coalesce(task_id, episode_key) AS task,
    ambiguity, ambiguity_inferred,
    CASE WHEN NOT ambiguity_inferred THEN ambiguity END AS declared_ambiguity,
    success, cause, decisive_step, patterns, expected_count
FROM episodes
WHERE success IS NOT NULL AND outage IS NULL;

COMMENT ON VIEW scored_episodes IS 'The episodes that success rates count: the outcome is known and there was no outage. An episode with no task_id is a task of its own.';
