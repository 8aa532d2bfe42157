fires:
  a rate limit:
    steps: [[send_fax, {}, {error: 429 Too Many Requests}]]
    want: {subtype: rate_limit, evidence: Too Many Requests}
  a scope:
    steps: [[send_fax, {}, {error: Token is missing the required scope fax.write}]]
    want: {subtype: missing_scope}
  a length:
    steps: [[send_fax, {subject: Hello}, {error: subject must be at most 3 characters}]]
    want: {subtype: range, field: subject}
does_not_fire:
  the episode says more:
    steps: [[get_fax, {fax_id: fx_19}, {error: fax not found}]]
    want: {subtype: invented_id}
  the message says nothing:
    steps: [[send_fax, {}, {error: Something went wrong}]]
    want: {subtype: unknown}
