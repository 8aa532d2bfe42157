CREATE OR REPLACE VIEW success_by_ambiguity AS
SELECT
    model, ambiguity, ambiguity_inferred,
    count(DISTINCT (env, task)) AS tasks,
    count(*) AS episodes,
    count(*) FILTER (success) AS successes,
    successes / episodes AS success_rate
FROM scored_episodes
GROUP BY model, ambiguity, ambiguity_inferred;

COMMENT ON VIEW success_by_ambiguity IS 'Per model and level: the share of scored episodes that succeeded. Inferred levels have rows of their own.';

CREATE OR REPLACE VIEW success_by_length AS
SELECT
    model, expected_count,
    count(DISTINCT (env, task)) AS tasks,
    count(*) AS episodes,
    count(*) FILTER (success) AS successes,
    successes / episodes AS success_rate
FROM scored_episodes
WHERE expected_count IS NOT NULL
GROUP BY model, expected_count;

COMMENT ON VIEW success_by_length IS 'Per model and number of calls that a correct run makes: the share of scored episodes that succeeded.';
