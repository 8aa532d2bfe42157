-- depth: 1 category, 2 subtype, 3 tool, 4 field. Columns that are not asked for are NULL.
-- DuckDB 1.4.0 can run neither a WITH in a stored macro nor a window inside nullif.
CREATE OR REPLACE MACRO failure_distribution(per_model, per_ambiguity, depth) AS TABLE
SELECT
    model, ambiguity, ambiguity_inferred, category, subtype, tool_name, field, failures, agent_failures,
    CASE WHEN sum(agent_failures) OVER peers > 0 THEN agent_failures / sum(agent_failures) OVER peers END AS share,
    max(exposure) OVER peers AS steps,
    agent_failures / nullif(steps, 0) AS failure_rate
FROM (
    SELECT
        CASE WHEN per_model THEN model END AS model,
        CASE WHEN per_ambiguity THEN ambiguity END AS ambiguity,
        CASE WHEN per_ambiguity THEN ambiguity_inferred END AS ambiguity_inferred,
        category,
        CASE WHEN depth >= 2 THEN subtype END AS subtype,
        CASE WHEN depth >= 3 THEN tool_name END AS tool_name,
        CASE WHEN depth >= 4 THEN field END AS field,
        count(counted) AS failures,
        count(*) FILTER (counted) AS agent_failures,
        coalesce(sum(step_count), 0)::BIGINT AS exposure
    FROM (
        SELECT model, ambiguity, ambiguity_inferred, category, subtype, tool_name, field, counted FROM counted_failures
        UNION ALL BY NAME
        -- These rows bring the steps, and give each category a row, so that a model with no failures is still seen.
        SELECT
            model, ambiguity, ambiguity_inferred,
            sum(step_count) FILTER (outage IS NULL) AS step_count,
            unnest(['schema', 'format', 'permission', 'ordering', 'resolution', 'other']) AS category
        FROM episodes
        GROUP BY model, ambiguity, ambiguity_inferred
    )
    GROUP BY 1, 2, 3, 4, 5, 6, 7
)
WINDOW peers AS (PARTITION BY model, ambiguity, ambiguity_inferred)
QUALIFY depth = 1 OR failures > 0;

COMMENT ON MACRO TABLE failure_distribution IS 'Counts, shares and rates of failures, per model or level or both, to a depth of 1 (category), 2 (subtype), 3 (tool) or 4 (field).';
