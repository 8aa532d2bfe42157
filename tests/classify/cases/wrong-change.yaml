fires:
  another instant:
    expected: [[create_shift, {start: "2031-05-06T14:00:00-04:00"}]]
    steps: [[create_shift, {start: "2031-05-06T14:00:00Z"}, {id: sh_1}]]
    want: {subtype: wrong_time, field: start, silent: true, evidence: "14:00:00-04:00"}
  another account:
    expected: [[send_payment, {account_id: ac_1, amount: 5}]]
    steps: [[send_payment, {account_id: ac_2, amount: 5}, {ok: true}]]
    want: {subtype: wrong_entity, field: account_id, evidence: ac_2}
  another amount:
    expected: [[send_payment, {account_id: ac_1, amount: 5}]]
    steps: [[send_payment, {account_id: ac_1, amount: 50}, {ok: true}]]
    want: {subtype: wrong_value, field: amount}
does_not_fire:
  a look-up with other arguments:
    expected: [[get_account, {account_id: ac_1}]]
    steps: [[get_account, {account_id: ac_2}, {balance: 1}]]
    want: null
  the verifier passed the episode:
    success: true
    expected: [[send_payment, {account_id: ac_1}]]
    steps: [[send_payment, {account_id: ac_2}, {ok: true}]]
    want: null
