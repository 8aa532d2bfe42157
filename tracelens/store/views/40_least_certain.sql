CREATE OR REPLACE VIEW least_certain AS
SELECT episode_key, episode_id, step_index, tool_name, category, subtype, confidence,
    count(*) OVER (PARTITION BY tool_name, subtype, regexp_replace(evidence, '\d+', '', 'g')) AS alike, evidence
FROM failures
WHERE decided_by != 'user'
QUALIFY row_number() OVER (
    PARTITION BY tool_name, subtype, regexp_replace(evidence, '\d+', '', 'g') ORDER BY confidence, episode_key, step_index
) = 1
ORDER BY confidence, alike DESC, episode_key, step_index;
COMMENT ON VIEW least_certain IS 'One finding of each kind that no user has corrected, the least certain first.';
