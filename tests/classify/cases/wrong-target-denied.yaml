fires:
  another board:
    expected: [[create_card, {board_id: b_team}]]
    steps: [[create_card, {board_id: b_exec}, {error: 403 Forbidden}]]
    want: {subtype: wrong_entity, field: board_id, evidence: b_team}
  another path:
    expected: [[write_file, {path: /home/ines/notes.txt}]]
    steps: [[write_file, {path: /etc/notes.txt}, "Error: Permission denied"]]
    want: {subtype: wrong_entity, field: path}
does_not_fire:
  the task meant this target:
    expected: [[create_card, {board_id: b_exec, points: 3}]]
    steps: [[create_card, {board_id: b_exec, points: 5}, {error: 403 Forbidden}]]
    want: {subtype: access_denied}
  no expected calls:
    steps: [[create_card, {board_id: b_exec}, {error: 403 Forbidden}]]
    want: {subtype: access_denied}
