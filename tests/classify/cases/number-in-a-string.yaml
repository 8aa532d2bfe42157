fires:
  a name:
    tools: {list_wines: {cellar: string}}
    steps: [[list_wines, {cellar: North}, {error: cellar must be an integer}]]
    want: {subtype: name_as_id, field: cellar, evidence: North}
  a number with a unit:
    tools: {weigh_parcel: {weight: string}}
    steps: [[weigh_parcel, {weight: 12 kg}, {error: weight must be a number}]]
    want: {subtype: syntax, field: weight, evidence: 12 kg}
does_not_fire:
  the schema declares a number:
    tools: {weigh_parcel: {weight: number}}
    steps: [[weigh_parcel, {weight: 12 kg}, {error: weight must be a number}]]
    want: {subtype: wrong_type, field: weight}
  the tool wants a list:
    tools: {list_wines: {cellar: string}}
    steps: [[list_wines, {cellar: North}, {error: cellar must be an array}]]
    want: {category: schema}
