fires:
  another kind of change:
    expected: [[update_address, {order_id: o_1}]]
    steps: [[cancel_order, {order_id: o_1}, {ok: true}]]
    want: {subtype: wrong_tool, silent: true, right_tool: false, evidence: o_1}
  nothing was to change:
    expected: []
    steps: [[delete_photo, {photo_id: ph_3}, {ok: true}]]
    want: {subtype: wrong_tool}
does_not_fire:
  undone:
    expected: []
    steps: [[create_note, {title: Test}, {id: n_41}], [delete_note, {note_id: n_41}, {ok: true}]]
    want: null
  nothing is known of the task:
    steps: [[delete_photo, {photo_id: ph_3}, {ok: true}]]
    want: null
