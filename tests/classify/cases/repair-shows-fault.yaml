fires:
  a smaller number:
    steps: [[search_stars, {limit: 5000}, {error: Request failed}], [search_stars, {limit: 100}, [Vega]]]
    want: {subtype: range, field: limit, evidence_steps: [1]}
  another type:
    steps: [[set_oven, {degrees: "180"}, {error: Request failed}], [set_oven, {degrees: 180}, {ok: true}]]
    want: {subtype: wrong_type, field: degrees}
  another key:
    steps: [[paint_wall, {colour: teal}, {error: Request failed}], [paint_wall, {color: teal}, {ok: true}]]
    want: {subtype: unknown_field, field: colour, evidence: color}
does_not_fire:
  the message gives the reason:
    steps: [[search_stars, {limit: 5000}, {error: Request timed out}], [search_stars, {limit: 100}, [Vega]]]
    want: {subtype: timeout}
  another tool worked:
    steps: [[search_stars, {limit: 5000}, {error: Request failed}], [list_planets, {limit: 100}, [Mars]]]
    want: {subtype: unknown}
