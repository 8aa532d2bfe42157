CREATE OR REPLACE VIEW task_gaps AS
WITH placed AS (
    SELECT
        model, env, task_id, success::INTEGER AS success,
        CASE declared_ambiguity WHEN 'explicit' THEN 1 WHEN 'named' THEN 2 WHEN 'described' THEN 3 ELSE 4 END AS place
    FROM scored_episodes
    WHERE task_id IS NOT NULL AND declared_ambiguity IS NOT NULL
), per_task AS (
    -- A task's levels side by side, which is much cheaper than joining them to each other.
    SELECT
        model,
        min(min(place)) OVER (PARTITION BY model) AS clearest,
        env, task_id,
        [
            avg(success) FILTER (place = 1), avg(success) FILTER (place = 2),
            avg(success) FILTER (place = 3), avg(success) FILTER (place = 4)
        ] AS rates
    FROM placed
    GROUP BY model, env, task_id
)
SELECT
    model, env, task_id,
    CASE clearest WHEN 1 THEN 'explicit' WHEN 2 THEN 'named' ELSE 'described' END AS baseline,
    ambiguity,
    rates[clearest] AS baseline_rate,
    rates[place] AS success_rate
FROM per_task, (VALUES (2, 'named'), (3, 'described'), (4, 'indirect')) AS levels(place, ambiguity)
WHERE place > clearest AND baseline_rate IS NOT NULL AND success_rate IS NOT NULL;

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
