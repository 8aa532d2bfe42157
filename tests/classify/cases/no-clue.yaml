fires:
  empty words:
    steps: [[sync, {}, {error: An error occurred}]]
    want: {subtype: unknown, blame: unknown}
  only a flag:
    steps: [[sync, {}, null, {ok: false}]]
    want: {subtype: unknown, evidence: no message}
does_not_fire:
  a status is a clue:
    steps: [[sync, {}, {status: 503}]]
    want: {subtype: server_error}
  the schema is a clue:
    tools: {sync: {required: [depth], depth: integer}}
    steps: [[sync, {}, null, {ok: false}]]
    want: {subtype: missing_field}
