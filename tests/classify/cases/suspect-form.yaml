fires:
  a date in words and a bare 400:
    steps: [[book_court, {start: next Tuesday}, {status: 400, error: Bad Request}]]
    want: {subtype: datetime, field: start}
  a broken address and a bare 422:
    steps: [[subscribe, {email: ines@@example}, {status: 422, error: Unprocessable Entity}]]
    want: {subtype: email, field: email}
does_not_fire:
  the call that worked kept the value:
    steps:
      - [book_court, {start: next Tuesday}, {status: 400, error: Bad Request}]
      - [book_court, {start: next Tuesday, players: 2}, {ok: true}]
    want: {subtype: missing_field, field: players}
  nothing is misspelled:
    steps: [[book_court, {start: "2031-05-06T14:00:00Z"}, {error: Something went wrong}]]
    want: {subtype: unknown}
