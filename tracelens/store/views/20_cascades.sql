CREATE OR REPLACE VIEW cascades AS
SELECT
    later.model,
    earlier.category AS from_category,
    later.category AS to_category,
    count(*) AS failures,
    count(DISTINCT later.episode_key) AS episodes
FROM failures later
JOIN failures earlier ON earlier.episode_key = later.episode_key AND earlier.step_index = later.caused_by
GROUP BY later.model, from_category, to_category;

COMMENT ON VIEW cascades IS 'Per model and pair of categories: the failures that followed from an earlier failure, whoever is to blame.';
