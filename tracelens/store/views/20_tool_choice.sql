CREATE OR REPLACE VIEW tool_choice AS
WITH counts AS (
    SELECT
        model,
        CASE
            WHEN right_tool IS NULL THEN 'unknown'
            WHEN NOT right_tool THEN 'wrong_tool'
            WHEN category IN ('schema', 'format', 'resolution') THEN 'bad_arguments'
            WHEN category = 'ordering' THEN 'bad_order'
            ELSE 'refused'
        END AS choice,
        count(*) AS failures
    FROM counted_failures
    WHERE counted
    GROUP BY model, choice
)
SELECT
    model, choice, failures,
    CASE WHEN choice <> 'unknown' THEN failures / sum(failures) OVER (PARTITION BY model, choice = 'unknown') END AS share
FROM counts;

COMMENT ON VIEW tool_choice IS 'Per model: the agent''s failures that had the right tool (bad_arguments, bad_order, refused) and the wrong_tool. Shares leave out unknown, where no expected calls say.';
