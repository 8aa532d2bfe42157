-- depth: 1 category, 2 subtype, 3 tool, 4 field. Columns that are not asked for are NULL.
CREATE OR REPLACE MACRO failure_distribution(per_model, per_ambiguity, depth) AS TABLE
WITH exposure AS (
    SELECT
        CASE WHEN per_model THEN model END AS model,
        CASE WHEN per_ambiguity THEN ambiguity END AS ambiguity,
        CASE WHEN per_ambiguity THEN ambiguity_inferred END AS ambiguity_inferred,
        coalesce(sum(step_count) FILTER (outage IS NULL), 0)::BIGINT AS steps
    FROM episodes
    GROUP BY 1, 2, 3
), counts AS (
    SELECT
        CASE WHEN per_model THEN model END AS model,
        CASE WHEN per_ambiguity THEN ambiguity END AS ambiguity,
        CASE WHEN per_ambiguity THEN ambiguity_inferred END AS ambiguity_inferred,
        category,
        CASE WHEN depth >= 2 THEN subtype END AS subtype,
        CASE WHEN depth >= 3 THEN tool_name END AS tool_name,
        CASE WHEN depth >= 4 THEN field END AS field,
        count(*) AS failures,
        count(*) FILTER (counted) AS agent_failures
    FROM counted_failures
    GROUP BY 1, 2, 3, 4, 5, 6, 7
), zeros AS (
    -- At the top level every category has a row, so that a model with no failures is still seen.
    SELECT model, ambiguity, ambiguity_inferred, category, NULL, NULL, NULL, 0, 0
    FROM exposure, (VALUES ('schema'), ('format'), ('permission'), ('ordering'), ('resolution'), ('other')) AS all_categories(category)
    WHERE depth = 1
), filled AS (
    SELECT
        model, ambiguity, ambiguity_inferred, category, subtype, tool_name, field,
        max(failures) AS failures, max(agent_failures) AS agent_failures
    FROM (FROM counts UNION ALL FROM zeros)
    GROUP BY 1, 2, 3, 4, 5, 6, 7
)
SELECT
    c.*,
    agent_failures / nullif(sum(agent_failures) OVER (PARTITION BY c.model, c.ambiguity, c.ambiguity_inferred), 0) AS share,
    steps,
    agent_failures / nullif(steps, 0) AS failure_rate
FROM filled c
JOIN exposure e
    ON c.model IS NOT DISTINCT FROM e.model
    AND c.ambiguity IS NOT DISTINCT FROM e.ambiguity
    AND c.ambiguity_inferred IS NOT DISTINCT FROM e.ambiguity_inferred;

COMMENT ON MACRO TABLE failure_distribution IS 'Counts, shares and rates of failures, per model or level or both, to a depth of 1 (category), 2 (subtype), 3 (tool) or 4 (field).';
