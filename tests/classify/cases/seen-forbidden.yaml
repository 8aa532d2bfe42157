fires:
  a reader's role:
    steps:
      - [list_albums, {}, [{id: al_7, accessRole: reader}]]
      - [add_photo, {album_id: al_7}, {error: 403 Forbidden}]
    want: {subtype: access_denied, field: album_id, evidence_steps: [0], evidence: reader}
  a flag:
    steps:
      - [list_sheets, {}, {sheets: [{id: sh_2, can_edit: false}]}]
      - [update_sheet, {sheet_id: sh_2}, {error: Permission denied}]
    want: {subtype: access_denied, field: sheet_id, evidence_steps: [0], evidence: can_edit}
does_not_fire:
  the mark is on a neighbour:
    steps:
      - [list_albums, {}, [{id: al_7, accessRole: reader}, {id: al_8}]]
      - [add_photo, {album_id: al_8}, {error: 403 Forbidden}]
    want: {subtype: access_denied, evidence_steps: []}
  read-only does not explain a denied read:
    steps:
      - [list_albums, {}, [{id: al_7, accessRole: reader}]]
      - [get_album, {album_id: al_7}, {error: 403 Forbidden}]
    want: {subtype: access_denied}
