-- No primary keys: their indexes would double the time of a load. The writer keeps keys unique.
-- Long texts use Zstandard, which writes them faster and far smaller than the default.

CREATE TABLE episodes (
    episode_key VARCHAR NOT NULL,
    episode_id VARCHAR NOT NULL,
    model VARCHAR,
    run VARCHAR,
    env VARCHAR,
    task_id VARCHAR,
    trial BIGINT,
    ambiguity VARCHAR,
    ambiguity_inferred BOOLEAN NOT NULL,
    feedback VARCHAR,
    success BOOLEAN,
    reward DOUBLE,
    outage VARCHAR,
    cause VARCHAR,
    cause_evidence VARCHAR,
    decisive_step INTEGER,
    patterns VARCHAR[] NOT NULL,
    step_count INTEGER NOT NULL,
    failure_count INTEGER NOT NULL,
    expected_count INTEGER,
    warnings VARCHAR[] NOT NULL,
    source VARCHAR NOT NULL,
    line BIGINT,
    system VARCHAR USING COMPRESSION zstd,
    prompt VARCHAR USING COMPRESSION zstd,
    answer VARCHAR USING COMPRESSION zstd,
    expected JSON USING COMPRESSION zstd,
    toolset_key VARCHAR,
    settings JSON,
    metadata JSON USING COMPRESSION zstd
);
COMMENT ON TABLE episodes IS 'One row per episode.';
COMMENT ON COLUMN episodes.episode_key IS 'Unique, and made from the content. Join on this.';
COMMENT ON COLUMN episodes.episode_id IS 'The id in the trace, which may repeat; else the episode_key.';
COMMENT ON COLUMN episodes.model IS 'The model or scripted agent that acted.';
COMMENT ON COLUMN episodes.run IS 'The name of the experiment.';
COMMENT ON COLUMN episodes.env IS 'The environment or benchmark.';
COMMENT ON COLUMN episodes.task_id IS 'The task; the same across trials and ambiguity levels.';
COMMENT ON COLUMN episodes.trial IS 'Which attempt at the task this is.';
COMMENT ON COLUMN episodes.ambiguity IS 'explicit, named, described or indirect. See ambiguity_inferred.';
COMMENT ON COLUMN episodes.ambiguity_inferred IS 'True when the trace declared no level and ambiguity is an estimate.';
COMMENT ON COLUMN episodes.feedback IS 'The feedback mode, from settings: structured or opaque.';
COMMENT ON COLUMN episodes.success IS 'Whether the task was done; NULL when the trace does not say.';
COMMENT ON COLUMN episodes.reward IS 'The score in the trace.';
COMMENT ON COLUMN episodes.outage IS 'Why the run broke off through no fault of the model.';
COMMENT ON COLUMN episodes.cause IS 'For a failed episode: the category of its decisive step, incomplete or unexplained.';
COMMENT ON COLUMN episodes.cause_evidence IS 'One sentence that supports the cause.';
COMMENT ON COLUMN episodes.decisive_step IS 'For a failed episode: the first failure that was never made good.';
COMMENT ON COLUMN episodes.patterns IS 'Any of premature_stop, false_completion, loop, cascade, skipped_lookup.';
COMMENT ON COLUMN episodes.step_count IS 'The number of tool calls.';
COMMENT ON COLUMN episodes.failure_count IS 'The number of failed steps, overt and silent.';
COMMENT ON COLUMN episodes.expected_count IS 'The number of calls that a correct run makes, where known.';
COMMENT ON COLUMN episodes.warnings IS 'Tool schemas that could not be used, and rules that crashed.';
COMMENT ON COLUMN episodes.source IS 'The file that the episode was first read from.';
COMMENT ON COLUMN episodes.line IS 'The line of the source where the episode starts, where known.';
COMMENT ON COLUMN episodes.system IS 'The system prompt.';
COMMENT ON COLUMN episodes.prompt IS 'The first request of the user.';
COMMENT ON COLUMN episodes.answer IS 'The last message of the agent.';
COMMENT ON COLUMN episodes.expected IS 'The calls that a correct run makes.';
COMMENT ON COLUMN episodes.toolset_key IS 'The tools on offer; joins to toolsets.';
COMMENT ON COLUMN episodes.settings IS 'The switches of the run.';
COMMENT ON COLUMN episodes.metadata IS 'Keys of the trace that have no column.';

CREATE TABLE steps (
    episode_key VARCHAR NOT NULL,
    episode_id VARCHAR NOT NULL,
    step_index INTEGER NOT NULL,
    tool_name VARCHAR NOT NULL,
    arguments JSON USING COMPRESSION zstd,
    result JSON USING COMPRESSION zstd,
    failed BOOLEAN NOT NULL,
    ok BOOLEAN,
    turn BIGINT,
    user_message VARCHAR USING COMPRESSION zstd,
    metadata JSON USING COMPRESSION zstd
);
COMMENT ON TABLE steps IS 'One row per tool call.';
COMMENT ON COLUMN steps.episode_key IS 'Joins to episodes.';
COMMENT ON COLUMN steps.episode_id IS 'As in episodes.';
COMMENT ON COLUMN steps.step_index IS 'The position in the episode, from 0.';
COMMENT ON COLUMN steps.tool_name IS 'The tool as it was called.';
COMMENT ON COLUMN steps.arguments IS 'The arguments, whole: an object, or a string where they did not parse.';
COMMENT ON COLUMN steps.result IS 'The result, whole; NULL for a call that got no answer.';
COMMENT ON COLUMN steps.failed IS 'True when the step has a row in failures, overt or silent.';
COMMENT ON COLUMN steps.ok IS 'The flag in the trace, if it had one.';
COMMENT ON COLUMN steps.turn IS 'Steps with the same number were sent together.';
COMMENT ON COLUMN steps.user_message IS 'What the user said since the previous step.';
COMMENT ON COLUMN steps.metadata IS 'Keys of the step that have no column.';

CREATE TABLE failures (
    episode_key VARCHAR NOT NULL,
    episode_id VARCHAR NOT NULL,
    step_index INTEGER NOT NULL,
    model VARCHAR,
    ambiguity VARCHAR,
    ambiguity_inferred BOOLEAN NOT NULL,
    tool_name VARCHAR NOT NULL,
    category VARCHAR NOT NULL,
    subtype VARCHAR NOT NULL,
    silent BOOLEAN NOT NULL,
    confidence DOUBLE NOT NULL,
    evidence VARCHAR NOT NULL,
    field VARCHAR,
    evidence_steps INTEGER[] NOT NULL,
    message VARCHAR,
    remedy VARCHAR NOT NULL,
    prevention VARCHAR NOT NULL,
    blame VARCHAR NOT NULL,
    rule VARCHAR NOT NULL,
    decided_by VARCHAR NOT NULL,
    secondary VARCHAR[] NOT NULL,
    right_tool BOOLEAN,
    caused_by INTEGER,
    recovery VARCHAR NOT NULL,
    repaired_at INTEGER
);
COMMENT ON TABLE failures IS 'One row per failed step.';
COMMENT ON COLUMN failures.episode_key IS 'Joins to episodes, and with step_index to steps.';
COMMENT ON COLUMN failures.episode_id IS 'As in episodes.';
COMMENT ON COLUMN failures.step_index IS 'The position in the episode, from 0.';
COMMENT ON COLUMN failures.model IS 'As in episodes.';
COMMENT ON COLUMN failures.ambiguity IS 'As in episodes.';
COMMENT ON COLUMN failures.ambiguity_inferred IS 'As in episodes.';
COMMENT ON COLUMN failures.tool_name IS 'The tool that failed: behind a router, the one named in the arguments.';
COMMENT ON COLUMN failures.category IS 'schema, format, permission, ordering, resolution or other.';
COMMENT ON COLUMN failures.subtype IS 'The kind of failure within the category.';
COMMENT ON COLUMN failures.silent IS 'The tool accepted the call, but it was the wrong change.';
COMMENT ON COLUMN failures.confidence IS 'The estimated chance, from 0 to 1, that the category is right.';
COMMENT ON COLUMN failures.evidence IS 'One sentence that a person can check.';
COMMENT ON COLUMN failures.field IS 'The path of the offending argument, such as attendees[0].email.';
COMMENT ON COLUMN failures.evidence_steps IS 'The other steps that the evidence rests on.';
COMMENT ON COLUMN failures.message IS 'The words of the tool, out of their wrappers and cut to length.';
COMMENT ON COLUMN failures.remedy IS 'What would have worked.';
COMMENT ON COLUMN failures.prevention IS 'The measure that would have prevented it: validation, lookup, permission_check or none.';
COMMENT ON COLUMN failures.blame IS 'agent, environment or unknown.';
COMMENT ON COLUMN failures.rule IS 'The stable id of the rule that decided.';
COMMENT ON COLUMN failures.decided_by IS 'rule, model or user.';
COMMENT ON COLUMN failures.secondary IS 'Further faults of the same call.';
COMMENT ON COLUMN failures.right_tool IS 'Whether the task needed this tool; NULL where the expected calls do not say.';
COMMENT ON COLUMN failures.caused_by IS 'The earlier failed step that this one follows from; NULL for a root failure.';
COMMENT ON COLUMN failures.recovery IS 'repaired, blind_retry, failed_repair, switched or gave_up.';
COMMENT ON COLUMN failures.repaired_at IS 'The later step that did the same job.';

CREATE TABLE toolsets (
    toolset_key VARCHAR NOT NULL,
    tools JSON NOT NULL USING COMPRESSION zstd
);
COMMENT ON TABLE toolsets IS 'One row per distinct list of tools.';
COMMENT ON COLUMN toolsets.toolset_key IS 'Made from the content; joins to episodes.';
COMMENT ON COLUMN toolsets.tools IS 'The tools with their schemas, whole.';

CREATE TABLE rejects (
    source VARCHAR NOT NULL,
    line BIGINT,
    cause VARCHAR NOT NULL,
    excerpt VARCHAR
);
COMMENT ON TABLE rejects IS 'One row per record that could not be read, as of the last reading of its file.';
COMMENT ON COLUMN rejects.source IS 'The file.';
COMMENT ON COLUMN rejects.line IS 'The line where the record starts, where known.';
COMMENT ON COLUMN rejects.cause IS 'What is wrong with it.';
COMMENT ON COLUMN rejects.excerpt IS 'How the record begins.';

CREATE TABLE corrections (
    content_key VARCHAR NOT NULL,
    episode_key VARCHAR NOT NULL,
    step_index INTEGER NOT NULL,
    category VARCHAR,
    subtype VARCHAR,
    note VARCHAR,
    wording VARCHAR NOT NULL
);
COMMENT ON TABLE corrections IS 'One row per step that a user corrected. They outrank the classifier.';
COMMENT ON COLUMN corrections.content_key IS 'Made from the ids, prompt and steps, so that it outlasts a change of options.';
COMMENT ON COLUMN corrections.episode_key IS 'The episode as it was stored when the correction was made.';
COMMENT ON COLUMN corrections.step_index IS 'The position in the episode, from 0.';
COMMENT ON COLUMN corrections.category IS 'The right category; NULL when the step did not fail.';
COMMENT ON COLUMN corrections.subtype IS 'The right subtype; NULL when the step did not fail.';
COMMENT ON COLUMN corrections.note IS 'The reason given, which becomes the evidence.';
COMMENT ON COLUMN corrections.wording IS 'The message of the step, to train on; empty where the message is not what decides.';

CREATE TABLE sources (
    source VARCHAR NOT NULL,
    size BIGINT,
    modified_ns BIGINT,
    checksum VARCHAR,
    options VARCHAR NOT NULL,
    complete BOOLEAN NOT NULL
);
COMMENT ON TABLE sources IS 'Bookkeeping: one row per input, as of its last reading.';
COMMENT ON COLUMN sources.source IS 'The file.';
COMMENT ON COLUMN sources.size IS 'Its size in bytes.';
COMMENT ON COLUMN sources.modified_ns IS 'When it last changed.';
COMMENT ON COLUMN sources.checksum IS 'Of the whole file or, where it is read in ranges, of its end.';
COMMENT ON COLUMN sources.options IS 'The options that it was read with, as JSON.';
COMMENT ON COLUMN sources.complete IS 'Whether the reading reached the end.';

CREATE TABLE shards (
    source VARCHAR NOT NULL,
    start_byte BIGINT NOT NULL,
    end_byte BIGINT NOT NULL,
    next_line BIGINT NOT NULL,
    checksum VARCHAR,
    step_count BIGINT NOT NULL,
    digests VARCHAR[] NOT NULL
);
COMMENT ON TABLE shards IS 'Bookkeeping: one row per stretch of an input that is stored, so that reading can resume.';
COMMENT ON COLUMN shards.source IS 'The file.';
COMMENT ON COLUMN shards.start_byte IS 'Where the stretch starts.';
COMMENT ON COLUMN shards.end_byte IS 'Where it ends.';
COMMENT ON COLUMN shards.next_line IS 'The number of the line after it.';
COMMENT ON COLUMN shards.checksum IS 'Of its bytes; NULL where reading cannot resume after it.';
COMMENT ON COLUMN shards.step_count IS 'The tool calls in it.';
COMMENT ON COLUMN shards.digests IS 'The digest of each episode in it, to number repeats.';

CREATE TABLE superseded (
    source VARCHAR NOT NULL,
    episode_key VARCHAR NOT NULL
);
COMMENT ON TABLE superseded IS 'Bookkeeping: episodes that an unfinished reading replaces. They go when it ends.';
COMMENT ON COLUMN superseded.source IS 'The file that is being read again.';
COMMENT ON COLUMN superseded.episode_key IS 'Joins to episodes.';

CREATE TABLE tracelens_schema (
    version INTEGER NOT NULL,
    views_digest VARCHAR
);
INSERT INTO tracelens_schema VALUES (0, NULL);
COMMENT ON TABLE tracelens_schema IS 'One row, which marks the file as a tracelens database.';
COMMENT ON COLUMN tracelens_schema.version IS 'The number of the last migration that was applied.';
COMMENT ON COLUMN tracelens_schema.views_digest IS 'Of the view definitions, which are replaced when they change.';
