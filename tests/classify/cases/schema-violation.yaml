fires:
  a required field is absent:
    tools: {ship_crate: {required: [weight], weight: number, port: string}}
    steps: [[ship_crate, {port: Oslo}, {error: Bad Request}]]
    want: {subtype: missing_field, field: weight}
  a value outside the enum:
    tools: {set_fan: {speed: {enum: [low, high]}}}
    steps: [[set_fan, {speed: turbo}, {error: "speed must be one of low, high"}]]
    want: {subtype: invalid_enum, field: speed, evidence: turbo}
  a wrong type in a list:
    tools: {order_seeds: {packs: {type: array, items: {type: object, properties: {count: {type: integer}}}}}}
    steps: [[order_seeds, {packs: [{count: 1}, {count: [2]}]}, {status: 422, error: Unprocessable Entity}]]
    want: {subtype: wrong_type, field: "packs[1].count"}
  over the maximum:
    tools: {list_birds: {limit: {type: integer, maximum: 50}}}
    steps: [[list_birds, {limit: 900}, {error: Bad Request}]]
    want: {subtype: range, field: limit}
does_not_fire:
  the tool reported something else:
    tools: {ship_crate: {required: [weight], weight: number}}
    steps: [[ship_crate, {}, {error: 429 Too Many Requests}]]
    want: {subtype: rate_limit}
  the gateway was down:
    tools: {ship_crate: {required: [weight], weight: number}}
    steps: [[ship_crate, {}, {status: 503, error: Service Unavailable}]]
    want: {subtype: server_error}
