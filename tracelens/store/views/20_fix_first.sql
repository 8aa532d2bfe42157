CREATE OR REPLACE VIEW fix_first AS
WITH judged AS (
    SELECT f.*, f.episode_key || ':' || f.step_index AS place, decisive.episode_key IS NOT NULL AS decided
    FROM failures f
    LEFT JOIN (SELECT episode_key, decisive_step FROM scored_episodes WHERE NOT success) decisive
        ON decisive.episode_key = f.episode_key AND decisive.decisive_step = f.step_index
), per_message AS (
    -- Grouping by the raw text first leaves the patterns below far fewer rows to work on.
    SELECT
        rule, category, subtype, blame, prevention, tool_name, field,
        CASE WHEN field IS NULL THEN message END AS message,
        count(*) FILTER (decided) AS decided_episodes,
        count(*) AS failures,
        count(*) FILTER (recovery = 'repaired') AS repaired,
        min(remedy) AS remedy,
        min(place) FILTER (decided) AS first_decisive,
        max(place) FILTER (decided) AS last_decisive,
        min(place) AS first_place,
        max(place) AS last_place
    FROM judged
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
)
SELECT
    rule, category, subtype, blame, prevention, tool_name,
    regexp_replace(field, '\[\d+\]', '[]', 'g') AS field,
    regexp_replace(left(message, 160), '"[^"]*"|\B''[^'']*''|`[^`]*`|[\w.@/-]*[\d@][\w@/-]*', '#', 'g') AS wording,
    sum(decided_episodes)::BIGINT AS decided_episodes,
    sum(failures)::BIGINT AS failures,
    sum(repaired)::BIGINT AS repaired,
    min(remedy) AS remedy,
    coalesce(min(first_decisive), min(first_place)) AS example,
    coalesce(nullif(max(last_decisive), example), nullif(max(last_place), example), nullif(min(first_place), example)) AS other_example
FROM per_message
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
ORDER BY decided_episodes DESC, failures DESC, example;

COMMENT ON VIEW fix_first IS 'Like failures, by rule, tool and field, or by wording (the message with its values masked) where there is no field; ranked by the failed episodes that they decided. An example is episode_key:step_index.';
