CREATE OR REPLACE VIEW recovery_by_category AS
SELECT
    category, feedback, f.recovery,
    count(*) AS failures,
    count(*) / sum(count(*)) OVER (PARTITION BY category, feedback) AS share
FROM counted_failures f
LEFT JOIN (SELECT episode_key, feedback FROM episodes WHERE feedback IS NOT NULL) USING (episode_key)
WHERE counted AND NOT silent
GROUP BY category, feedback, f.recovery;

COMMENT ON VIEW recovery_by_category IS 'Per category and feedback mode: what the agent did after an error of its own. Silent failures, which show it no error, are left out.';
