CREATE OR REPLACE VIEW failures_by_model AS
SELECT * EXCLUDE (ambiguity, ambiguity_inferred, subtype, tool_name, field) FROM failure_distribution(true, false, 1);

COMMENT ON VIEW failures_by_model IS 'Per model and category: all failures, those that count against the model, their share of that model''s, and their rate per step.';

CREATE OR REPLACE VIEW failures_by_ambiguity AS
SELECT * EXCLUDE (model, subtype, tool_name, field) FROM failure_distribution(false, true, 1);

COMMENT ON VIEW failures_by_ambiguity IS 'As failures_by_model, per ambiguity level. Inferred levels have rows of their own.';

CREATE OR REPLACE VIEW failures_by_model_and_ambiguity AS
SELECT * EXCLUDE (subtype, tool_name, field) FROM failure_distribution(true, true, 1);

COMMENT ON VIEW failures_by_model_and_ambiguity IS 'As failures_by_model, per model and ambiguity level.';

CREATE OR REPLACE VIEW failures_by_field AS
SELECT * FROM failure_distribution(true, true, 4);

COMMENT ON VIEW failures_by_field IS 'As failures_by_model_and_ambiguity, down to subtype, tool and field.';
