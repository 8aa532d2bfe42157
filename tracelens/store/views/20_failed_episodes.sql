CREATE OR REPLACE VIEW failure_modes AS
WITH per_episode AS (
    SELECT episode_key, count(DISTINCT subtype) AS modes
    FROM failures
    WHERE blame = 'agent'
    GROUP BY episode_key
)
SELECT
    model,
    coalesce(per_episode.modes, 0) AS modes,
    count(*) AS episodes,
    count(*) / sum(count(*)) OVER (PARTITION BY model) AS share
FROM scored_episodes
LEFT JOIN per_episode USING (episode_key)
WHERE NOT success
GROUP BY 1, 2;

COMMENT ON VIEW failure_modes IS 'Per model: its failed episodes, by the number of different subtypes among the agent''s failures in each.';

CREATE OR REPLACE VIEW episode_causes AS
SELECT
    model, cause,
    count(*) AS episodes,
    count(*) / sum(count(*)) OVER (PARTITION BY model) AS share
FROM scored_episodes
WHERE NOT success
GROUP BY model, cause;

COMMENT ON VIEW episode_causes IS 'Per model: its failed episodes, by the category of the decisive step, or incomplete or unexplained.';

CREATE OR REPLACE VIEW episode_patterns AS
WITH failed AS (
    SELECT model, patterns, count(*) OVER (PARTITION BY model) AS failed_episodes
    FROM scored_episodes
    WHERE NOT success
)
SELECT model, pattern, count(*) AS episodes, count(*) / failed_episodes AS share
FROM (SELECT model, unnest(patterns) AS pattern, failed_episodes FROM failed)
GROUP BY model, pattern, failed_episodes;

COMMENT ON VIEW episode_patterns IS 'Per model: the share of its failed episodes that show each pattern. An episode can show several.';
