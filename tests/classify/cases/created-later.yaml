fires:
  by name, in the next step:
    steps:
      - [post_message, {channel: launch, text: Hi}, {error: channel_not_found}]
      - [create_channel, {name: launch}, {id: ch_9}]
    want: {subtype: before_create, field: channel, evidence_steps: [1], evidence: later}
  in the same turn:
    steps:
      - [create_invoice, {amount: 5}, {id: inv_83}, {turn: 0}]
      - [send_invoice, {invoice_id: inv_1}, {error: Not Found}, {turn: 0}]
    want: {subtype: before_create, field: invoice_id, evidence_steps: [0], evidence: same turn}
does_not_fire:
  another kind is created:
    steps: [[send_invoice, {invoice_id: inv_1}, {error: Not Found}], [create_customer, {name: Ines}, {id: cu_4}]]
    want: {subtype: invented_id}
  the new id had been shown:
    steps:
      - [create_invoice, {amount: 5}, {id: inv_83}, {turn: 0}]
      - [send_invoice, {invoice_id: inv_1}, {error: Not Found}, {turn: 1}]
    want: {subtype: invented_id}
