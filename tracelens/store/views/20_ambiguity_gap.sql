CREATE OR REPLACE VIEW task_gaps AS
WITH per_level AS (
    SELECT
        model, env, task_id, declared_ambiguity AS ambiguity,
        list_position(['explicit', 'named', 'described', 'indirect'], declared_ambiguity) AS place,
        avg(success::INTEGER) AS success_rate
    FROM scored_episodes
    WHERE task_id IS NOT NULL AND declared_ambiguity IS NOT NULL
    GROUP BY model, env, task_id, declared_ambiguity
), clearest AS (
    SELECT model, min(place) AS place FROM per_level GROUP BY model
)
SELECT
    base.model, base.env, base.task_id,
    base.ambiguity AS baseline, vague.ambiguity,
    base.success_rate AS baseline_rate, vague.success_rate
FROM per_level base
JOIN clearest ON base.model IS NOT DISTINCT FROM clearest.model AND base.place = clearest.place
JOIN per_level vague
    ON vague.model IS NOT DISTINCT FROM base.model
    AND vague.env IS NOT DISTINCT FROM base.env
    AND vague.task_id = base.task_id
    AND vague.place > base.place;

COMMENT ON VIEW task_gaps IS 'Per model, task and declared level: success there, beside success on the same task at the baseline, the clearest level that the model was run at.';

CREATE OR REPLACE VIEW ambiguity_gap AS
SELECT
    model, baseline, ambiguity,
    count(*) AS tasks,
    round(avg(baseline_rate), 12) AS baseline_rate,
    round(avg(success_rate), 12) AS success_rate,
    round(avg(task_gaps.baseline_rate - task_gaps.success_rate), 12) AS gap
FROM task_gaps
GROUP BY model, baseline, ambiguity;

COMMENT ON VIEW ambiguity_gap IS 'Per model and declared level: the success lost against the baseline level, averaged over the tasks that were run at both.';
