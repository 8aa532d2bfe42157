fires:
  no offset:
    steps: [[book_court, {start: "2031-05-06T14:00:00"}, {error: start must include a timezone offset}]]
    want: {subtype: missing_offset, field: start}
  no such zone:
    steps: [[set_clock, {timezone: Eastern Time}, {error: Invalid time zone}]]
    want: {subtype: timezone, field: timezone, evidence: Eastern Time}
  a date in words:
    steps: [[plan_harvest, {due_date: next Friday}, {error: invalid date format}]]
    want: {subtype: datetime, field: due_date}
does_not_fire:
  an object was wanted:
    steps: [[book_court, {start: next Friday}, {error: "start: expected object, got string"}]]
    want: {category: schema}
  sound on its face:
    steps: [[book_court, {start: "2031-05-06T14:00:00Z"}, {error: "invalid date format, use DD/MM/YYYY"}]]
    want: {subtype: datetime}
